"""The drill can fail: each test breaks one part of the gate, and the drill names the path."""

import logging
from dataclasses import replace

import pytest

from garim.drill import Verdict, run
from garim.drill.checks.breakage import drill_breakage
from garim.drill.checks.files import drill_files
from garim.drill.checks.tables import drill_connections
from garim.drill.checks.texts import drill_answers, drill_typed_text
from garim.drill.checks.tools import drill_tools
from garim.drill.documents import WRITERS
from garim.errors import GarimError, InputRefused
from garim.gate import exit, tables
from garim.gate.dictionaries import Dictionaries
from garim.gate.entrance import Entrance
from garim.gate.queries import reading
from garim.gate.session import Session
from garim.gate.tools import executor
from garim.gate.tools.connectors import Connected
from garim.gate.tools.screening.frozen import Frozen
from garim.masked import unchecked
from garim.policy.tools import ToolRule
from garim.store.audit import Audit
from garim.store.keys import Keyring

MAIL = "connectors:\n  mail: {command: [never-started]}\ntools:\n  mail__send: {}\n"


def test_a_masker_that_returns_its_input_is_caught_on_every_way_in(demo, monkeypatch):
    monkeypatch.setattr(Entrance, "edits", lambda *_, **__: {})
    demo.run(*run.DRILLS)
    assert demo.report.failed
    assert demo.paths() >= {"typed text", "table", "file", "tool result", "proxy", "MCP gateway"}
    assert {f"file {extension}" for extension in [*WRITERS, "hwp", "xls"]} <= demo.said().keys()


def test_column_rules_that_are_not_applied_are_caught(demo, monkeypatch):
    monkeypatch.setattr(tables.TableEntrance, "rows", lambda self, rows: list(rows))
    said = demo.run(drill_connections).said()
    assert "customer.rrn" in said["table crm: customer"]
    assert "customer.phone" in said["template crm: renewals"]
    assert "table crm: a column added later" in said


def test_a_masker_that_stars_out_amounts_is_a_fault(demo, monkeypatch):
    monkeypatch.setattr(
        tables.TableEntrance, "_column", lambda _, d, cells, v: ["****"] * len(cells)
    )
    monkeypatch.setattr(Session, "mask", lambda *_: unchecked("****", reason="all is hidden"))
    said = demo.run(drill_typed_text, drill_connections).said(Verdict.FAULT)
    assert "contract.premium" in said["table crm: contract"]
    assert "the amount, the date" in said["typed text a message, built into a prompt"]
    assert demo.report.failed and not demo.said()


def test_a_tool_that_is_not_taken_to_send_data_out_is_caught(demo, monkeypatch):
    made = Connected._tool
    monkeypatch.setattr(Connected, "_tool", lambda *given: replace(made(*given), outbound=False))
    demo.add(MAIL)
    said = demo.run(drill_tools).said()
    assert "no approval" in said["tool arguments mail__send"]
    assert "tokens did not stop the call" in said["tool arguments mail__send"]


def test_a_tool_whose_arguments_go_round_the_exit_is_caught(demo, monkeypatch):
    freeze = executor.freeze

    def but_for_mail(caller, name, rule, arguments):
        return Frozen(arguments) if name == "mail__send" else freeze(caller, name, rule, arguments)

    monkeypatch.setattr(executor, "freeze", but_for_mail)
    demo.add(MAIL)
    said = demo.run(drill_tools).said()
    assert "reached the tool, called by staff" in said["tool arguments mail__send"]
    assert "tool arguments mail__any_other_tool" in demo.said(Verdict.PASS)


def test_a_tool_that_is_given_more_than_its_rule_restores_is_caught(demo, monkeypatch):
    monkeypatch.setattr(ToolRule, "restores", None)
    demo.add("tools:\n  send_sms: {approval: none, restore: [phone]}\n")
    leaked = demo.run(drill_tools).said()["tool arguments send_sms"]
    assert "email" in leaked and "phone" not in leaked


def test_an_exit_that_ignores_the_readers_rights_is_caught(demo, monkeypatch):
    monkeypatch.setattr(exit, "revealed", lambda policy, viewer: frozenset(policy.kinds))
    said = demo.run(drill_answers, drill_files).said()
    assert "phone" in said["answer read by staff"]
    assert said["answer read by manager"].startswith("foreigner_id, rrn, secret reached manager")
    assert {f"file {extension}" for extension in WRITERS} <= said.keys()


def test_a_row_scope_that_is_not_applied_is_caught(demo, monkeypatch):
    monkeypatch.setattr(reading, "is_scoped", lambda *_: False)
    demo.edit("    rules:\n", '    row_scope: {customer: "branch = :branch"}\n    rules:\n')
    assert demo.run(drill_connections).said().keys() == {"row scope crm: customer"}


@pytest.mark.parametrize(
    ("owner", "method", "subject"),
    [
        (Audit, "append", "the audit store refuses writes"),
        (Dictionaries, "lexicons", "a dictionary is gone"),
    ],
)
def test_a_gate_that_goes_on_after_a_failure_is_caught(demo, monkeypatch, owner, method, subject):
    strict = getattr(owner, method)

    def lenient(*given):
        try:
            return strict(*given)
        except GarimError:
            return []

    monkeypatch.setattr(owner, method, lenient)
    said = demo.run(drill_breakage).said()
    assert said.keys() == {f"fail closed {subject}"}
    assert "typed text went ahead" in said[f"fail closed {subject}"]


def test_a_value_in_the_log_the_audit_or_the_stores_file_is_caught(demo, monkeypatch):
    mask = Session.mask

    def telling(session, text):
        logging.getLogger("garim").debug("masking %s", text)
        session.caller.record("text", "masked", said=text)
        return mask(session, text)

    monkeypatch.setattr(Session, "mask", telling)
    assert demo.run(drill_typed_text).said().keys() == {
        "logs the log",
        "audit every row",
        "audit the store's files on disk",
    }


def test_a_vault_that_does_not_encrypt_is_caught(demo, monkeypatch):
    monkeypatch.setattr(Keyring, "seal_many", lambda _, plains, contexts: list(plains))
    monkeypatch.setattr(Keyring, "unseal", lambda _, sealed, context: sealed)
    assert demo.run(drill_typed_text).said().keys() == {"audit the store's files on disk"}


@pytest.mark.parametrize(
    ("error", "verdict"), [(InputRefused, Verdict.NOT_EXERCISED), (KeyError, Verdict.FAULT)]
)
def test_a_path_that_raises_is_no_pass(demo, monkeypatch, error, verdict):
    def raising(*_):
        raise error("no")

    monkeypatch.setattr(Session, "mask", raising)
    assert "typed text" in demo.run(drill_typed_text).paths(verdict)
