from datetime import UTC, date, datetime
from itertools import islice
from pathlib import Path

import pytest

from garim.errors import PolicyError
from garim.policy.parse import parse_policy
from garim.policy.playbooks.references import Reference

START = """\
users: {mina: {}}
connections: {crm: {url: "sqlite:///crm.db"}}
playbooks:
  p:
    steps:
      - {id: due, connection: crm, query: select 1}
"""


def playbook(more):
    return parse_policy(START + more, Path("garim.yaml"), {}).playbooks["p"]


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("      - {id: x}", r"garim.yaml:7: playbooks.p.steps\[1\]: a step has exactly one of"),
        ("      - {ask: a, tool: b}", "exactly one of"),
        ("      - {reshape: due, grop_by: a}", ":7: .*did you mean group_by"),
        ("      - {ask: a, rules: []}", "rules: unknown key"),
        ("      - {query: select 1, connection: cmr}", "did you mean crm"),
        ("      - {query: 'select {{ today }}', connection: crm}", "write :name"),
        ("      - {ask: '{{ deu }}'}", "did you mean due"),
        ("      - {ask: '{{ step2 }}'}", "not an earlier step"),
        ("      - {ask: '{{ due | upper }}'}", "not a reference"),
        ("      - {ask: '{{ row.name }}'}", "needs for_each"),
        ("      - {ask: '{{ due + 1 }}'}", "can be counted from"),
        ("      - {ask: a}\n      - {reshape: step2}", "gives a table"),
        ("      - {ask: a, model: main}", "not among the models"),
        ("      - {id: due, ask: a}", "is taken"),
        ("      - {report: a.pdf, content: due}", "ends in"),
        ("      - {reshape: due, totals: {a: avg(x)}}", r"sum\(premium\)"),
        ("      - ask: {{ due }}", "quotes"),
        ("      - tool: t\n        arguments:\n          to: {{ due }}", "quotes"),
        ("    schedule: 0 9 * * *", "add owner"),
        ("    owner: mina\n    schedule: 0 25 * * *", "bad hour"),
        ("    timezone: Seoul", "Asia/Seoul"),
        ("    owner: mna", "did you mean mina"),
    ],
)
def test_a_mistake_is_found_when_the_policy_is_read(more, message):
    with pytest.raises(PolicyError, match=message):
        playbook(more)


def test_a_schedule_keeps_its_hour_when_the_clocks_change():
    daily = playbook("    owner: mina\n    schedule: 0 9 * * *\n    timezone: America/New_York")
    times = islice(daily.times(datetime(2027, 3, 13, tzinfo=UTC)), 2)
    assert [each.hour for each in times] == [14, 13]


@pytest.mark.parametrize(
    ("written", "day"),
    [
        ("{{today}}", "2027-01-31"),
        ("{{ today + 1 }}", "2027-02-01"),
        ("{{ month }}", "2027-01-01"),
        ("{{ month-1 }}", "2026-12-01"),
        ("{{ month + 12 }}", "2028-01-01"),
    ],
)
def test_dates_are_counted_from_today(written, day):
    assert str(Reference.read(written).day(date(2027, 1, 31))) == day
