import base64
import dataclasses
import io
import json
from urllib.parse import quote

import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import garim
from garim import testing
from garim.gate import passage
from garim.gate.tools import Outside
from garim.gate.tools.screening.results import Incoming
from garim.gate.tools.tool import Reply
from garim.store.audit_search import Filter, rows
from garim.tokens.hashes import REFERENCE_BYTES
from tests.gate.tools.conftest import EMAIL, NAME, PHONE


def recorder(gate, **options):
    got = []

    @gate.tool(**options)
    def post(value=None):
        """Post something."""
        got.append(value)
        return "ok"

    return got


def approved(session, name, arguments):
    with pytest.raises(garim.ApprovalRequired) as held:
        session.tools.call(name, arguments)
    session.tools.approvals.approve(held.value.id)
    return session.tools.call(name, arguments)


def test_a_tool_that_says_nothing_is_outbound_and_held(gate, session):
    got = recorder(gate)
    [info] = [tool for tool in session.tools.list() if tool.name == "post"]
    assert (info.outbound, info.needs_approval) == (True, True)
    token = session.mask(PHONE).text
    assert approved(session, "post", {"value": token}).text == "ok"
    assert got == [PHONE]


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


def test_identity_comes_from_the_login_and_is_not_in_the_schema(gate, session):
    @gate.tool(outbound=False)
    def whoami(user: garim.Identity, schema: int = 1):
        return [user.roles, schema]

    [info] = [tool for tool in session.tools.list() if tool.name == "whoami"]
    assert list(info.input_schema["properties"]) == ["schema"]
    assert session.tools.call("whoami").data == [["manager"], 1]
    with pytest.raises(garim.ToolError, match="user: Extra inputs"):
        session.tools.call("whoami", {"user": "sora"})


def test_results_and_errors_are_masked_with_nothing_chained(gate, session):
    @dataclasses.dataclass
    class Customer:
        phone: str

    @gate.tool(outbound=False)
    async def find():
        return {EMAIL: [Customer(PHONE)], "memo": "see [전화번호-1]"}

    @gate.tool(outbound=False)
    def broken():
        raise garim.ToolError(f"no line for {PHONE}")

    data = session.tools.call("find").data
    assert data["[이메일-1]"] == [{"phone": "[전화번호-1]"}]
    assert "[전화번호-1]" not in data["memo"]
    with pytest.raises(garim.ToolError) as error:
        session.tools.call("broken")
    assert str(error.value) == "broken failed: no line for [전화번호-1]"
    assert error.value.__context__ is None


@pytest.mark.parametrize(
    ("wrap", "unwrap"),
    [
        (lambda t: json.dumps({"a": json.dumps([t])}), lambda r: json.loads(json.loads(r)["a"])[0]),
        (lambda t: base64.b64encode(t.encode()).decode(), lambda r: base64.b64decode(r).decode()),
    ],
)
def test_a_value_encoded_inside_a_result_is_masked(gate, session, wrap, unwrap):
    gate.tool(lambda: wrap(f"{NAME} 고객님\n{PHONE}"), name="find", outbound=False)
    assert unwrap(session.tools.call("find").text) == "[이름-1] 고객님\n[전화번호-1]"


@pytest.mark.parametrize("form", ["Error: %s", '{"a": %s, "a": 1}', "%s\n{}"])
def test_escapes_hide_nothing_in_text_that_is_not_plain_json(gate, session, form):
    gate.tool(lambda: form % json.dumps({"memo": f"{NAME} 고객님"}), name="find", outbound=False)
    assert '"[이름-1] ' in session.tools.call("find").text


ESCAPINGS = [
    lambda text: json.dumps(text)[1:-1],
    lambda text: json.dumps(json.dumps(text)[1:-1])[1:-1],
    lambda text: "".join(f"&#{ord(letter)};" for letter in text),
    quote,
]


@pytest.mark.parametrize("escape", ESCAPINGS)
def test_an_escaped_value_is_hidden_both_ways_and_nothing_else_changes(gate, session, escape):
    planted = testing.plant(session, person=NAME, phone=PHONE)
    around = f"C:\\new &amp; 100% {escape('안내 ')}{{}}{escape(' 끝')}"
    written = around.format(escape(f"{NAME} {PHONE}"))
    expected = around.format(escape(" ").join(planted.tokens.values()))
    got = recorder(gate, approval="none")
    gate.tool(lambda: written, name="find", outbound=False)
    session.tools.call("post", {"value": written})
    assert [session.tools.call("find").text] == got == [expected]


def test_keys_and_numbers_survive_beside_a_masked_value(gate, session):
    text = '{"max":1.10,"sha":"9fceb02d0a","lang":12345678901234567.89,"n":1,"tel":"%s"}'
    gate.tool(lambda: text % PHONE, name="find", outbound=False)
    for _ in range(2):
        assert session.tools.call("find").text == text % "[전화번호-1]"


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


def test_the_references_of_a_huge_passage_are_audited_in_parts(gate, session, monkeypatch):
    monkeypatch.setattr(passage, "_RECENT_SUBJECTS", 1)
    monkeypatch.setattr(passage, "_ROW_SUBJECTS", 2)
    session.mask(" ".join(f"010-2345-678{n}" for n in range(5)))
    part, last = (row.event for row in rows(gate.store.database, Filter(path="text")))
    assert (part.detail, len(part.subjects)) == ({"continued": True}, 5 * REFERENCE_BYTES)
    assert (last.counts, last.subjects) == ({"phone": 5}, b"")


def test_a_result_without_personal_data_is_left_exactly(gate, session):
    text = '{ "a" :1.50,\n"b":["caf\\u00e9", 12345678901234567890123]}'
    gate.tool(lambda: text, name="find", outbound=False)
    assert session.tools.call("find").text == text


RECORDS = {"result": [{"nm": "Zq", "home": {"street": "x"}, "pin": 1, "memo": f"at {PHONE}"}]}
RULES = """
tools:
  find:
    %s
    rules:
      - {match: customer.nm, mode: token, kind: person}
      - {match: home, mode: "null"}
      - {match: pin, mode: drop}
"""


@pytest.mark.parametrize("as_text", [False, True])
@pytest.mark.parametrize(
    ("unknown", "memo"), [("", {"memo": "at [전화번호-1]"}), ("unknown_column_action: drop", {})]
)
def test_column_rules_govern_json_results(open_gate, unknown, memo, as_text):
    gate = open_gate(RULES % unknown)
    gate.tool(lambda: json.dumps(RECORDS) if as_text else RECORDS, name="find", outbound=False)
    result = json.loads(gate.session("mina").tools.call("find").text)
    assert result == {"result": [{"nm": "[이름-1]", "home": {"street": None}, **memo}]}


def test_prose_beside_ruled_data_cannot_repeat_what_a_rule_hid(open_gate):
    gate = open_gate(RULES % "")
    reply = Reply([{"type": "text", "text": "pin 1 for Zq"}], {"pin": 1, "nm": "Zq"})
    rule = gate.policy.tools["find"]
    assert (
        Incoming(gate.session("mina").caller, "find", rule).result(reply).text
        == '{"nm": "[이름-1]"}'
    )


def test_column_rules_reach_json_in_a_resource_of_any_type(open_gate):
    gate, record = open_gate(RULES % ""), '{"nm": "Zq", "pin": 1}'
    incoming = Incoming(gate.session("mina").caller, "find", gate.policy.tools["find"])
    resource = {"uri": "crm://a", "mimeType": "application/vnd.api+json"}
    text = incoming.contents(resource | {"text": record})["text"]
    blob = incoming.contents(resource | {"blob": base64.b64encode(record.encode())})["blob"]
    assert text == base64.b64decode(blob).decode() == '{"nm":"[이름-1]"}'


@pytest.mark.parametrize("result", ["pin is 1", {"pin_code": 1}])
def test_a_rule_that_must_match_withholds_a_result_of_another_shape(gate, session, result):
    rules = [{"match": "pin", "mode": "full", "on_missing": "fail"}]
    gate.tool(lambda: result, name="find", outbound=False, rules=rules)
    with pytest.raises(garim.ToolError, match="withheld"):
        session.tools.call("find")


def test_calls_inside_a_tool_are_each_approved_and_sent_once(gate, session):
    got = []

    @gate.tool
    def mail(to: str):
        got.append(to)

    @gate.tool(outbound=False)
    def script(session: garim.Session):
        mail("first")
        session.tools.call("mail", {"to": "second"})
        return "done"

    for sent in ([], ["first"]):
        with pytest.raises(garim.ApprovalRequired) as held:
            session.tools.call("script")
        assert got == sent
        session.tools.approvals.approve(held.value.id)
    assert session.tools.call("script").text == "done"
    with pytest.raises(garim.ApprovalRequired):
        session.tools.call("script")
    with pytest.raises(garim.ToolError, match="behind the gate"):
        mail("third")
    assert got == ["first", "second"]


def test_a_tool_closed_to_a_role_is_neither_listed_nor_callable(open_gate):
    gate = open_gate("tools: {'*': {roles: [manager]}, post: {approval: none}}")
    got, tools = recorder(gate), gate.session("joon").tools
    assert tools.list() == []
    with pytest.raises(garim.ToolError, match="no such tool"):
        tools.call("post")
    assert not got


@pytest.mark.parametrize("value", [b"x", float("nan"), "\ud800", object()])
def test_arguments_that_are_not_json_are_refused(gate, session, value):
    recorder(gate, approval="none")
    with pytest.raises(garim.InputRefused, match="must be JSON"):
        session.tools.call("post", {"value": value})


def test_a_files_rule_for_no_argument_is_an_error(open_gate):
    gate = open_gate("tools: {post: {files: {valeu: text}}}")
    recorder(gate)
    with pytest.raises(garim.PolicyError, match="did you mean value"):
        gate.session("mina").tools.call("post")


def test_the_sql_and_report_tools_need_no_approval_and_show_no_value(open_gate, crm):
    tools = open_gate(crm + "tools: {'*': {approval: required}}").session("mina").tools
    listed = {tool.name: tool for tool in tools.list()}
    assert not any(tool.needs_approval for tool in listed.values())
    assert "above(least: text) on crm: 고액 고객" in listed["run_template"].description
    results = [
        tools.call("list_tables"),
        tools.call("describe_table", {"table": "customer"}),
        tools.call("query", {"sql": "select name from customer where phone = '[전화번호-1]'"}),
        tools.call("run_template", {"template": "above", "arguments": {"least": 40000}}),
        tools.call("write_report", {"name": "a.xlsx", "sql": "select name, phone from customer"}),
    ]
    assert results[2].data == results[3].data == {"columns": ["name"], "rows": [["[이름-1]"]]}
    assert not any(value in result.text for result in results for value in (NAME, PHONE))
    sheet = openpyxl.load_workbook(results[4].data["path"]).active
    assert ("[이름-1]", "[전화번호-1]") in sheet.values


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
