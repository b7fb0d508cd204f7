import html
import re
import sys
from pathlib import Path

import pytest

from garim.errors import AccessDenied, ApprovalRequired
from garim.gate.administration.inspection import Inspection
from garim.gate.administration.rulebook import Rulebook
from garim.gate.caller import Caller
from garim.policy.model import Pattern
from garim.policy.rules import Rule
from garim.policy.tools import rule_for
from tests.insurer import events, leaked

CRM = "/rules/columns?connection=crm"
PHONE = {"match": "customer.phone", "mode": "full"}
OFFICE = Path(__file__).parents[2] / "connectors" / "office.py"


@pytest.fixture
def root(console):
    return console.client("root")


def version(client, address):
    return re.search(r'name="version" value="(\w+)"', client.get(address).text)[1]


def save(client, address, **fields):
    return client.submit(address, {"version": version(client, address), **fields})


def words(response):
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", response.text)).split())


def rewrite(gate, old, new):
    gate.file.write_text(gate.file.read_text().replace(old, new))
    gate.reload()


@pytest.mark.parametrize("door", [Rulebook, Inspection])
def test_the_gate_itself_refuses_anyone_but_an_administrator(gate, door):
    with pytest.raises(AccessDenied):
        door(Caller(gate, "sora", None))


def test_a_saved_rule_changes_one_line_and_is_audited(gate, root):
    before = gate.file.read_text()
    gate.file.chmod(0o640)
    assert save(root, f"{CRM}&rule=1", **PHONE, keep_head="2").status_code == 303
    assert gate.file.read_text() == before.replace("mode: token, kind: phone", "mode: full")
    assert gate.file.stat().st_mode & 0o777 == 0o640
    edit = events(gate, path="policy")[0]
    assert edit.actor.user_id == "root"
    assert edit.detail["edits"] == [
        {
            "at": "connections.crm.rules.1",
            "from": {**PHONE, "mode": "token", "kind": "phone"},
            "to": PHONE,
        }
    ]


def test_rules_are_added_to_a_template_and_a_step_and_deleted(gate, root):
    before = gate.policy
    template, step = f"{CRM}&template=above", "/rules/columns?playbook=greet&step=rich"
    save(root, template, match="branch", mode="null")
    save(root, step, match="name", mode="hash")
    assert gate.session("mina").sql.template("crm", "above", {"least": 1}).rows[0][1] is None
    assert gate.policy.playbooks["greet"].steps[3].rules[0].mode == "hash"
    assert re.findall(r"<h2>(.*?)</h2><span class=.badge.>", root.get(step).text) == [
        "crm 연결",
        "above 템플릿",
    ]
    for address in (template, step):
        save(root, f"{address}&rule=0", intent="delete")
    assert gate.policy.model_dump() == before.model_dump()


def test_columns_with_no_rule_can_be_dropped(gate, root):
    save(root, CRM, intent="unknown", action="drop")
    assert gate.session("mina").query("crm", "select id, grade from customer").columns == ["grade"]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"match": "/(/", "mode": "full"}, "정규식이 올바르지 않습니다"),
        ({"match": "", "mode": "full"}, "match"),
        ({"match": "a", "mode": "partial", "keep_head": "two"}, "keep_head"),
        ({"match": "a", "mode": "token", "kind": "phne"}, "혹시 phone인가요"),
    ],
)
def test_a_wrong_rule_is_not_saved(gate, root, fields, cause):
    before = gate.file.read_text()
    response = save(root, CRM, **fields)
    assert (response.status_code, gate.file.read_text()) == (400, before)
    assert cause in words(response)


def test_a_form_from_before_someone_else_s_change_overwrites_nothing(gate, root):
    seen = version(root, CRM)
    save(root, f"{CRM}&rule=0", intent="delete")
    after = gate.file.read_text()
    response = root.submit(f"{CRM}&rule=1", {"version": seen, **PHONE})
    assert (response.status_code, gate.file.read_text()) == (409, after)
    assert seen in response.text


def test_a_read_only_file_gives_a_diff_with_no_password(gate, root):
    rewrite(
        gate, "connections:\n", "connections:\n  b: {url: 'postgresql://u:s3cret@/d?host=/none'}\n"
    )
    gate.file.chmod(0o440)
    before, audited = gate.file.read_text(), len(events(gate))
    shown = words(save(root, f"{CRM}&rule=1", **PHONE))
    assert "+ - {match: customer.phone, mode: full} # mobile numbers" in shown
    shown = words(save(root, "/rules/columns?connection=b", **PHONE))
    assert "u:***@" in shown
    assert "s3cret" not in shown
    assert (gate.file.read_text(), len(events(gate))) == (before, audited)


def test_a_broken_file_is_reported_and_left_alone(gate, root):
    rewrite(gate, "mode: pass", "mode: pas")
    assert "마지막으로 정상이던 정책" in words(root.get("/rules"))
    assert save(root, CRM, **PHONE).status_code == 400
    assert "mode: pas}" in gate.file.read_text()


def test_idle_rules_lost_patterns_and_unruled_columns_are_pointed_out(gate, root):
    gate.session("mina").query("crm", "select id from customer")
    rewrite(
        gate,
        "customer.grade, mode: pass",
        "customer.grade, mode: regex, patterns: [member_no, old]",
    )
    rewrite(gate, "label: 회원번호", "enabled: false")
    rewrite(gate, "customer.branch", "customer.brnch")
    shown = words(root.get(CRM))
    assert "customer.brnch 통과 맞는 컬럼이 없습니다." in shown
    assert "member_no 패턴이 꺼져" in shown
    assert "old 패턴이 없어" in shown
    assert re.search(r"제안 customer.id \S+( 가림)? 최근 쿼리 1건에서 읽음 customer.branch", shown)
    checked = root.get("/rules/check")
    assert "혹시 customer.branch인가요" in words(checked)
    assert not leaked(shown + checked.text)


def test_a_preview_shows_an_inherited_rule_winning_and_touches_no_store(gate, root):
    address = "/rules/columns/preview?connection=crm&template=above"
    shown = words(root.submit(address, {"match": "name", "mode": "pass"}))
    assert "상속된 규칙이 우선 홍길동 성춘향 [이름-1] [이름-2]" in shown
    assert events(gate) == []


def test_a_pattern_is_tried_saved_and_switched_off(gate, root):
    pattern = {"name": "claim", "regex": r"C\d{4}", "label": "청구번호"}
    tried = root.submit("/rules/patterns/preview", {**pattern, "sample": "<b> C1234"})
    assert '&lt;b&gt; <span class="token">[청구번호-1]</span>' in tried.text
    save(root, "/rules/patterns", **pattern, enabled="on")
    assert gate.session("mina").mask("C1234").text == "[청구번호-1]"
    assert save(root, "/rules/patterns", **pattern).status_code == 400
    save(root, "/rules/patterns?name=claim", **pattern)
    assert gate.policy.patterns["claim"].enabled is False
    assert "\\d{4}" not in str(events(gate))


def test_a_connector_tool_s_approval_is_set(gate, root):
    tools = (
        f"connectors:\n  office: {{command: ['{sys.executable}', '{OFFICE}'], roles: [staff]}}\n"
    )
    tools += "tools:\n  'office__s*': {approvers: officer}\n  office__snd: {}\n  query: {}\n"
    rewrite(gate, "playbooks:", tools + "playbooks:")
    shown = words(root.get("/rules/tools"))
    assert "query" not in shown
    assert re.search("office__send [^_]* officer 승인", shown)
    assert re.search("office__snd [^_]* 맞는 도구가 없습니다", shown)
    save(
        root, "/rules/tools", tool="office__comment", who="nobody", restore="some", kinds=["phone"]
    )
    rule = rule_for(gate.policy.tools, "office__comment")
    assert (rule.needs_approval, rule.restores) == (False, {"phone"})
    save(
        root,
        "/rules/tools",
        tool="office__comment",
        who="roles",
        approvers="manager",
        restore="none",
    )
    rule = rule_for(gate.policy.tools, "office__comment")
    assert (rule.needs_approval, rule.approvers, rule.restores) == (True, ("manager",), set())
    inherited = save(root, "/rules/tools", tool="office__send", who="caller", restore="all")
    assert "와일드카드 규칙이 정하고" in words(inherited)


def test_a_python_tool_that_sends_is_listed_with_its_own_default(gate, root):
    gate.tool(lambda text: None, name="post", approval="none")
    gate.tool(lambda: None, name="look", outbound=False)
    shown = words(root.get("/rules/tools"))
    assert re.search("post 복원: 없음 승인 없음", shown) and "look" not in shown
    save(root, "/rules/tools", tool="post", who="caller", restore="all")
    with pytest.raises(ApprovalRequired):
        gate.session("mina").tools.call("post", {"text": "a"})


def test_the_forms_have_every_setting_so_that_saving_loses_none(root):
    for address, model in ((CRM, Rule), ("/rules/patterns", Pattern)):
        assert set(model.model_fields) <= set(re.findall(r'name="(\w+)"', root.get(address).text))
