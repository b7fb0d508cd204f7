import base64
import io
import json
from urllib.parse import quote

import openpyxl
import pytest

import garim
from garim import testing
from garim.gate.tools import executor
from garim.gate.tools.screening import arguments as outgoing
from tests.gate.tools.conftest import crm  # noqa: F401


@pytest.fixture
def session(open_gate, crm):  # noqa: F811
    gate = open_gate(crm + "approvals: {upload_hosts: [files.example.com]}")
    gate.tool(lambda to: pytest.fail("a probe ran the tool"), name="mail")
    gate.tool(lambda text: None, name="post", approval="none", restore=["phone"])
    gate.tool(lambda text: text, name="count", outbound=False)
    return gate.session("mina", "c1")


@pytest.mark.parametrize("user", ["mina", "joon", "sora"])
def test_the_outbound_tools_are_those_seen_to_pass_the_check(session, user):
    session = session.caller.gate.session(user)
    testing.assert_outbound_tools_checked(session)
    testing.assert_outbound_tools_checked(session, ["mail", "post", "upload_file"])


@pytest.mark.parametrize(
    ("outbound", "said"),
    [
        (["mail", "post", "upload_file", "count"], "count: send data out and did not pass"),
        (["mail", "post", "upload_file", "fax"], "fax: send data out and did not pass"),
        (["mail", "upload_file"], "post: passed the check and are not listed"),
    ],
)
def test_the_lists_must_be_equal_in_both_directions(session, outbound, said):
    with pytest.raises(AssertionError, match=said):
        testing.assert_outbound_tools_checked(session, outbound)


def test_the_comparison_notices_an_executor_that_skips_the_exit(session, monkeypatch):
    monkeypatch.setattr(executor, "freeze", lambda *given: outgoing.Frozen(given[-1]))
    with pytest.raises(AssertionError, match="mail, post, upload_file: send data out"):
        testing.assert_outbound_tools_checked(session)


def test_what_a_tool_and_a_model_received_is_captured(session):
    planted = testing.plant(session)
    with testing.capture(session) as captured:
        captured.model(garim.build_prompt(session.mask(" ".join(planted.values.values()))))
        session.tools.call("post", {"text": " ".join(planted.tokens.values())})
    assert planted.tokens["person"] in captured.prompts[0]
    planted.assert_absent(captured.prompts)
    assert planted.found_in(captured.calls) == {"phone"}
    with pytest.raises(AssertionError, match="phone"):
        planted.assert_absent(captured.calls)


def workbook(text):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"] = text
    book.save(saved)
    return base64.b64encode(saved.getvalue()).decode()


@pytest.mark.parametrize("hide", [json.dumps, quote, " ".join, str.encode, workbook])
def test_a_planted_value_is_found_however_it_travelled(session, hide):
    planted = testing.plant(session, person="김하늘", phone="010-2345-6789")
    assert planted.found_in({"a": [hide("김하늘")]}) == {"person"}
