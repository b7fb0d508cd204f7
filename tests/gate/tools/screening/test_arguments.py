import base64
import io
import json
from urllib.parse import quote

import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import garim
from garim import testing
from garim.gate.tools import Outside
from garim.store.audit_search import Filter, rows
from tests.gate.tools.conftest import EMAIL, NAME, PHONE, recorder


@pytest.mark.parametrize(
    ("user", "rule", "phone", "email"),
    [
        ("mina", "{approval: none}", False, False),
        ("mina", "{approval: none, restore: [phone]}", True, False),
        ("mina", "{approval: none, restore: all}", True, True),
        ("joon", "{approval: none, restore: all}", False, False),
    ],
)
def test_kinds_restored_are_those_that_role_and_rule_both_allow(
    open_gate, user, rule, phone, email
):
    gate = open_gate(f"tools: {{'po*': {rule}}}")
    got, session = recorder(gate), gate.session(user, "c")
    session.tools.call("post", {"value": session.mask(f"{PHONE} {EMAIL}").text})
    session.tools.call("post", {"value": f"{PHONE} {EMAIL}"})
    assert [(PHONE in text, EMAIL in text) for text in got] == [(phone, email)] * 2


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.recursive(
        st.sampled_from([PHONE, f"call {PHONE}.", 7, None, "plain"]),
        lambda inner: (
            st.lists(inner, max_size=3)
            | st.dictionaries(st.sampled_from([PHONE, "a", "b"]), inner, max_size=3)
        ),
    )
)
def test_no_depth_or_key_carries_a_value_past_the_exit(gate, session, value):
    got = []
    with pytest.raises(garim.ApprovalRequired) as held:
        gate.session("joon", "c").tools.call(Outside("post", got.append), {"value": value})
    sent = gate.session("joon", "c").tools.approvals.show(held.value.id).arguments
    expected = json.dumps({"value": value}).replace(PHONE, "[전화번호-1]")
    assert sent == json.loads(expected)


def test_json_escapes_inside_an_argument_hide_nothing(gate, session):
    got = recorder(gate, approval="none")
    session.mask_table([{"name": NAME}], [{"match": "name", "mode": "token", "kind": "person"}])
    session.tools.call("post", {"value": json.dumps({"who": NAME})})
    assert json.loads(got[0]) == {"who": "[이름-1]"}


def test_an_unknown_token_blocks_the_call_and_is_audited(gate, session):
    got = recorder(gate, approval="none")
    other = gate.session("mina", "elsewhere").mask(PHONE).text
    with pytest.raises(garim.UnknownToken):
        session.tools.call("post", {"value": [{"deep": other}]})
    assert not got
    assert [
        row.event.detail["reason"] for row in rows(gate.store.database, Filter(action="refused"))
    ] == ["UnknownToken"]


def test_a_key_gives_away_a_name_or_an_address_in_arguments(gate):
    got = recorder(gate, approval="none")
    kept = [{"name": "Hello World"}, {"name": "월간보고"}]
    value = [{"name": "남궁솔"}, {"customer_name": "Zq Xv"}, {"address": "뒷골목 3"}, *kept]
    gate.session("joon").tools.call("post", {"value": value})
    hidden = [{"name": "[이름-1]"}, {"customer_name": "[이름-2]"}, {"address": "[주소-1]"}]
    assert got == [hidden + kept]


def test_base64_carries_no_value_that_the_call_may_not(gate, session):
    got = recorder(gate, approval="none")
    harmless, personal = (base64.b64encode(f"call {n} now".encode()).decode() for n in (1, PHONE))
    session.tools.call("post", {"value": harmless})
    with pytest.raises(garim.InputRefused, match="base64"):
        session.tools.call("post", {"value": [personal]})
    assert got == [harmless]


@pytest.mark.parametrize("value", [b"x", float("nan"), "\ud800", object()])
def test_arguments_that_are_not_json_are_refused(gate, session, value):
    recorder(gate, approval="none")
    with pytest.raises(garim.InputRefused, match="must be JSON"):
        session.tools.call("post", {"value": value})


@pytest.mark.parametrize(("user", "row"), [("mina", (NAME,)), ("joon", ("[이름-1]",))])
def test_an_attachment_is_released_and_frozen_before_approval(open_gate, crm, user, row):
    gate = open_gate(crm)
    got, tools = recorder(gate, files={"value": "base64"}), gate.session(user).tools
    report = tools.call("write_report", {"name": "a.xlsx", "sql": "select name from customer"}).data
    with pytest.raises(garim.ApprovalRequired) as held:
        tools.call("post", {"value": [report["name"]]})
    preview = tools.approvals.show(held.value.id)
    assert row[0] in preview.attachments[0].text
    assert ("[이름-1]" in preview.unrestored) == (user == "joon")
    tools.approvals.approve(held.value.id)
    (tools.caller.folder / "a.xlsx").write_bytes(b"changed since")
    tools.resume(held.value.id)
    assert base64.b64decode(got[0][0]) == preview.attachments[0].data
    assert row in openpyxl.load_workbook(io.BytesIO(preview.attachments[0].data)).active.values


def test_a_file_declared_as_text_is_sent_as_its_text(gate, session):
    got = recorder(gate, files={"value.body": "text"}, approval="none", restore="all")
    path = session.files.report(
        "a.csv", session.mask_table([{"n": 1}], [], unknown_column_action="pass")
    )
    path.write_text(f"n\n{session.mask(PHONE)}\n", encoding="utf-8")
    session.tools.call("post", {"value": {"body": str(path), "other": "a.csv"}})
    assert got == [{"body": f"n\n{PHONE}\n", "other": "a.csv"}]


def test_only_the_conversations_own_files_are_attached(gate, session, tmp_path):
    got = recorder(gate, files={"value": "text"}, approval="none")
    theirs = gate.session("mina", "other").files.report("b.csv", "text")
    (session.caller.folder / "link.txt").symlink_to(tmp_path / "garim.yaml")
    for name in (str(theirs), f"../{theirs.parent.name}/b.csv", "link.txt", ".", "\0", {"a": 1}):
        with pytest.raises(garim.FileRefused):
            session.tools.call("post", {"value": name})
    assert not got


@pytest.mark.parametrize("restore", [[], "all"])
@pytest.mark.parametrize(
    "token", ["[전화번호-01023456789]", "[전화번호-010-2345-6789]", "[이름-0]", "[PHONE-99999999]"]
)
def test_a_token_whose_number_looks_like_a_value_blocks_the_call(gate, session, token, restore):
    got = recorder(gate, approval="none", restore=restore)
    with pytest.raises(garim.UnknownToken):
        session.tools.call("post", {"value": f"call {token}"})
    assert not got


def test_a_value_restored_into_json_or_a_link_stays_one_value(gate, session):
    got, address = recorder(gate), '서울 "래미안" A&B동\n2층'
    token = testing.plant(session, address=address).tokens["address"]
    value = ['{\n    "at": "%s"\n}' % token, f"https://maps.example/?q={token}&z=3"]  # noqa: UP031
    with pytest.raises(garim.ApprovalRequired) as held:
        session.tools.call("post", {"value": value})
    marks = [[p.mark for p in ps] for _, ps in session.tools.approvals.show(held.value.id).fields]
    session.tools.resume(session.tools.approvals.approve(held.value.id).id)
    assert got[0][0] == json.dumps({"at": address}, ensure_ascii=False, indent=4)
    assert got[0][1] == f"https://maps.example/?q={quote(address)}&z=3"
    assert marks == [["", "restored", ""]] * 2


def test_a_file_in_a_data_link_is_neither_restored_nor_let_through(gate, session):
    def link(text):
        return f"see data:text/plain;base64,{base64.b64encode(text.encode()).decode()} now"

    got = recorder(gate, approval="none", restore=["email"])
    session.tools.call("post", {"value": (with_token := link(session.mask(EMAIL).text))})
    with pytest.raises(garim.InputRefused, match="base64"):
        session.tools.call("post", {"value": link(PHONE)})
    assert got == [with_token]


def test_two_keys_that_become_one_token_are_refused(gate, session):
    recorder(gate, approval="none")
    with pytest.raises(garim.InputRefused, match="two keys"):
        session.tools.call("post", {"value": {PHONE: 1, PHONE.replace("-", ""): 2}})


OURS = "tools: {mail: {recipients: '*@corp.example'}}"


@pytest.mark.parametrize(
    ("to", "sent"),
    [
        ("boss@corp.example", "boss@corp.example"),
        ("a@corp.example; B@Corp.Example", "a@corp.example; B@Corp.Example"),
        (EMAIL, "[이메일-1]"),
        ("boss@corp.example.org", "[이메일-1]"),
        (f"{PHONE} boss@corp.example", "[전화번호-1] [이메일-1]"),
        (f"{EMAIL},boss@corp.example", "[이메일-1],[이메일-2]"),
    ],
)
def test_anyone_may_address_a_listed_recipient_and_nobody_else(open_gate, to, sent):
    gate, got = open_gate(OURS), []
    gate.tool(lambda to, body: got.append((to, body)), name="mail")
    tools = gate.session("joon").tools
    with pytest.raises(garim.ApprovalRequired) as held:
        tools.call("mail", {"to": [to], "body": "ask desk@corp.example"})
    tools.resume(tools.approvals.approve(held.value.id).id)
    assert got[0][0] == [sent]
    assert "desk@" not in got[0][1]


@pytest.mark.parametrize("listed", ["boss@corp.example", {"cc": ["boss@corp.example"]}])
def test_the_key_above_a_listed_recipient_passes_the_exit(open_gate, listed):
    gate, got = open_gate(OURS.replace("}}", ", approval: none}}")), []
    gate.tool(lambda to: got.append(to), name="mail")
    gate.session("joon").tools.call("mail", {"to": {PHONE: listed}})
    assert got == [{"[전화번호-1]": listed}]


def test_an_approval_lapses_when_its_recipient_is_no_longer_listed(open_gate):
    gate = open_gate(OURS)
    gate.tool(lambda to: pytest.fail("it was sent"), name="mail")
    tools = gate.session("joon").tools
    with pytest.raises(garim.ApprovalRequired) as held:
        tools.call("mail", {"to": "boss@corp.example"})
    tools.approvals.approve(held.value.id)
    gate.file.write_text(gate.file.read_text().replace("*@corp", "desk@corp"))
    gate.reload()
    with pytest.raises(garim.ApprovalError, match="no longer holds"):
        tools.resume(held.value.id)


@pytest.mark.parametrize(
    ("wider", "own", "phone"),
    [
        ("{restore: [email]}", "{destination: [value]}", False),
        ("{restore: [email]}", "{restore: all}", True),
        ("{approval: none, restore: [email]}", "{approval: required}", True),
        ("{restore: all}", "{approval: none}", False),
    ],
)
def test_a_rule_of_its_own_does_not_lift_a_wildcard_s_restore_unsaid(open_gate, wider, own, phone):
    gate = open_gate(f"tools: {{'*': {wider}, post: {own}}}")
    got, session = recorder(gate), gate.session("mina")
    try:
        session.tools.call("post", {"value": session.mask(PHONE).text})
    except garim.ApprovalRequired as held:
        session.tools.resume(session.tools.approvals.approve(held.id).id)
    assert (got == [PHONE]) is phone
