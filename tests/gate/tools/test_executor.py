import dataclasses
from typing import Annotated

import openpyxl
import pytest

import garim
from garim.gate import passage
from garim.store.audit_search import Filter, rows
from garim.tokens.hashes import REFERENCE_BYTES
from tests.gate.tools.conftest import EMAIL, NAME, PHONE, recorder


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


type User = garim.Identity


@pytest.mark.parametrize("hint", [garim.Identity, User, User | None, Annotated[User, "who", {}]])
def test_identity_comes_from_the_login_and_is_not_in_the_schema(gate, session, hint):
    @gate.tool(outbound=False)
    def whoami(user: hint, schema: int = 1):
        return [user.roles, schema]

    [info] = [tool for tool in session.tools.list() if tool.name == "whoami"]
    assert list(info.input_schema["properties"]) == ["schema"]
    assert session.tools.call("whoami").data == [["manager"], 1]
    with pytest.raises(garim.ToolError, match="user: Extra inputs"):
        session.tools.call("whoami", {"user": "sora"})


def test_a_tool_whose_model_would_fill_in_an_identity_is_refused(gate):
    @dataclasses.dataclass
    class Claim:
        by: garim.Identity

    def pay(claims: list[Claim]): ...

    with pytest.raises(garim.PolicyError, match="parameter of its own"):
        gate.tool(pay)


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


def test_the_references_of_a_huge_passage_are_audited_in_parts(gate, session, monkeypatch):
    monkeypatch.setattr(passage, "_RECENT_SUBJECTS", 1)
    monkeypatch.setattr(passage, "_ROW_SUBJECTS", 2)
    session.mask(" ".join(f"010-2345-678{n}" for n in range(5)))
    part, last = (row.event for row in rows(gate.store.database, Filter(path="text")))
    assert (part.detail, len(part.subjects)) == ({"continued": True}, 5 * REFERENCE_BYTES)
    assert (last.counts, last.subjects) == ({"phone": 5}, b"")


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


def test_a_misspelled_option_of_the_decorator_is_an_error(gate):
    with pytest.raises(garim.PolicyError, match="did you mean outbound"):
        gate.tool(lambda: None, name="post", outbond=False)
    with pytest.raises(garim.PolicyError, match="approval"):
        gate.tool(lambda: None, name="post", approval="never")


def test_a_tool_whose_result_cannot_be_read_is_not_said_to_have_failed(gate, session):
    gate.tool(lambda: b"\xff", name="send", approval="none")
    with pytest.raises(garim.ToolError, match="may or may not have acted"):
        session.tools.call("send")
