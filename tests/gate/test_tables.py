import re
import sqlite3
from collections import namedtuple
from datetime import date
from decimal import Decimal

import pandas
import polars
import pytest

import garim
from garim.columns.rules import Column, Layer, RuleSet, Source
from garim.gate.entrance import Entrance
from garim.gate.tables import TableEntrance
from garim.policy.rules import Rule


def masked(session, cells, mode, **rule):
    table = session.mask_table([{"a": c} for c in cells], [{"match": "a", "mode": mode, **rule}])
    return [row[0] for row in table.rows]


@pytest.mark.parametrize(
    ("mode", "rule", "cells", "expected"),
    [
        (
            "token",
            {"kind": "person"},
            ["김하늘", "박도윤", "김하늘"],
            ["[이름-1]", "[이름-2]", "[이름-1]"],
        ),
        ("token", {}, [7, "7", 7.0, 0], ["[값-1]", "[값-1]", "[값-1]", "[값-2]"]),
        ("full", {}, ["a", 1, ""], ["****"] * 3),
        ("partial", {"keep_head": 2}, ["minsu@x.com", "mi", "mi  "], ["mi****", "****", "****"]),
        ("partial", {"keep_head": 1, "keep_tail": 2}, [123456, "abc"], ["1****56", "****"]),
        ("partial", {}, ["김하늘", "김"], ["김****", "****"]),
        ("null", {}, ["a"], [None]),
        ("regex", {}, ["전화 010-2345-6789로", 3], ["전화 [전화번호-1]로", 3]),
        ("regex", {"patterns": ["email"]}, ["a@b.com 1.2.3.4"], ["[이메일-1] 1.2.3.4"]),
        ("pass", {}, [Decimal("1.50"), date(2024, 3, 15), True, b"\1"], None),
        ("pass", {}, ["2024-03-15", 1, 1.0, True], None),
        ("pass", {}, ["x 010-2345-6789", 5], ["x [전화번호-1]", 5]),
        ("pass", {}, [{"to": ["a@b.com"], "n": 1}], [{"to": ["[이메일-1]"], "n": 1}]),
        ("pass", {}, [b"010-2345-6789"], ["[전화번호-1]"]),
    ],
)
def test_each_mode_does_its_job_and_null_stays_null(session, mode, rule, cells, expected):
    result = masked(session, [*cells, None], mode, **rule)
    assert repr(result) == repr([*(cells if expected is None else expected), None])


def test_a_hash_is_keyed_stable_vaulted_and_never_restored(gate, session, tmp_path):
    one, same, two = masked(session, [7, "7", 8], "hash")
    assert re.fullmatch("h_[a-p]{24}", one)
    assert one == same == masked(gate.session("joon"), [7], "hash")[0] != two
    assert session.release(one, viewer="sora") == one
    with garim.Gate.open() as other:
        assert masked(other.session(), [7], "hash") != [one]


def test_a_column_with_no_rule_is_masked_unless_the_call_says_otherwise(session):
    rows, rules = [{"a": 1, "b": 2, "c": 3}], [{"match": "c", "mode": "drop"}]
    for action, expected in [("mask", ("****", "****")), ("pass", (1, 2)), ("drop", ())]:
        assert session.mask_table(rows, rules, unknown_column_action=action).rows == [expected]


@pytest.mark.parametrize("patterns", [["off"], ["gone"], ["phone", "gone"], []])
def test_a_regex_rule_without_its_patterns_masks_the_column_and_warns(open_gate, caplog, patterns):
    session = open_gate("patterns: {off: {regex: a, enabled: false}}").session("mina")
    assert masked(session, ["memo"], "regex", patterns=patterns) == ["****"]
    assert "whole column is masked" in caplog.text


def test_a_memo_loses_the_values_that_stand_in_its_row(open_gate):
    rules = [{"match": "name", "mode": "token", "kind": "person"}, {"match": "m", "mode": "regex"}]
    session = open_gate("guess_names: false").session("mina")
    table = session.mask_table([{"m": "하늘바다님 통화", "name": "하늘바다"}], rules)
    assert table.rows == [("[이름-1]님 통화", "[이름-1]")]


def _cursor():
    return sqlite3.connect(":memory:").execute("select '김하늘' name, 1 n union all select null, 2")


RECORDS = [{"name": "김하늘", "n": 1}, {"name": None, "n": 2}]
Pair = namedtuple("Pair", "name n")


@pytest.mark.parametrize(
    "make",
    [
        lambda: RECORDS,
        lambda: iter([RECORDS[0], {"n": 2}]),
        lambda: [Pair(**record) for record in RECORDS],
        lambda: pandas.DataFrame(RECORDS),
        lambda: pandas.DataFrame(RECORDS).set_index("name"),
        lambda: [RECORDS[0], {"name": float("nan"), "n": 2}],
        lambda: polars.DataFrame(RECORDS),
        _cursor,
    ],
)
def test_any_table_of_named_columns_is_masked_alike(session, make):
    rules = [{"match": "NAME", "mode": "token", "kind": "person"}, {"match": "n", "mode": "pass"}]
    table = session.mask_table(make(), rules)
    assert (table.columns, table.rows) == (["name", "n"], [("[이름-1]", 1), (None, 2)])
    assert table.text == '{"columns": ["name", "n"], "rows": [["[이름-1]", 1], [null, 2]]}'


@pytest.mark.parametrize(
    ("data", "columns"),
    [("text", None), ({"a": 1}, None), ([(1,)], None), ([(1,), (1, 2)], ["a"]), (["ab"], "ab")],
)
def test_a_shape_that_is_not_a_table_is_refused(session, data, columns):
    with pytest.raises(garim.InputRefused):
        session.mask_table(data, columns=columns)


def test_a_mistyped_rule_in_a_call_is_refused(session):
    with pytest.raises(garim.PolicyError, match="did you mean phone"):
        masked(session, ["a"], "token", kind="phon")


def test_derived_cells_get_fresh_tokens_that_need_every_source_kind(session):
    rules = [garim.Rule(match=kind, mode="token", kind=kind) for kind in ("phone", "rrn")]
    column = Column("x", (Source("t", "phone"), Source("t", "rrn")), derived=True)
    table = TableEntrance(
        Entrance(session.caller, "query"), [column], RuleSet([Layer("c", (*rules,))])
    )
    text = " ".join(row[0] for row in table.rows([("7777",), ("7777",), ("",)]))
    assert text == "[계산값-1] [계산값-2] [계산값-3]" == session.release(text)
    assert session.release(text, viewer="sora") == "7777 7777 "
    assert session.mask("7777").text == "7777"


def test_a_tables_text_is_json_whatever_its_numbers(session):
    table = session.mask_table([{"a": float("nan"), "b": 10**30}], unknown_column_action="pass")
    assert table.text == f'{{"columns": ["a", "b"], "rows": [["NaN", {10**30}]]}}'


def test_a_first_row_that_was_taken_for_the_headings_is_masked(gate):
    headings = ["김하늘", "Priya Okafor", "서울 마포구 월드컵북로 12", "이용료", "Unit Price"]
    table = gate.session("mina").mask_table([range(5)], columns=headings)
    assert table.columns == ["[이름-1]", "[이름-2]", "[주소-1]", "이용료", "Unit Price"]


def test_a_search_of_the_headings_does_not_fix_what_the_entrance_knows(gate):
    entrance = Entrance(gate.session("mina").caller, "table")
    rules = RuleSet([Layer("call", (Rule(match="*명", mode="token", kind="person"),))])
    table = TableEntrance(entrance, [Column("고객명", (Source(None, "고객명"),))], rules)
    table.rows([("쿠쿠다스",)])
    assert entrance.texts(["쿠쿠다스 건"]) == ["[이름-1] 건"]
