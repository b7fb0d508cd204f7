"""What the drill makes of policies, sound and loosened."""

import os
import sqlite3
from contextlib import closing

import pytest

from garim.drill import Verdict, run
from garim.drill.checks.dictionaries import drill_dictionaries
from garim.drill.checks.tables import drill_connections
from garim.drill.checks.texts import drill_typed_text
from garim.drill.checks.tools import drill_tools
from tests.servers import new_database

PHONE = "{match: customer.phone, mode: token, kind: phone}"
EVERYTHING = """\
models:
  main: {base_url: "http://model.invalid/v1", api_key_env: NOT_SET}
  local: {api: anthropic, base_url: "http://model.invalid", exempt: [person], roles: [manager]}
connectors:
  mail: {command: [touch, started]}
  crm: {url: "http://connector.invalid/mcp", roles: [manager]}
approvals: {upload_hosts: [files.invalid]}
tools:
  mail__send: {approvers: [manager], files: {attachment: base64, mail.text: text}}
  send_sms: {restore: [phone], roles: [manager]}
  "crm__get_*":
    approval: none
    restore: [phone]
    rules: [{match: customer.name, mode: token, kind: person}, {match: /^tel_/, mode: full}]
"""


def test_a_policy_that_uses_every_section_is_clean_and_its_choices_are_listed(demo, monkeypatch):
    monkeypatch.setenv("GARIM_KEY", "not a key, so that any use of it would fail")
    demo.edit(
        "    rules:\n",
        '    roles: [manager]\n    row_scope: {customer: "branch = :branch"}\n    rules:\n',
    )
    demo.add(EVERYTHING)
    with closing(sqlite3.connect(demo.folder / "crm.db")) as database:
        database.execute("CREATE VIEW vip AS SELECT name AS who FROM customer WHERE grade = 'VIP'")
    before = {file: file.read_bytes() for file in demo.folder.iterdir()}

    demo.run(*run.DRILLS)

    assert (demo.said(), demo.said(Verdict.FAULT)) == ({}, {})
    assert demo.paths(Verdict.NOT_EXERCISED) <= {"playbook"}
    assert demo.said(Verdict.ALLOWED).keys() == {
        "tool arguments crm__get_any",
        "proxy local: messages",
        "proxy local: messages, streamed",
    }
    assert demo.said(Verdict.PASS).keys() >= {
        "view crm: vip",
        "row scope crm: customer",
        "connection crm: who may query",
        "tool arguments mail__send",
        "tool arguments upload_file",
        "proxy main: responses",
    }
    assert {file: file.read_bytes() for file in demo.folder.iterdir()} == before
    assert os.environ["GARIM_KEY"].startswith("not a key")


@pytest.mark.parametrize(
    ("old", "new", "leaked"),
    [
        (PHONE, "{match: customer.phone, mode: pass}", "customer.phone (unusual spelling)"),
        (PHONE, "{match: customer.phone, mode: regex}", "customer.phone (unusual spelling)"),
        (PHONE, "{match: customer.phone, mode: partial, keep_head: 12}", "nearly whole"),
        ("name, mode: token, kind: person", "name, mode: pass", "customer.name"),
        ("address, mode: token, kind: address", "address, mode: pass", "customer.address"),
        ("rrn, mode: full", "rrn, mode: pass", "customer.rrn"),
        ("memo, mode: regex", "memo, mode: pass", "person in customer.memo"),
    ],
)
def test_a_loosened_rule_is_caught(demo, old, new, leaked):
    demo.edit(old, new)
    said = demo.run(drill_connections).said()
    assert leaked in said["table crm: customer"]
    assert "table crm: contract" not in said


def test_a_misspelt_rule_is_caught_where_unknown_columns_pass(demo):
    demo.edit("customer.phone, mode", "cutomer.phone, mode")
    demo.edit("    rules:\n", "    unknown_column_action: pass\n    rules:\n")
    demo.run(drill_connections)
    assert demo.said().keys() >= {"table crm: customer", "template crm: renewals"}
    assert "table crm: contract" not in demo.said()
    assert demo.said(Verdict.ALLOWED).keys() == {"table crm: a column added later"}


def test_an_accepted_column_is_listed_and_fails_nothing(demo):
    demo.edit(PHONE, "{match: customer.phone, mode: pass}")
    demo.run(drill_connections, accept=["crm.Customer.phone"])
    assert not demo.report.failed
    assert "--accept" in demo.said(Verdict.ALLOWED)["table crm: customer"]


def test_a_loosened_rule_on_a_tools_result_is_caught(demo):
    demo.add("tools:\n  look_up: {approval: none, rules: [{match: phone, mode: pass}]}\n")
    assert demo.run(drill_tools).said() == {
        "tool result look_up": "the field phone reached the model"
    }


def test_names_that_nothing_looks_for_are_a_leak(demo):
    demo.file.write_text("guess_names: false\n")
    assert list(demo.run(drill_typed_text).said().values()) == ["person reached the model"]


def test_a_pattern_that_is_switched_off_is_listed(demo):
    demo.edit("label: 증권번호", "label: 증권번호, enabled: false")
    [said] = demo.run(drill_typed_text).said(Verdict.ALLOWED).values()
    assert said == "policy_no reached the model: the pattern is switched off"


def test_a_template_that_the_gate_refuses_is_not_exercised(demo):
    demo.edit("    templates:\n", "    templates:\n      stale: {sql: select gone from customer}\n")
    assert "template crm: stale" in demo.run(drill_connections).said(Verdict.NOT_EXERCISED)


def test_a_database_or_a_dictionary_that_cannot_be_read_fails_the_drill(demo):
    demo.edit("dictionaries:\n", "dictionaries:\n  staff: {file: missing.txt}\n")
    (demo.folder / "crm.db").unlink()
    said = demo.run(drill_dictionaries, drill_connections).said(Verdict.FAULT)
    assert said.keys() == {"connection crm", "dictionary staff", "dictionary customers"}
    assert demo.report.failed


def test_postgresql_is_mirrored_schema_by_schema(demo, postgresql_url):
    url = new_database(
        postgresql_url,
        """
        CREATE TABLE customer (id int, phone text, joined date,
            tail text GENERATED ALWAYS AS (right(phone, 4)) STORED);
        CREATE VIEW recent AS SELECT phone::text AS number FROM customer WHERE joined > now();
        CREATE SCHEMA old;
        CREATE TABLE old.customer (id int, phone text);
        """,
    )
    demo.file.write_text(f"""\
connections:
  crm:
    url: {url}
    rules:
      - {{match: public.customer.phone, mode: token, kind: phone, on_missing: fail}}
      - {{match: old.customer.phone, mode: pass}}
      - {{match: joined, mode: pass}}
      - {{match: tail, mode: pass}}
    templates:
      since:
        sql: select phone, joined::date from public.customer where joined > :day limit 5
""")
    demo.run(drill_connections)
    assert demo.said().keys() == {"table crm.old: customer"}
    assert demo.said(Verdict.PASS).keys() >= {
        "table crm.public: customer",
        "view crm.public: recent",
        "template crm.public: since",
    }
