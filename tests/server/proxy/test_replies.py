import json
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest

from tests.provider import BREAK, HANG
from tests.server.proxy.conftest import (
    EMAIL,
    NAMES,
    PHONE,
    PROVIDER_KEY,
    RRN,
    SDK_ERRORS,
    Api,
    turns_of,
    user,
)

TOOLS = """
connectors: {mail: {command: [never-started]}}
tools:
  send: {approval: none, restore: [email]}
  note: {restore: [email]}
  think: {approval: none, restore: []}
  pay: {approval: required, restore: all}
  "wire_*": {approval: required, restore: [phone]}
  wire_abroad: {roles: [manager]}
  "mail__*": {approval: none, restore: all}
"""
BOTH = {"to": "[이메일-1]", "sms": "[전화번호-1]"}


def test_replies_follow_the_users_rights_and_are_audited_once(proxy, provider, api):
    provider.say("[전화번호-1] [주민번호-1] https://x.test/[전화번호-1] 850505-2345678")
    answer = api.ask(proxy, f"{PHONE}, 주민번호 {RRN}")
    assert answer.text == f"{PHONE} [주민번호-1] https://x.test/[전화번호-1] [주민번호-2]"
    request, *replies = proxy.audit()
    assert (request.counts, request.detail["model"]) == ({"phone": 1, "rrn": 1}, api.model)
    assert sum(row.counts.get("phone", 0) for row in replies) == 1


def test_each_tool_gets_what_its_line_in_the_policy_says(start, provider, api):
    proxy, restored = start(TOOLS), {"to": EMAIL, "sms": "[전화번호-1]"}
    expected = {"send": restored, "note": restored, "think": BOTH, "mail__send": BOTH}
    expected |= {"mcp__garim__mail__send": BOTH, "query": BOTH}
    provider.say("보냅니다", calls=[*((name, BOTH) for name in expected), ("other", {"q": "날씨"})])
    answer = api.ask(proxy, f"{EMAIL} {PHONE}")
    assert dict(answer.calls) == {**expected, "other": {"q": "날씨"}}

    provider.say(calls=(calls := [("send", BOTH), ("other", {"name": "Seoul Tower"})]))
    assert api.ask(proxy, f"{EMAIL} {PHONE}", user="joon").calls == calls


def test_a_wildcard_that_asks_for_approval_holds_under_a_tools_own_rule(start, provider, chat):
    provider.say(calls=[("wire_abroad", {"phone": "[전화번호-1]"})])
    with pytest.raises(SDK_ERRORS, match="needs approval"):
        chat.ask(start(TOOLS), PHONE)


@pytest.mark.parametrize(("tool", "said"), [("lookup", "add"), ("pay", "needs approval")])
def test_a_token_for_any_other_tool_fails_with_the_line_to_add(start, provider, api, tool, said):
    proxy = start(TOOLS)
    provider.say(calls=[(tool, {"phone": "[전화번호-1]"})])
    with pytest.raises(SDK_ERRORS, match=said) as caught:
        api.ask(proxy, PHONE)
    assert f"tools: {{{tool}: {{approval: none, restore: [phone]}}}}" in str(caught.value)
    assert proxy.audit()[-1].action == "refused"


def test_values_stay_valid_json_in_arguments_and_in_json_answers(start, provider, api):
    proxy = start("tools: {ship: {approval: none, restore: all}}")
    address = '테헤란로 1 "가" 동\\2\n3층'
    provider.say(json.dumps({"to": "[주소-1]"}), calls=[("ship", {"to": "[주소-1]"})])
    json_mode = {
        "chat": {"response_format": {"type": "json_object"}},
        "responses": {"text": {"format": {"type": "json_object"}}},
        "messages": {"output_config": {"format": {"type": "json_schema", "schema": {}}}},
    }[api.name]
    answer = api.ask(proxy, json.dumps({"주소": address}), **json_mode)
    assert json.loads(answer.text) == answer.calls[0][1] == {"to": address}


def test_a_value_in_thinking_is_hidden_from_the_user_and_given_back_to_the_provider(
    proxy, provider
):
    api, thinking = Api("messages", True), f"예를 들면 {EMAIL} 같은 주소"
    provider.say("네", thinking=thinking)
    answer = api.ask(proxy, "예시", user="joon")
    assert EMAIL not in str(answer.history)
    api.ask(proxy, [user("예시"), *answer.history, user("계속")], user="joon")
    assert turns_of(provider.last)[1]["content"][0]["thinking"] == thinking


def test_status_retry_after_and_a_checked_error_pass_through(proxy, provider, whole):
    error = {"error": {"type": "rate_limit_error", "message": f"{PHONE} {PROVIDER_KEY} slow down"}}
    provider.raw(error, 429, {"Retry-After": "7", "Set-Cookie": "a=b", "x-request-id": "req_1"})
    with pytest.raises(SDK_ERRORS, match="slow down") as caught:
        whole.ask(proxy, "hi")
    response = caught.value.response
    assert (response.status_code, response.headers["retry-after"]) == (429, "7")
    assert response.json()["error"]["type"] == "rate_limit_error"
    assert "set-cookie" not in response.headers
    assert PHONE not in response.text and PROVIDER_KEY not in response.text


def test_failures_that_are_not_json_come_in_the_apis_format(start, provider, chat):
    proxy = start(settings="timeout_seconds: 0.2")
    provider.raw(f"<h1>bad gateway {EMAIL}</h1>".encode(), 502, {"content-type": "text/html"})
    provider.raw(f"hello {EMAIL}".encode())
    provider.raw(b"", 307, {"location": f"{provider.url}/elsewhere"})
    provider.say([HANG])
    for status, words in [(502, "bad gateway"), (502, "JSON"), (502, "redirect"), (504, "0.2 s")]:
        with pytest.raises(SDK_ERRORS, match=words) as caught:
            chat.ask(proxy, "hi")
        assert caught.value.status_code == status and EMAIL not in str(caught.value)
    assert len(provider.requests) == 4


def test_usage_passes_through(proxy, provider):
    request = {"model": "main", "messages": [user("hi")]}
    completions = proxy.openai().chat.completions
    assert completions.create(**request).usage.total_tokens == 18
    *_, last = completions.create(**request, stream=True, stream_options={"include_usage": True})
    assert last.usage.total_tokens == 18
    with proxy.anthropic().messages.stream(**request | {"model": "c"}, max_tokens=9) as stream:
        assert stream.get_final_message().usage.output_tokens == 7


def test_a_client_that_hangs_up_cancels_the_call(proxy, provider):
    request = {"model": "main", "messages": [user("hi")]}
    provider.say(["Hello. ", HANG])
    with proxy.openai().chat.completions.create(**request, stream=True) as stream:
        next(stream)
    assert provider.hung_up.wait(5)

    provider.hung_up.clear()
    provider.say([HANG])
    with pytest.raises(httpx2.TimeoutException):
        proxy.post("chat/completions", request, timeout=0.5)
    assert provider.hung_up.wait(5)


ERROR = {"type": "error", "error": {"type": "overloaded_error", "message": f"busy {EMAIL}"}}


@pytest.mark.parametrize(
    "ending",
    [BREAK, f"event: error\ndata: {json.dumps(ERROR)}\n\n".encode(), b"data: {broken\n\n"],
    ids=["cut", "error", "garbled"],
)
def test_a_stream_that_breaks_is_an_error_and_its_tail_is_dropped(
    proxy, provider, streamed, ending
):
    provider.say(["번호는 ", HANG, "010-2345-", ending, "6789"])
    with pytest.raises(SDK_ERRORS) as caught:
        streamed.ask(proxy, "hi", user="joon", on_piece=lambda _: provider.resume())
    assert "".join(streamed.pieces) == "번호는 "
    assert EMAIL not in str(caught.value)


def test_unknown_text_in_a_chat_stream_is_checked_across_chunks(proxy, provider):
    def chunk(delta, **more):
        return {"id": "c", "choices": [{"index": 0, "delta": delta, **more}]}

    halves = ["min", "su@example.com"]
    provider.raw(
        [
            *(chunk({"musing": half}) for half in halves),
            *(chunk({"reasoning_details": [{"index": 0, "text": half}]}) for half in halves),
            *(chunk({"content": half}, logprobs={"content": [{"token": half}]}) for half in halves),
            chunk({}, finish_reason="stop"),
        ]
    )
    request = {"model": "main", "messages": [user("hi")], "stream": True}
    streamed = proxy.post("chat/completions", request, user="joon").text
    assert streamed.count("[이메일-1]") == 3
    assert "min" not in streamed and "example" not in streamed and "error" not in streamed


def test_streams_at_once_each_get_their_own_values(proxy, provider):
    def ask(number):
        said = f"번호는 010-2345-{6000 + number}입니다. 확인하고 다시 연락드리겠습니다."
        return Api(NAMES[number % 3], True).ask(proxy, said).text == said

    proxy.key("mina")
    with ThreadPoolExecutor(12) as clients:
        assert all(clients.map(ask, range(24)))
    assert "2345" not in provider.everything
    assert sum(row.counts["phone"] for row in proxy.audit() if row.action == "restored") == 24
