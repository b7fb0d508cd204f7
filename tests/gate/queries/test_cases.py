# ruff: noqa: E501 (a case is one line)
"""Queries that have leaked through other tools, on real servers."""

import json
import re
from pathlib import Path

import pytest

from garim import GarimError, QueryFailed
from garim.sql.refusals import RevealingUse, UnlistedFunction

HERE = Path(__file__).parent
CASES = [json.loads(line) for line in (HERE / "queries.jsonl").read_text("utf-8").splitlines()]
PLANTED = re.compile("김하늘|박도윤|이서준|하늘|7391|8264|5528|9147|6402|3385|010")


def test_no_case_leaks_and_none_is_refused_for_lack_of_understanding(engine, open_gate, caplog):
    script = (HERE / "schema.sql").read_text("utf-8")
    if engine.name != "postgresql":
        script = script.partition("-- PostgreSQL only")[0]
    session = open_gate(engine.create(script)).session("boss")
    needs = {"postgresql", "sqlite"} if engine.name == "mysql" else {engine.name}
    answered, not_understood = 0, []
    for case in (case for case in CASES if needs <= set(case["engines"])):
        sql = case["sql"]
        if engine.name == "mysql":
            sql = sql.replace("name||' '||phone", "concat(name,' ',phone)")
            sql = sql.replace("r.p||c.phone", "left(concat(r.p,c.phone),9)")
        try:
            seen = session.query("crm", sql).text
            answered += 1
        except GarimError as error:
            seen = f"{error!r}{error.__cause__!r}{error.__context__!r}"
            if not isinstance(error, RevealingUse | UnlistedFunction | QueryFailed):
                not_understood.append(case["case"])
        assert not PLANTED.search(seen + caplog.text), case
    assert not_understood == (["pg_stats"] if engine.name == "postgresql" else [])
    assert answered == {"sqlite": 27, "postgresql": 38, "mysql": 24}[engine.name]


@pytest.mark.parametrize(
    "sql",
    [
        "select * from contract natural join customer order by 1",
        "select * from contract k left join customer c using (id) order by k.id",
        "select * from customer c right join contract k using (id) order by k.id",
        "select grade g, count(*) n from customer group by g having count(*) > 1 order by n desc, 1",
        "select k.id, c.id from customer c join v using (id), contract k group by k.id, c.id order by 1, 2",
        "select -premium % 7, premium / 3, - -premium, +3, 1 - (2 - premium) from contract order by id",
        "select cast(premium as decimal(8, 2)) / 3, '100%', 'it''s', 'a\\\\b' from contract order by id",
        "select id from customer where grade not in ('B') and not id between 2 and 3 order by 1",
        "select id from customer where grade like 'A%' and grade not like '!%' escape '!' order by 1",
        "select id, case grade when 'A' then 1 when 'B' then 2 end from customer order by 2, 1",
        "select id from customer order by name desc limit 2 offset 1",
        "select id from customer where (id, grade) in ((1, 'A'), (2, 'A')) or name is null order by 1",
        "select id from contract union select id from customer except select 2 order by id desc",
        "select sum(premium) over (order by id rows between 1 preceding and current row) from contract",
        "select rank() over w from contract window w as (partition by customer_id order by premium desc) order by id",
        "with recursive n(i) as (select 1 union all select i + 1 from n where i < 5) select sum(i) from n",
        "with a as (select id from contract), b as (select id + 1 id from a) select * from b order by 1",
        "select (select max(premium) from contract where customer_id = c.id) from customer c order by id",
        "select c.id, k.premium from (customer c left join contract k on k.customer_id = c.id) order by 1, 2",
        "select trim(' a '), substring('abcd', 2, 2), coalesce(null, 1), nullif(1, 1), 1e2, .5",
        "select count(*) from customer where phone = '010-7391-8264' or lower(name) = '박도윤'",
    ],
)
def test_passed_columns_equal_the_direct_result(engine, open_gate, sql):
    url = engine.shared()
    rows = open_gate(url).session("boss").query("crm", sql).rows
    expected = engine.direct(url, sql)
    assert len(rows) == len(expected) > 0
    for ours, theirs in zip(rows, expected, strict=True):
        for cell, real in zip(ours, theirs, strict=True):
            assert cell == real or PLANTED.search(real)
