import sqlite3
from contextlib import closing
from datetime import date, datetime
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from garim.errors import InputRefused
from garim.formats.writing.blocks import Table
from garim.gate.playbooks.reshaping import Reshaping
from garim.policy.playbooks.steps import ReshapeStep
from garim.store.runs.rows import Result

TABLE = Table(
    ["name", "rrn", "branch", "code", "paid", "on"],
    [
        ("[이름-1]", "****", "강남", "7", 0.1, "2027-01-31 10:00"),
        ("[이름-2]", "****", "마포", "8", None, "2027-02-01 09:00"),
        ("[이름-1]", "****", "강남", "8", 0.2, "2027-01-05 09:00"),
    ],
)
BRANCHES = Table(["branch", "code"], [("강남", 1), ("수원", 2)])


def masking(cell):
    return "opaque" if "****" in cell else "token" if cell.startswith("[") else None


def reshaped(table=TABLE, **keys):
    step = ReshapeStep(id="s", reshape="t", **keys)
    where = {
        k: list(v) if isinstance(v, tuple) else v for k, v in step.model_dump()["where"].items()
    }
    columns, rows = Reshaping(step, where, masking)(table, BRANCHES if step.join else None)
    return [list(columns), *map(list, rows)]


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"columns": {"BRANCH": "지점"}, "limit": 1}, [["지점"], ["강남"]]),
        ({"columns": {"ｂranch ": "b"}, "limit": 1}, [["b"], ["강남"]]),
        ({"sort": "-paid", "columns": ["paid"]}, [["paid"], [0.2], [0.1], [None]]),
        ({"where": {"code": 7}, "columns": ["code"]}, [["code"], ["7"]]),
        ({"where": {"paid": ["0.2", None]}, "totals": {"n": "count"}}, [["n"], [2]]),
        ({"where": {"on": {"max": date(2027, 1, 31)}}, "totals": {"n": "count"}}, [["n"], [2]]),
        ({"where": {"name": "[이름-2]"}, "columns": ["branch"]}, [["branch"], ["마포"]]),
        (
            {"where": {"code": 0}, "totals": {"n": "count", "m": "mean(paid)"}},
            [["n", "m"], [0, None]],
        ),
        (
            {"totals": {"s": "sum(paid)", "people": "distinct(name)"}},
            [["s", "people"], [Decimal("0.3"), 2]],
        ),
        (
            {"group_by": "name", "totals": {"n": "count(paid)"}},
            [["name", "n"], ["[이름-1]", 2], ["[이름-2]", 0]],
        ),
        (
            {"group_by": "branch", "pivot": "code", "totals": {"n": "count"}},
            [["branch", "7", "8"], ["강남", 1, 1], ["마포", None, 1]],
        ),
        ({"join": "b", "on": "branch", "columns": ["b_code"]}, [["b_code"], [1], [None], [1]]),
    ],
)
def test_a_table_is_reshaped(keys, expected):
    assert reshaped(**keys) == expected


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"sort": "name"}, "masked"),
        ({"where": {"name": "김하늘"}}, "masked"),
        ({"group_by": "rrn"}, "masked"),
        ({"totals": {"n": "distinct(rrn)"}}, "masked"),
        ({"totals": {"n": "max(name)"}}, "masked"),
        ({"totals": {"n": "sum(branch)"}}, "numbers"),
        ({"join": "b", "on": "code"}, "no row would match"),
        ({"where": {"paid": "much"}}, "float"),
        ({"sort": "brnch"}, "did you mean branch"),
    ],
)
def test_what_would_look_right_and_be_wrong_is_refused(keys, cause):
    with pytest.raises(InputRefused, match=cause) as refusal:
        reshaped(**keys)
    assert "김하늘" not in str(refusal.value)


@settings(max_examples=40)
@given(st.lists(st.tuples(st.sampled_from(["a", "b", None]), st.none() | st.integers(-9, 9))))
def test_totals_are_those_that_sql_gives(rows):
    totals = {"n": "count", "c": "count(v)", "d": "distinct(v)", "s": "sum(v)", "m": "max(v)"}
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("create table t (k, v)")
        database.executemany("insert into t values (?, ?)", rows)
        expected = database.execute(
            "select k, count(*), count(v), count(distinct v), coalesce(sum(v), 0), max(v) "
            "from t group by k order by k nulls last"
        ).fetchall()
    got = reshaped(Table(["k", "v"], rows), group_by="k", totals=totals, sort="k")
    assert got[1:] == list(map(list, expected))


def test_a_stored_cell_keeps_its_type():
    row = (Decimal("1.10"), date(2027, 1, 2), datetime(2027, 1, 2, 3), 2**70, 0.5, True, None, "x")
    [kept] = Result.of(Result("s", "query", columns="abcdefgh", rows=[row]).to_bytes()).rows
    assert list(map(repr, kept)) == list(map(repr, row))


@pytest.mark.parametrize("wanted", [4.1, {"min": 4.1, "max": 4.1}])
def test_where_finds_a_fraction_in_a_column_that_begins_with_a_whole_number(wanted):
    assert reshaped(Table(["rate"], [(5,), (4.1,)]), where={"rate": wanted}) == [["rate"], [4.1]]
