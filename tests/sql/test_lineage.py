# ruff: noqa: E501 (a case is one line)
"""Each output is written as its protected sources, `~` if it is derived, `?` if NULL is masked."""

import pytest

PROTECTED = ("name", "last", "phone", "birth", "email")


def outputs(plan):
    return " ".join(
        ("+".join(s.column.lower() for s in column.sources if s.column.lower() in PROTECTED) or "-")
        + "~" * column.derived
        + "?" * (place in plan.telling_nulls)
        for place, column in enumerate(plan.columns)
    )


# fmt: off
CASES = [
    ("select phone as grade, grade as phone from customer", "phone -"),
    ("select grade a, phone a from customer", "- phone"),
    ("select * from contract join customer using (id)", "- - - - name last phone birth email - -"),
    ("select trim(name) || '님', substr(phone, 5, 1) from customer", "name~ phone~"),
    ("select nullif(substr(phone, 5, 1), '7') from customer", "phone~?"),
    ("select substring(phone from '^010-7') from customer", "phone~?"),
    ("select count(phone), count(distinct name), rank() over (order by name) from customer", "- - -"),
    ("select count(nullif(substr(phone, 5, 1), '7')) from customer", "phone~?"),
    ("select count(*) filter (where name = 'x'), phone is null from customer", "- -"),
    ("select count(case when name = 'x' then 1 end) from customer", "-"),
    ("select case birth when '1990-01-01' then '1990-01-01' end from customer", "birth~?"),
    ("select case when grade = 'A' then phone end, min(name), lag(email) over () from customer", "phone name email"),
    ("select coalesce(name, 'unknown'), coalesce(name, last) from customer", "name~ last+name"),
    ("select phone from customer union all select '010-7391-8264'", "phone~"),
    ("select phone from customer union all select signed from contract", "phone~"),
    ("select phone from customer union select email from customer", "email+phone~"),
    ("select name from customer union select last from customer union select null", "last+name"),
    ("with a(x, y) as (select grade, phone from customer) select y, x from a", "phone -"),
    ("with customer as (select 1 phone) select phone from customer", "-"),
    ("with customer as (select phone grade from customer) select grade from customer", "phone"),
    ("with recursive r(a, b, c) as (select name, '', '' from customer union all select '', a, b from r) select c from r", "name~"),
    ("select (select c.phone from contract limit 1) from customer c", "phone"),
    ("select (select phone from contract limit 1) from customer", "phone"),
    ("select l.x from customer c, lateral (select c.phone x) l", "phone"),
    ("select c from customer t(a, b, c)", "last"),
    ("select row_to_json(c), (c).phone, to_jsonb(k.*) from customer c, contract k", "birth+email+last+name+phone~ phone -"),
    ("select e.key, e.value from customer c, jsonb_each_text(to_jsonb(c)) e", "- birth+email+last+name+phone~?"),
    ("select u, n from customer, unnest(array[name, last]) with ordinality t(u, n)", "last+name~? -"),
    ("select array(select phone from customer)", "phone~"),
    ("select percentile_disc(0.5) within group (order by birth) from customer", "birth~?"),
    ("select rank('김') within group (order by name) from customer", "name~?"),
    ("select extract(year from now()) - extract(year from birth) + 1 from customer", "birth~?"),
    ("select x.phone from (contract k join customer x on x.id = k.id) cross join contract", "phone"),
    ("select phone from customer a full join (select name phone from customer) b using (phone)", "name+phone~"),
]
# fmt: on


@pytest.mark.parametrize(("sql", "expected"), CASES)
def test_a_rule_follows_its_column_to_each_output(plan, sql, expected):
    assert outputs(plan(sql)) == expected


def test_a_cte_recurses_without_the_keyword_in_sqlite(plan):
    sql = "with r(a, b) as (select name, 1 from customer union all select 1, a from r) select b from r"
    assert outputs(plan(sql, "sqlite")) == "name~"


def test_a_rule_follows_its_column_through_views_of_views(plan):
    views = {
        "inner_view": ("tel grade", "select phone, grade from customer where name like 'a%'"),
        "outer_view": ("a b", "CREATE VIEW outer_view(a, b) AS select grade, tel from inner_view"),
    }
    assert outputs(plan("select * from outer_view", views=views)) == "- phone"


# fmt: off
COARSE = [
    ("postgresql", "extract(year from birth)", "year"), ("postgresql", "date_part('year', birth)", "year"),
    ("postgresql", "to_char(birth, 'YYYY')", "year"), ("postgresql", "extract(month from birth)", "month"),
    ("postgresql", "extract(year from age(birth))", "age"), ("postgresql", "split_part(email, '@', 2)", "domain"),
    ("postgresql", "date_part('year', age(current_date, birth))", "age"),
    ("sqlite", "strftime('%Y', birth)", "year"), ("sqlite", "substr(birth, 1, 4)", "year"),
    ("sqlite", "substr(email, instr(email, '@') + 1)", "domain"), ("sqlite", "length(name)", "length"),
    ("mysql", "year(birth)", "year"), ("mysql", "timestampdiff(YEAR, birth, curdate())", "age"),
    ("mssql", "datepart(year, birth)", "year"), ("oracle", "to_char(birth, 'YYYY')", "year"),
    ("postgresql", "extract(decade from birth)", "decade"), ("sqlite", "substr(birth, 1, 3)", "decade"),
    ("postgresql", "floor(extract(year from birth) / 10)", "decade"),
    ("mysql", "floor(year(birth) / 10)", "decade"),
]
# fmt: on


@pytest.mark.parametrize(("engine", "expression", "name"), COARSE)
def test_a_coarse_derivation_passes_only_where_the_rule_names_it(plan, engine, expression, name):
    sql = f"select {expression} from customer"
    assert outputs(plan(f"{sql} group by {expression} order by 1", engine, coarse=[name])) == "-"
    other = "month" if name != "month" else "year"
    assert "~" in outputs(plan(sql, engine, coarse=[other]))


@pytest.mark.parametrize(
    "expression",
    [
        "strftime('%Y', birth, '+100 days')",
        "strftime('%Y%j', birth)",
        "strftime('%Y', date(birth, '+100 days'))",
        "strftime('%Y', (select date(birth, '+100 days')))",
        "strftime('%Y', shifted)",
        "substr(phone, 1, 4)",
        "substr(email, instr(email, 'pg_catalog.@') + 1)",
        "substr(email, instr(email, ' @') + 1)",
        "substr(email, instr(email, '@') - 1)",
    ],
)
def test_a_shifted_or_finer_derivation_is_not_coarse(plan, expression):
    sql = f"select {expression} from (select *, date(birth, '+9 days') shifted from customer)"
    assert "~" in outputs(plan(sql, "sqlite", coarse=["year", "domain"]))
