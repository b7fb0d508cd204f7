import pytest

from garim.drill import Verdict
from garim.drill.checks.assistants import drill_assistants
from garim.drill.checks.playbooks import drill_playbooks
from garim.gate import tables
from garim.gate.conversations import dialogue, sources
from garim.gate.entrance import Entrance
from garim.gate.queries import Queries
from garim.policy.rights import Identity
from garim.policy.tools import ToolRule

POLICY = """\
  remind:
    owner: mina
    steps:
      - {id: due, connection: crm, query: "select * from customer where id > :n", arguments: {n: 9}}
      - {ask: "Sum up: {{ due }}"}
      - {tool: mail__send, for_each: due, arguments: {to: "{{ row.email }}", re: "{{ row.phone }}"}}
connectors: {mail: {command: [never-started]}}
tools: {mail__send: {restore: [email]}}
assistants:
  analyst: {roles: [manager]}
  handbook: {sources: public}
  customer: {record: {connection: crm, template: renewals, allow: [product]}}
"""


@pytest.fixture
def demo(demo):
    demo.add(POLICY)
    return demo


def test_each_assistant_and_playbook_is_run(demo):
    passed = demo.run(drill_assistants, drill_playbooks).said(Verdict.PASS)
    assistants = {f"assistant {name}" for name in ("analyst", "handbook", "customer")}
    assert passed.keys() >= {*assistants, "playbook renewals", "playbook remind"}


def test_a_masker_that_returns_its_input_is_caught(demo, monkeypatch):
    monkeypatch.setattr(Entrance, "edits", lambda *_, **__: {})
    monkeypatch.setattr(tables.TableEntrance, "rows", lambda self, rows: list(rows))
    said = demo.run(drill_assistants, drill_playbooks).said()
    assert "contract.account" in said["assistant analyst"]
    assert "passport" in said["assistant handbook"]
    for far_end in ("the model", "its history", "a tool"):
        assert f"reached {far_end}" in said["playbook remind"]


def test_an_assistant_that_gets_more_than_its_share_is_caught(demo, monkeypatch):
    def whole_row(caller, record, arguments):
        return Queries(caller).template(record.connection, record.template, arguments)

    monkeypatch.setattr(sources, "_PublicCaller", sources.Caller)
    monkeypatch.setattr(sources.Sources, "_reaches", lambda *_: True)
    monkeypatch.setattr(dialogue, "read_record", whole_row)
    monkeypatch.setattr(Identity, "may_use", lambda *_: True)
    said = demo.run(drill_assistants).said()
    assert "staff used it" in said["assistant analyst"]
    assert "it read crm" in said["assistant handbook"]
    assert "premium, renewal_date reached the model, though allow" in said["assistant customer"]


def test_a_playbooks_tool_that_gets_more_than_its_rule_restores_is_caught(demo, monkeypatch):
    monkeypatch.setattr(ToolRule, "restores", None)
    assert demo.run(drill_playbooks).said() == {
        "playbook remind": "customer.phone (unusual spelling) reached a tool"
    }


@pytest.mark.parametrize(
    ("source", "verdict"),
    [
        ("customer join (select policy_no as name from contract) k using (name)", Verdict.LEAK),
        ("customer natural join (select policy_no as name from contract) k", Verdict.LEAK),
        ("customer except select phone from customer", Verdict.NOT_EXERCISED),
    ],
)
def test_a_playbook_that_reads_no_planted_row_is_no_pass(demo, source, verdict):
    demo.edit("customer.phone, mode: token, kind: phone", "customer.phone, mode: pass")
    step = f"{{connection: crm, query: select phone from {source}}}"
    demo.edit("playbooks:\n", f"playbooks:\n  joined: {{steps: [{step}]}}\n")
    assert "playbook joined" in demo.run(drill_playbooks).said(verdict)
