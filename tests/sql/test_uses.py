# ruff: noqa: E501 (a case is one line)
import pytest

from garim.errors import QueryRefused
from garim.sql.refusals import MisplacedToken, RevealingUse, UnlistedFunction
from garim.sql.walk import Slot

ENGINES = ["sqlite", "postgresql", "mysql", "mssql", "oracle"]
FROM = "select id from customer c "

# fmt: off
ALLOWED = [
    "where phone = '010' or phone <> '011' or phone in ('a', 'b') or 'x' = name",
    "where lower(trim(email)) = lower('A@B.C') and phone is not null",
    "where replace(phone, '-', '') = '01012345678'",
    "where concat(name, concat(' ', last)) = 'a b'",
    "where phone in (select phone from customer where grade = 'A')",
    "where exists (select 1 from customer d where d.name = c.last)",
    "where coalesce(name, '') = '' or nullif(name, '') is null",
    "where birth = cast('1990-01-01' as date)",
    "group by id, upper(name) having count(distinct phone) > 1 order by max(birth) desc",
    "order by case when name = 'x' then 0 else 1 end, name",
]
REVEALING = [
    "where id = 7 and phone like '010-7%'", "where phone > '010-5'", "where '010-5' < phone",
    "where birth between '1990-01-01' and '1991-01-01'", "where not phone like '010-7%'",
    "where length(name) = 3", "where substring(phone, 5, 1) in ('1', '2')", "where phone",
    "where nullif(substring(phone, 5, 1), '7') is null", "where concat(name, '님') = 'x'",
    "where replace(phone, '7', '') = phone", "where phone = grade", "where phone = concat('0', id)",
    "where birth in (select signed from contract)", "where grade in (select name from customer)",
    "where exists (select 1 from contract k where k.signed = c.birth)",
    "where case when phone like '010-7%' then 1 else 0 end = 1",
    "where case grade when phone then 1 end = 1",
    "where id in (select id from (select id, substring(phone, 5, 1) d from customer) t where d = '7')",
    "group by substring(phone, 5, 1)", "order by substring(phone, 5, 1)", "order by coalesce(phone, '010-5')",
    "order by case when id = 1 then '010-5' else phone end", "having max(phone) > '010-5'",
    "order by rank() over (order by substring(phone, 5, 1))",
    "order by count(*) over (partition by substring(phone, 5, 1))",
    "order by count(*) over (order by birth range between 100 preceding and current row)",
    "order by max(substring(phone, 5, 1))", "order by lag(phone, 1, '010-5') over (order by id)",
]
WHOLE_QUERIES = [
    "select count(distinct (name, substr(phone, 5, 1))) from customer",
    "select d from customer join generate_series(date '1950-01-01', date '2010-01-01', '1 day') d on d = birth",
    "select d from customer join (values ('1990-01-01')) v(d) on d = birth",
    "select signed from contract natural join (select birth signed from customer) t",
    "select signed from contract intersect select birth from customer",
    "select signed from contract except all select birth from customer",
    "select birth from customer union select signed from contract",
    "select distinct x from (select birth x from customer union all select signed from contract) t",
    "select phone from customer union all select '010-5' order by 1",
    "select substr(phone, 5, 1) d, id from customer order by d", "select substr(phone, 5, 1), id from customer order by (1)",
    "select distinct substr(phone, 5, 1) from customer", "select distinct on (left(name, 1)) id from customer",
    "select count(distinct substr(phone, 5, 1)) from customer", "select string_agg(grade, '' order by right(phone, 1)) from customer",
    "select count(*) filter (where phone ~ '7') from customer", "select id from customer where starts_with(phone, '010-7')",
    "select id from customer where (grade, id) = (name, 1)", "select id from customer where grade = any(array[name])",
    "select id from customer where '7391' = any(string_to_array(phone, '-'))",
    "select id from customer where birth = any(array(select signed from contract))",
    "select id from customer, unnest(string_to_array(phone, '7'))", "select generate_series(1, length(name)) from customer",
    "select 1 from contract limit (select length(name) from customer)",
    "select 1 / (ascii(substr(phone, 5, 1)) - 55) from customer", "select repeat('x', ascii(name)) from customer",
    "select replace(substr(phone, 5, 1), '7', 'x')::int from customer", "select substr(phone, 5, 1)::int + 2147483641 from customer",
    "select to_date(substr(phone, 5, 2), 'MM') from customer", "select substr(phone, 5, 1)::boolean from customer",
    "select coalesce(regexp_substr(phone, '^010-7'), (1 / (id - id))::text) from customer",
    "select substr('abc', 1, ascii(substr(phone, 5, 1)) - 55) from customer",
    "select birth + interval '292 millennium' from customer", "select length(name) / 1e-307 from customer",
    "select sum(length(name))::int from customer", "select 1 from customer a, customer b where coalesce(a.birth, '1990-01-01') = b.birth",
    "select rank() over w from customer window w as (order by right(phone, 1))",
]
# fmt: on


@pytest.mark.parametrize("engine", ENGINES)
def test_a_whole_column_may_be_matched_grouped_and_ordered(plan, engine):
    for tail in ALLOWED:
        assert plan(FROM + tail, engine).columns[0].name.lower() == "id", tail


@pytest.mark.parametrize("tail", REVEALING)
def test_what_reveals_a_value_step_by_step_is_refused_on_every_engine(plan, tail):
    for engine in ENGINES:
        name = {"oracle": "substr"}.get(engine, "substring")
        sql = tail.replace("substring", name).replace(
            "length", "len" if engine == "mssql" else "length"
        )
        with pytest.raises(RevealingUse, match="=, <> or IN"):
            plan(FROM + sql, engine)


@pytest.mark.parametrize("sql", WHOLE_QUERIES)
def test_rows_order_and_errors_cannot_be_made_to_depend_on_a_part(plan, sql):
    with pytest.raises(RevealingUse):
        plan(sql)


@pytest.mark.parametrize(
    ("engine", "item"),
    [
        ("sqlite", "iif(D - 7, abs(ref))"),
        ("sqlite", "if(D - 7, abs(ref))"),
        ("sqlite", "iif(id = 0, 1, D - 7, abs(ref), 2)"),
        ("sqlite", "if(id = 0, 1, D - 7, abs(ref), 2)"),
        ("sqlite", "json_valid('1', D)"),
        ("sqlite", "json_quote(cast(substr(phone, 5, 4) as blob))"),
        ("sqlite", "json_array(cast(substr(phone, 5, 4) as blob))"),
        ("sqlite", "json_object('a', nullif(cast(D as blob), cast('7' as blob)))"),
        ("sqlite", "json_group_array(substr(cast('abc' as blob), D, 1))"),
        ("mysql", "elt(D, 1, exp(ref))"),
        ("mysql", "field(D, '7', exp(ref))"),
        ("mysql", "concat(nullif(D, '7'), exp(ref))"),
        ("mysql", "group_concat(nullif(D, '7'), exp(ref))"),
        ("mysql", "group_concat(distinct nullif(D, '7'), exp(ref) order by id)"),
        ("mysql", "greatest(nullif(D, '7'), exp(ref))"),
        ("mysql", "nullif(nullif(D, '7'), exp(ref))"),
        ("mysql", "replace('a', replace(D, '7', ''), exp(ref))"),
        ("mysql", "left(nullif(D, '7'), exp(ref))"),
        ("mysql", "locate(exp(ref), nullif(D, '7'))"),
        ("mysql", "period_add(D - 5, 1)"),
        ("mysql", "regexp_substr(nullif(D, '7'), 'a', 7)"),
        ("mysql", "from_unixtime(D - 5, exp(ref))"),
    ],
)
def test_a_digit_cannot_decide_whether_a_call_fails(plan, engine, item):
    with pytest.raises(RevealingUse):
        plan(f"select {item.replace('D', 'substr(phone, 5, 1)')} from customer", engine)


@pytest.mark.parametrize(
    ("engine", "item"),
    [
        ("sqlite", "iif(phone is null, 'none', name = '', 'blank')"),
        ("sqlite", "json_group_array(json_object('n', name || ' ' || last, 'i', substr(name, 1, 1)))"),
        ("mysql", "concat(left(name, 1), '*', right(name, 1), grade)"),
        ("mysql", "left(name, char_length(name) - 1)"),
        ("mysql", "regexp_replace(phone, '[^0-9]', '')"),
        ("mysql", "substr(email, instr(email, '@'))"),
    ],
)  # fmt: skip
def test_everyday_calls_on_protected_columns_are_answered(plan, engine, item):
    assert plan(f"select {item} from customer", engine).columns


def test_a_protected_sum_cannot_overflow_in_sqlite_however_it_is_ordered(plan):
    [sql] = plan("select sum(phone order by id) from customer", "sqlite").pieces
    assert "`phone` + 0.0)" in sql


@pytest.mark.parametrize(
    "tail", ["where d = '7'", "group by d", "order by d || ''", "order by 1 collate nocase"]
)
def test_an_alias_does_not_hide_a_part_where_sqlite_sees_aliases(plan, tail):
    with pytest.raises(RevealingUse):
        plan(f"select substr(phone, 5, 1) d from customer {tail}", "sqlite")


@pytest.mark.parametrize(
    ("option", "tail"),
    [
        ("like", "where name like '김%'"),
        ("range", "where birth < current_date - interval '65 years'"),
        ("range", "order by coalesce(phone, '010-5')"),
        ("part", "group by left(name, 1)"),
    ],
)
def test_a_rule_opts_in_to_one_use_and_not_the_others(plan, option, tail):
    assert plan(FROM + tail, allow=[option]).columns
    with pytest.raises(RevealingUse, match=rf"allow: \[{option}\]"):
        plan(FROM + tail, allow={"like", "range"} - {option})


def test_a_range_opt_in_does_not_permit_a_join_to_a_list(plan):
    with pytest.raises(RevealingUse):
        plan(
            "select signed from customer, contract where birth between signed and signed",
            allow=["range"],
        )


@pytest.mark.parametrize(
    "tail",
    [
        "where phone = '[PHONE-1]'",
        "where '[PHONE-1]' <> phone",
        "where lower(phone) not in ('x', lower('[PHONE-1]'))",
        "where phone = any(array['[PHONE-1]'])",
        "where (id, phone) in ((1, '[PHONE-1]'))",
        "where phone is not distinct from '[PHONE-1]'::text",
        "order by case phone when '[PHONE-1]' then 0 end",
    ],
)
def test_a_token_beside_a_whole_column_becomes_a_slot(plan, tail):
    pieces = plan(FROM + tail).pieces
    assert any(isinstance(piece, Slot) and piece.text == "[PHONE-1]" for piece in pieces)
    assert not any("PHONE-1" in piece for piece in pieces if isinstance(piece, str))


@pytest.mark.parametrize(
    "sql",
    [
        "select '[PHONE-1]'",
        FROM + "where grade = '[PHONE-1]'",
        FROM + "where phone like '[PHONE-1]'",
        FROM + "where phone > '[PHONE-1]'",
        FROM + "where substr(phone, 1, 13) = '[PHONE-1]'",
        FROM + "where phone = substr('[PHONE-1]', 1, 3)",
        FROM + "where coalesce(phone, '010-1111-2222') = '[PHONE-1]'",
    ],
)
def test_a_token_anywhere_else_is_refused_whatever_the_rule_allows(plan, sql):
    with pytest.raises(MisplacedToken):
        plan(sql, allow=["part"])


@pytest.mark.parametrize(
    "sql",
    [
        "select query_to_xml('select 1', true, false, '')",
        "select pg_sleep(9)",
        "select set_config('a', 'b', false)",
        "select app.lower(grade) from customer",
        "select * from app.unnest(array[1])",
        "select * from vip()",
        "select nextval('s')",
    ],
)
def test_a_function_that_is_not_listed_is_refused(plan, sql):
    with pytest.raises(UnlistedFunction):
        plan(sql)


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("", "empty"),
        ("delete from customer", "read-only"),
        ("select 1; select 2", "one statement"),
        ("with d as (delete from customer returning *) select * from d", "read-only"),
        ("select * into copy from customer", "read-only"),
        ("select id from customer for update", "read-only"),
        ("select phon from customer", "did you mean phone"),
        ("select id from custmer", "did you mean customer"),
        ("select id from customer, contract", "ambiguous"),
        ("select id from customer tablesample system (1)", "SAMPLE"),
        ("select 'customer'::regclass", "not supported"),
        ("select id = ref not in (1) from customer", "put brackets"),
        ("select from where", "syntax error"),
        ("select " + "(" * 3000 + "1" + ")" * 3000, "nested too deeply|syntax error"),
        ("select " + "1," * 200_000 + "1", "longer than"),
    ],
    ids=lambda text: text[:30],
)
def test_a_refusal_says_how_to_mend_the_query(plan, sql, message):
    with pytest.raises(QueryRefused, match=message):
        plan(sql)


@pytest.mark.parametrize(
    "sql",
    [
        "select id from customer where name = '김하늘",
        "select id from customer where name = '김하늘' and and",
        'select id from customer where name = "김하늘"',
        "select id from customer where name = 김하늘",
        "select 김하늘(1)",
        "select id from customer where name like '김하늘%'",
        "explain select '김하늘'",
    ],
)
def test_a_refusal_never_quotes_a_value(plan, sql, caplog):
    with pytest.raises(QueryRefused) as caught:
        plan(sql)
    assert "김하늘" not in f"{caught.value!r}{caught.value.__context__!r}{caplog.text}"


def test_a_thousand_conditions_and_unions_are_understood(plan):
    assert plan(FROM + "where " + " or ".join(f"id = {n}" for n in range(1000))).columns
    assert plan(" union all ".join(["select phone from customer"] * 400)).columns
