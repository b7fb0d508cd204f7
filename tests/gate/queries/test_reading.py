# ruff: noqa: E501 (a case is one line)
"""Limits, errors, schema changes, templates and the audit."""

import json
import re
import sqlite3
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from garim import AccessDenied, DetectorError, PolicyError, QueryFailed, QueryRefused, StoreError
from garim.gate.entrance import Entrance
from garim.gate.queries import queries
from garim.sources.databases import database
from garim.store import audit_search

COUNT_TO = "with recursive n(i) as (select 1 union all select i + 1 from n where i < {}) "
TEMPLATES = {
    "by_phone": {
        "sql": "select id, grade from customer where phone = :phone and id >= :least",
        "parameters": {"least": "integer"},
        "rules": [{"match": "grade", "mode": "full"}],
    },
    "by_grade": {
        "sql": "select id from customer where :grade is null or grade = :grade order by id",
        "parameters": {"grade": {"required": False}},
    },
}


def audit(gate):
    return [row.event for row in audit_search.rows(gate.store.database, audit_search.Filter())]


def test_the_database_itself_refuses_a_write(engine):
    url = engine.create()
    opened = database.Database(url)
    for write in ("delete from contract", "drop table contract"):
        with pytest.raises(QueryFailed, match="read-only"), opened.reading(5) as reader:
            reader.fetch(write)
    opened.close()
    assert engine.direct(url, "select count(*) from contract") == [(3,)]


def test_a_slow_query_is_stopped_and_the_next_one_runs(engine, open_gate):
    session = open_gate(engine.shared(), timeout_seconds=0.3).session("mina")
    slow = (
        COUNT_TO.format(900) + "select count(*) from n a, n b, n c, n d where a.i + b.i > c.i + d.i"
    )
    with pytest.raises(QueryFailed, match="time limit"):
        session.query("crm", slow)
    assert session.query("crm", "select 1").rows == [(1,)]


def test_the_row_cap_says_when_it_cut(engine, open_gate):
    session = open_gate(engine.shared(), max_rows=3).session("mina")
    assert not session.query("crm", "select id from contract").truncated
    endless = COUNT_TO.format(900) + "select a.i from n a, n b, n c"
    cut = session.sql.query("crm", endless, max_rows=99)
    assert (len(cut.rows), cut.truncated, json.loads(cut.text)["truncated"]) == (3, True, True)
    assert session.query("crm", "select 1").rows == [(1,)]


def test_a_result_that_is_too_wide_is_cut_too(sqlite, open_gate, monkeypatch):
    monkeypatch.setattr(database, "BATCH_CHARACTERS", 1000)
    sql, session = (
        COUNT_TO.format(900) + "select 'ten wide..' from n",
        open_gate(sqlite.shared()).session("mina"),
    )
    table = session.query("crm", sql)
    assert (len(table.rows), table.truncated) == (128, True)
    assert sum(len(batch.rows) for batch in session.sql.stream("crm", sql)) == 900


@pytest.mark.parametrize("engine", ["postgresql", "mysql"], indirect=True)
def test_a_connection_that_the_server_dropped_is_replaced(engine, open_gate):
    url = engine.create()
    session, name = open_gate(url).session("mina"), url.rpartition("/")[2]
    session.query("crm", "select 1")
    if engine.name == "postgresql":
        engine.run(
            url,
            f"select pg_terminate_backend(pid, 5000) from pg_stat_activity where datname = '{name}' and pid <> pg_backend_pid()",
        )
    else:
        ours = f"select id from information_schema.processlist where db = '{name}' and id <> connection_id()"
        engine.run(
            url,
            ";".join(
                f"kill {id}" for (id,) in engine.direct(url, f"{ours} order by id desc limit 1")
            ),
        )
    assert session.query("crm", "select count(*) from customer").rows == [(4,)]


@pytest.mark.parametrize("engine", ["mysql"], indirect=True)
def test_a_protected_enum_is_described_without_its_values(engine, open_gate):
    url = engine.create("create table customer (name enum('김하늘'), phone text, grade enum('A'))")
    columns = open_gate(url).session("mina").sql.describe("crm", "customer").columns
    assert [row[1] for row in columns.rows] == ["enum", "text", "enum('A')"]


def test_threads_share_one_connection(engine, open_gate):
    gate = open_gate(engine.shared(), row_scope={"customer": "agent = :user"})

    def ask(user):
        return gate.session(user).query("crm", "select min(id), max(name) from customer").rows

    with ThreadPoolExecutor(6) as pool:
        assert (
            list(pool.map(ask, ["mina", "joon"] * 9))
            == [[(1, "[PERSON-1]")], [(2, "[PERSON-1]")]] * 9
        )


def test_a_query_as_people_paste_it_reads_the_same(sqlite, open_gate):
    session = open_gate(sqlite.shared()).session("mina")
    assert session.query(
        "crm", "\ufeff-- 등급\r\nSELECT\xa0GRADE\u3000FROM [Customer] LIMIT 1 ;; \r\n"
    ).rows == [("A",)]
    with pytest.raises(QueryRefused, match="plain single quotes"):
        session.query("crm", "select id from customer where grade = ‘A’")


def test_a_spatial_index_keeps_no_readable_copy_of_a_column(sqlite, open_gate):
    url = sqlite.create("create virtual table home using rtree(id, x0, x1, +name);")
    assert [row[0] for row in open_gate(url).session("boss").sql.tables("crm").rows] == ["home"]


def test_a_search_index_does_not_lead_round_its_table_s_rules(sqlite, open_gate):
    url = sqlite.create()
    sqlite.run(
        url, "create virtual table search using fts5(name, content=customer, content_rowid=id)"
    )
    with pytest.raises(QueryRefused, match="cannot be read or followed"):
        open_gate(url).session("mina").query("crm", "select name from search")


@pytest.mark.parametrize("engine", ["postgresql", "mysql"], indirect=True)
def test_an_account_with_a_password_and_a_view_alone_is_served(engine, open_gate, tmp_path):
    url, login = engine.create(), f"u{uuid.uuid4().hex[:9]}"
    secret = "PASSWORD" if engine.name == "postgresql" else "IDENTIFIED BY"
    account = login if engine.name == "postgresql" else f"{login}@localhost"
    engine.run(url, f"CREATE USER {account} {secret} 'p@ss'; GRANT SELECT ON v TO {account}")
    (tmp_path / "password").write_text("\ufeffp@ss\r\n", "utf-8")
    rules = [
        *({"match": name, "mode": "token", "kind": "phone"} for name in ("phone", "tel")),
        {"match": "v.id", "mode": "pass"},
    ]
    gate = open_gate(
        re.sub(r"//\w+@", f"//{login}@", url), password_file=str(tmp_path / "password"), rules=rules
    )
    session = gate.session("mina")
    token = session.mask("01055289147").text
    assert session.query("crm", f"select id, tel from v where tel = '{token}'").rows == [(2, token)]


def test_a_stream_has_no_cap_and_each_batch_is_audited_first(engine, open_gate, monkeypatch):
    monkeypatch.setattr(queries, "BATCH_ROWS", 3)
    gate = open_gate(engine.shared(), max_rows=1)
    sizes = []
    for batch in gate.session("mina").sql.stream("crm", "select phone from customer order by id"):
        sizes.append(len(batch.rows))
        assert [event.detail["rows"] for event in audit(gate)] == sizes
        assert "010" not in batch.text
    assert sizes == [3, 1]
    assert [(event.action, "sql" in event.detail) for event in audit(gate)] == [
        ("read", True),
        ("masked", False),
    ]


def test_an_error_names_its_class_and_not_the_value(engine, open_gate):
    gate = open_gate(engine.shared())
    sql = {
        "postgresql": "select cast(name as date) from customer",
        "sqlite": "select json_extract('{}', name) from customer",
        "mysql": "select (select name from customer)",
    }[engine.name]
    with pytest.raises(QueryFailed, match=r"could not be converted|more than one row") as caught:
        gate.session("mina").query("crm", sql)
    assert "김하늘" not in repr(caught.value)
    assert caught.value.__context__ is caught.value.__cause__ is None
    assert [(event.action, event.detail["reason"]) for event in audit(gate)] == [
        ("refused", "QueryFailed")
    ]


def test_a_schema_that_changed_since_it_was_cached_does_not_leak(engine, open_gate):
    url = engine.create()
    engine.run(url, "create view w as select grade as x from customer; create table t (x text)")
    session = open_gate(url).session("mina")
    for sql in ("select x from w", "select x from t", "select * from contract"):
        session.query("crm", sql)
    engine.run(url, "drop view w; create view w as select name as x from customer")
    assert session.query("crm", "select x from w").rows[0] == ("[PERSON-1]",)
    if engine.name != "sqlite":
        engine.run(url, "create or replace view w as select phone as x from customer")
        assert session.query("crm", "select x from w").rows[0] == ("[PHONE-1]",)
    engine.run(url, "drop table t; create view t as select name as x from customer")
    assert session.query("crm", "select x from t").rows[0] == ("[PERSON-1]",)
    engine.run(
        url, "alter table contract add column note text; alter table contract drop column premium"
    )
    assert session.query("crm", "select * from contract").columns == ["id", "customer_id", "note"]
    engine.run(url, "create table fresh (n int)")
    assert session.query("crm", "select n from fresh").rows == []


def test_a_replaced_file_is_read_and_not_the_old_one(sqlite, open_gate):
    url = sqlite.create("create table t (x); insert into t values ('old')")
    other = sqlite.create(
        "create table customer (name); create view t as select name x from customer; insert into customer values ('new')"
    )
    session = open_gate(url).session("mina")
    assert session.query("crm", "select x from t").rows == [("old",)]
    Path(other[10:]).replace(url[10:])
    assert session.query("crm", "select x from t").rows == [("[PERSON-1]",)]


@pytest.mark.parametrize("engine", ["postgresql"], indirect=True)
def test_the_casts_that_postgresql_adds_to_a_view_are_followed(engine, open_gate):
    url = engine.create("""
        CREATE TYPE "State" AS ENUM ('open');
        CREATE TABLE customer (name varchar(9), phone varchar(20), state "State");
        INSERT INTO customer VALUES ('김하늘', '010-7391-8264', 'open');
        CREATE MATERIALIZED VIEW w AS SELECT state, CASE WHEN state = 'open' THEN phone END tel,
            coalesce(name, '') AS name FROM customer WHERE name LIKE '김%' AND state IN ('open')""")
    rows = open_gate(url).session("mina").query("crm", "select * from w").rows
    assert rows == [("open", "[PHONE-1]", "[PERSON-1]")]


def test_a_generated_column_is_as_protected_as_what_it_reads(engine, open_gate):
    url = engine.create("""
        CREATE TABLE customer (name text, phone text, n int,
            tail text GENERATED ALWAYS AS (substr(phone, 10)) STORED,
            twice int GENERATED ALWAYS AS (n * 2) STORED);
        INSERT INTO customer (phone, n) VALUES ('010-7391-8264', 4)""")
    rows = open_gate(url).session("mina").query("crm", "select tail, twice from customer").rows
    assert rows == [("[DERIVED-1]", 8)]


def test_a_view_that_cannot_be_followed_passes_only_by_name(sqlite, open_gate):
    url = sqlite.create()
    sqlite.run(url, "create view odd as select id, name n from customer where sqlite_version()")
    sql = "select id, n from odd where id = 1"
    with pytest.raises(QueryRefused, match="cannot be read or followed"):
        open_gate(url).session("mina").query("crm", sql)
    gate = open_gate(url, unknown_column_action="mask", rules=[{"match": "odd.id", "mode": "pass"}])
    assert gate.session("mina").query("crm", sql).rows == [(1, "****")]


def test_a_call_s_rules_add_masking_and_cannot_opt_in(sqlite, open_gate):
    session = open_gate(sqlite.shared(), unknown_column_action="mask").session("mina")
    for column in ("phone", "grade"):
        rules = [{"match": column, "mode": "full", "allow": ["part"]}]
        with pytest.raises(QueryRefused, match="step by step"):
            session.query("crm", f"select 1 from customer where {column} like '0%'", rules)
    assert session.query(
        "crm", "select grade from customer", [{"match": "*", "mode": "pass"}]
    ).rows[0] == ("****",)


def test_a_rule_that_must_match_stops_queries_until_it_does(sqlite, open_gate):
    url = sqlite.create()
    session = open_gate(
        url, rules=[{"match": "rrn", "mode": "full", "on_missing": "fail"}]
    ).session("mina")
    with pytest.raises(PolicyError, match="matches no column"):
        session.query("crm", "select 1")
    sqlite.run(url, "alter table customer add rrn text")
    assert session.query("crm", "select 1").rows == [(1,)]


def test_a_template_binds_its_parameters_and_adds_its_rules(engine, open_gate):
    gate = open_gate(engine.shared(), templates=TEMPLATES, templates_only=True)
    session = gate.session("mina")
    token = session.mask("01055289147").text
    assert session.sql.template("crm", "by_phone", {"phone": token, "least": "1"}).rows == [
        (2, "****")
    ]
    assert session.sql.template("crm", "by_grade", {"grade": "B' or '1' = '1' -- \\"}).rows == []
    assert session.sql.template("crm", "by_grade", {"grade": "B"}).rows == [(2,)]
    assert len(session.sql.template("crm", "by_grade").rows) == 4
    assert [list(each.parameters) for each in session.sql.templates("crm")] == [
        ["phone", "least"],
        ["grade"],
    ]
    for call in (
        lambda: session.query("crm", "select 1"),
        lambda: session.sql.stream("crm", "select 1"),
        lambda: session.sql.describe("crm", "customer"),
    ):
        with pytest.raises(QueryRefused, match="templates only"):
            call()


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("by_phone", {"phone": "x"}, "no value"),
        ("by_phone", {"phone": "x", "least": "김하늘"}, "must be integer"),
        ("by_phone", {"phone": "x", "least": [1, 2]}, "may only stand in IN"),
        ("by_grade", {"grad": "A"}, "names no parameter"),
        ("by_grade", {"grade": "[PHONE-1]"}, "whole protected column"),
        ("by_name", {}, "no such template"),
    ],
)
def test_a_wrong_argument_is_refused(sqlite, open_gate, name, arguments, message):
    session = open_gate(sqlite.shared(), templates=TEMPLATES).session("mina")
    with pytest.raises(QueryRefused, match=message) as caught:
        session.sql.template("crm", name, arguments)
    assert caught.value.__context__ is None


def test_logged_parameters_are_masked_or_left_out(sqlite, open_gate, monkeypatch):
    gate = open_gate(sqlite.shared(), templates=TEMPLATES)
    run = gate.session("mina").sql.template
    run("crm", "by_phone", {"phone": "odd value", "least": 2})
    run("crm", "by_grade", {"grade": "010-7391-8264"})

    def broken(self, texts):
        raise DetectorError("down")

    monkeypatch.setattr(Entrance, "texts", broken)
    run("crm", "by_grade", {"grade": "010-7391-8264"})
    logged = [event.detail["parameters"] for event in audit(gate)]
    assert logged == [{"phone": "****", "least": "2"}, {"grade": "[PHONE-1]"}, {}]


def test_one_read_is_one_audit_row_with_no_value_in_the_store(sqlite, open_gate):
    gate = open_gate(sqlite.shared())
    session = gate.session("mina")
    session.query(
        "crm", "select phone, name = '박도윤' from customer where name = '김하늘' -- 이서준"
    )
    with pytest.raises(QueryRefused):
        session.query("crm", "select 1 from customer where phone like '010-7391%' or phone > 8264")
    read, refused = audit(gate)
    assert read.detail["sql"] == "select phone, name = '?' from customer where name = '?'"
    assert refused.detail["sql"] == "select 0 from customer where phone like '?' or phone > 0"
    session.query(
        "crm",
        "select count(*) filter (where name = '이서준'), sum(name = '박도윤') 박도윤_합계 from customer",
    )
    assert gate.store.vault.references("person", ["김하늘"])[0] in read.subjects
    stored = b"".join(file.read_bytes() for file in gate.policy.data_folder.glob("store.db*"))
    assert not any(value.encode() in stored for value in ("김하늘", "박도윤", "이서준", "010-7391"))


def test_no_row_comes_back_when_the_audit_cannot_be_written(sqlite, open_gate):
    gate = open_gate(sqlite.shared())
    with closing(sqlite3.connect(gate.policy.data_folder / "store.db")) as store:
        store.execute(
            "create trigger full before insert on audit begin select raise(fail, 'x'); end"
        )
    sql = gate.session("mina").sql
    for call in (
        lambda: sql.query("crm", "select 1"),
        lambda: next(sql.stream("crm", "select 1")),
        lambda: sql.tables("crm"),
    ):
        with pytest.raises(StoreError):
            call()


def test_a_connection_with_roles_can_be_neither_seen_nor_called_by_others(sqlite, open_gate):
    gate = open_gate(sqlite.shared(), roles=["manager"])
    assert gate.session("boss").sql.connections() == ["crm"]
    assert gate.session("mina").sql.connections() == []
    with pytest.raises(AccessDenied, match="no such connection"):
        gate.session("mina").query("crm", "select 1")


def test_a_missing_file_is_reported_and_not_created(tmp_path, open_gate):
    with pytest.raises(QueryFailed, match="file is missing"):
        open_gate(f"sqlite:///{tmp_path}/none.db").session("mina").query("crm", "select 1")
    assert not (tmp_path / "none.db").exists()


def test_tables_are_described_by_business_name_and_remembered(engine, open_gate):
    gate = open_gate(engine.shared(), catalogue={"CUSTOMER": "고객", "customer.grade": "등급"})
    sql = gate.session("mina", "one").sql
    assert sql.tables("crm").rows == [
        ("contract", "table", None),
        ("customer", "table", "고객"),
        ("v", "view", None),
    ]
    described = sql.describe("crm", "Customer")
    assert [row[2:5] for row in described.columns.rows[2:4]] == [
        (None, "token", "phone"),
        ("등급", "pass", None),
    ]
    assert described.sample.rows[0][:4] == (1, "[PERSON-1]", "[PHONE-1]", "A")
    assert sql.describe("crm", "v").columns.rows[1][3:5] == ("token", "phone")
    assert {"contract", "customer.grade"} <= sql.shown_names()
    assert gate.session("mina", "two").sql.shown_names() == set()


def test_a_description_is_one_audit_row(sqlite, open_gate):
    gate = open_gate(sqlite.shared())
    gate.session("mina").sql.describe("crm", "customer")
    [read] = audit(gate)
    assert (read.path, read.counts) == ("schema", {"person": 3, "phone": 3})


def test_a_value_that_lost_its_quotes_reaches_neither_the_audit_nor_the_error(sqlite, open_gate):
    gate = open_gate(sqlite.shared())
    for value in ("Haneul", "Haneul.Kim@example.org"):
        with pytest.raises(QueryRefused) as refusal:
            gate.session("mina").query(
                "crm", f"select max(id) from customer c where name = {value}"
            )
        assert "Haneul" not in str(refusal.value)
    assert [row.detail["sql"].partition(" = ") for row in audit(gate)] == [
        ("select max(id) from customer c where name", " = ", hidden)
        for hidden in ("_1", "_1._2@_3.org")
    ]


def test_an_offset_with_no_limit_and_a_count_of_distinct_rows_are_answered(engine, open_gate):
    sql = {
        "sqlite": "select id from customer order by id limit -1 offset 3",
        "postgresql": "select count(distinct (name, phone)) from customer",
        "mysql": "select count(distinct name, phone) from customer",
    }[engine.name]
    session = open_gate(engine.shared()).session("mina")
    assert session.query("crm", sql).rows == engine.direct(engine.shared(), sql)


def test_a_count_written_as_a_sum_passes(sqlite, open_gate):
    session = open_gate(sqlite.shared()).session("mina")
    sql = "select sum(case when {} then {} else 0 end) from customer"
    assert session.query("crm", sql.format("phone <> ''", 1)).rows == [(3,)]
    for test, result in (("phone <> ''", "length(phone)"), ("id = 1", "phone")):
        assert session.query("crm", sql.format(test, result)).rows[0][0].startswith("[")
    with pytest.raises(QueryRefused, match="step by step"):
        session.query("crm", sql.format("phone like '010-7%'", 1))
