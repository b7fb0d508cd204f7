# ruff: noqa: E501 (a case is one line)
"""The names that a query chooses: what they mean to the database, and who gets to read them."""

from contextlib import suppress

import pytest

from garim import GarimError, QueryRefused
from tests.gate.queries.test_reading import audit

ALIASED = [
    "select g as x, count(*) from (select phone p, grade g from customer) t group by p, g having x > 'A' order by 1",
    "select sum(n) total, g from (select grade g, count(*) n from customer group by 1) t group by g having total > 1 order by 2",
    "select customer_id, sum(premium) premium from contract group by 1 having abs(premium) > (select avg(premium) from contract) - 1 and sum(premium) > 0 order by 1",
    "select substr(agent, 1, 1) agent, count(*) from customer group by agent having agent > 'm' order by 1",
    "select case when id > 2 then 'new' else 'old' end age, count(*) n from customer group by age having age <> '' and n > (select 1) order by length(age), age",
]


@pytest.mark.parametrize("sql", ALIASED)
def test_an_alias_means_what_it_does_to_the_database(engine, open_gate, sql):
    session = open_gate(engine.shared()).session("mina")
    if engine.name == "postgresql" and "having agent" not in sql:
        with pytest.raises(GarimError, match=r"no column|grouping error"):
            session.query("crm", sql)
    else:
        assert session.query("crm", sql).rows == engine.direct(engine.shared(), sql)


def test_the_order_of_a_bracketed_query_cannot_reach_a_column_behind_its_alias(engine, open_gate):
    session = open_gate(engine.shared()).session("mina")
    sql = "(select cast(id as char) as phone from customer{}) order by substr(phone, 5, 1), 1"
    for inner in ("", " limit 9", " order by id"):
        with suppress(QueryRefused):
            rows = session.query("crm", sql.format(inner)).rows
            assert (engine.name, rows) == ("mysql", [("1",), ("2",), ("3",), ("4",)])
    assert session.query("crm", "(select id from contract) order by -premium limit 1").rows == [
        (3,)
    ]


def test_an_alias_that_might_be_a_person_stays_out_of_the_audit(engine, open_gate):
    gate = open_gate(engine.shared())
    sql = "with okafor(a) as (select 1) select count(*) as total_premium, 1 as priya, 2 as Chen_Wei, 3 as 탁우람, 4 as d_19900101 from okafor"
    assert gate.session("mina").query("crm", sql).columns[:2] == ["total_premium", "priya"]
    [read] = audit(gate)
    assert read.detail["sql"] == (
        "with _1(a) as (select 1) select count(*) as total_premium, 1 as _2, 2 as _3, 3 as _4, 4 as _5 from _1"
    )
    assert [each["name"] for each in read.detail["columns"]] == ["total_premium", *"????"]


@pytest.mark.parametrize("value", ["okafor", "OKAFOR", "PriyaOkafor"])
def test_a_refusal_quotes_a_misspelt_column_and_no_other_word(sqlite, open_gate, value):
    session = open_gate(sqlite.shared()).session("mina")
    with pytest.raises(QueryRefused, match=r"no column at character") as refusal:
        session.query(
            "crm", f"select 1 from (select id, name as {value}2 from customer) where id = x{value}"
        )
    assert "okafor" not in str(refusal.value).lower()
    with pytest.raises(QueryRefused, match='no column "premum"; did you mean premium'):
        session.query("crm", "select premum from contract")


def test_a_heading_loses_only_what_was_compared_with_a_protected_column(sqlite, open_gate):
    sql = "select sum(grade = 'A'), sum(grade = 'B'), max(name = '김하늘') from customer"
    assert open_gate(sqlite.shared()).session("mina").query("crm", sql).columns == [
        "sum(grade = 'A')",
        "sum(grade = 'B')",
        "max(name = '?')",
    ]


def test_a_test_for_a_blank_passes_as_a_test_for_null_does(engine, open_gate):
    sql = "select case when phone is null or trim(phone) = '' then 'no' else 'yes' end, count(*) from customer group by 1 order by 1"
    rows = open_gate(engine.shared()).session("mina").query("crm", sql).rows
    assert rows == [("no", 1), ("yes", 3)]


def test_one_side_is_trimmed_where_the_query_says_so(engine, open_gate):
    sql = "select trim(leading '0' from '0120'), trim(trailing '0' from '0120')"
    assert open_gate(engine.shared()).session("mina").query("crm", sql).rows == [("120", "012")]
