"""Faults that users met in similar tools. Each stands for its whole kind."""

import gzip
import json
import sqlite3
import zlib

import pytest

from tests.provider import HANG
from tests.server.proxy.conftest import (
    EMAIL,
    OTHER_PHONE,
    PHONE,
    RRN,
    SDK_ERRORS,
    Api,
    assistant,
    turns_of,
    user,
)

SENDING = "tools: {send: {approval: none, restore: [email, phone]}}"


def test_earlier_text_arrives_at_once_and_no_piece_of_a_value_does(proxy, provider, streamed):
    provider.say(["담당자 주소는 ", "min", HANG, "su@example.com 입니다."])
    before = []

    def resume(piece):
        if not before:
            before.append(piece)
            provider.resume()

    answer = streamed.ask(proxy, "누구에게?", user="joon", on_piece=resume)
    assert before[0].startswith("담당자 주소는") and "min" not in before[0]
    assert answer.text == "담당자 주소는 [이메일-1] 입니다."


def test_a_token_cut_anywhere_reads_as_unstreamed(proxy, provider, streamed):
    said = "[전화번호-1]로 연락"
    for pieces in [["[전화", "번호-", "1]로 연락"], *([said[:n], said[n:]] for n in range(1, 10))]:
        provider.say(pieces)
        assert streamed.ask(proxy, f"번호는 {PHONE}").text == f"{PHONE}로 연락"


def test_a_listed_tool_gets_values_and_history_gets_the_tokens_back(start, provider, api):
    proxy = start(SENDING)
    asked = [user(f"{EMAIL}, {PHONE}에게 보내 줘")]
    provider.say(calls=[("send", {"to": "[이메일-1]", "sms": "[전화번호-1]"})])
    answer = api.ask(proxy, asked)
    assert answer.calls == [("send", {"to": EMAIL, "sms": PHONE})]

    api.ask(proxy, [*asked, *answer.history, *api.result(answer, "sent")])
    call = json.dumps(turns_of(provider.last)[-2]).replace("\\\\", "\\")
    assert json.dumps("[전화번호-1]")[1:-1] in call
    assert EMAIL not in provider.everything and PHONE not in provider.everything


def test_a_call_in_imported_history_is_masked(proxy, provider, chat):
    function = {"name": "send", "arguments": json.dumps({"to": PHONE})}
    call = {
        "role": "assistant",
        "tool_calls": [{"id": "c", "type": "function", "function": function}],
    }
    chat.ask(proxy, [user(PHONE), call, {"role": "tool", "tool_call_id": "c", "content": "ok"}])
    sent = turns_of(provider.last)[2]["tool_calls"][0]["function"]["arguments"]
    assert sent == '{"to": "[전화번호-1]"}'


def test_every_imported_turn_is_masked(proxy, provider, whole):
    turns = [user(f"번호 {PHONE}"), assistant(f"{PHONE} 맞나요?"), user("네, 01023456789")]
    assert whole.ask(proxy, turns).text == f"네, {PHONE}"
    assert provider.everything.count("[전화번호-1]") == 3
    assert "2345" not in provider.everything


def test_a_summary_by_a_second_call_holds_tokens_only(proxy, provider, chat):
    first = chat.ask(proxy, f"김민수 고객님 번호는 {PHONE}입니다")
    provider.say("[이름-1]: [전화번호-1]")
    summary = chat.ask(proxy, f"요약해 줘:\n{first.text}").text
    assert summary == f"김민수: {PHONE}"
    chat.ask(proxy, [{"role": "system", "content": f"지난 대화: {summary}"}, user("계속")])
    assert "지난 대화: [이름-1]: [전화번호-1]" in provider.everything
    assert "김민수" not in provider.everything and PHONE not in provider.everything


def test_instructions_are_masked(proxy, provider):
    client = proxy.openai("sora")
    response = client.responses.create(model="main", instructions=f"주민번호 {RRN}", input="hi")
    assert provider.last.json["instructions"].startswith("주민번호 [주민번호-1]\n\nPersonal data")
    assert response.instructions == f"주민번호 {RRN}"


def test_one_value_in_text_and_in_structure_has_one_token(proxy, provider, whole):
    provider.say(calls=[("find", {"id": 7})])
    answer = whole.ask(proxy, "조회")
    result = {"content": [{"type": "text", "text": RRN}], "structuredContent": {"rrn": RRN}}
    whole.ask(proxy, [user("조회"), *answer.history, *whole.result(answer, json.dumps(result))])
    assert provider.everything.count("[주민번호-1]") == 2 and RRN not in provider.everything


@pytest.mark.parametrize(
    ("encoding", "pack"), [("gzip", gzip.compress), ("deflate", zlib.compress)]
)
def test_a_compressed_body_is_read(proxy, provider, encoding, pack):
    body = pack(json.dumps({"model": "main", "messages": [user(PHONE)]}).encode())
    proxy.post("chat/completions", content=body, headers={"content-encoding": encoding})
    assert turns_of(provider.last)[-1] == user("[전화번호-1]")


def test_a_body_that_cannot_be_read_is_never_forwarded(start, provider):
    proxy = start("server: {max_body_mb: 1}")
    body = json.dumps({"model": "main", "messages": [user(PHONE)]}).encode()
    for encoding, content, status in [
        ("br", body, 415),
        ("gzip", body, 400),
        ("", gzip.compress(body), 400),
        ("gzip", gzip.compress(body)[:-9], 400),
        ("gzip", gzip.compress(body + b" " * 2**21), 413),
        ("", body.decode().encode("utf-16"), 400),
    ]:
        sent = proxy.post(
            "chat/completions", content=content, headers={"content-encoding": encoding}
        )
        assert (sent.status_code, "message" in sent.json()["error"]) == (status, True)
    assert not provider.requests


def test_two_customers_phones_restore_to_their_owners(proxy, provider, whole):
    provider.say("둘째 [전화번호-2], 첫째 [전화번호-1]")
    answer = whole.ask(proxy, [user(f"첫째 {PHONE}"), assistant("네"), user(f"둘째 {OTHER_PHONE}")])
    assert answer.text == f"둘째 {OTHER_PHONE}, 첫째 {PHONE}"


@pytest.mark.parametrize("conversation", [None, "c1"])
def test_a_token_is_the_same_person_after_a_restart(start, provider, chat, conversation):
    proxy, turns = start(), []
    for said in ["김민수 고객님과 이서연 고객님", "둘", "셋", "넷", "다섯"]:
        turns += [user(said), *chat.ask(proxy, [*turns, user(said)], "mina", conversation).history]
    provider.say("[이름-2]입니다")
    turns = [user("두 번째는?")] if conversation else [*turns, user("두 번째는?")]
    assert chat.ask(start(), turns, "mina", conversation).text == "이서연입니다"


def test_a_damaged_token_restores_and_a_bare_label_is_not_guessed(proxy, provider, api):
    provider.say("전화번호-1 또는 [전화번호]")
    assert api.ask(proxy, PHONE).text == f"{PHONE} 또는 [전화번호]"


def test_two_workers_send_the_same_bytes_and_a_new_turn_keeps_the_prefix(start, provider, whole):
    one, two = start(), start()
    turns = [user(f"김민수 고객님 {PHONE}"), assistant("네"), user(f"메일은 {EMAIL}")]
    answer = whole.ask(one, turns)
    whole.ask(two, turns)
    whole.ask(two, [*turns, *answer.history, user(f"그리고 {OTHER_PHONE}")])
    first, second, third = provider.requests
    assert first.body == second.body
    assert turns_of(third)[:-2] == turns_of(first)


@pytest.mark.parametrize("stream", [False, True])
def test_signed_thinking_is_unchanged_in_both_directions(proxy, provider, stream):
    api, thinking = Api("messages", stream), "[이름-1] 확인. 이순신 장군이나 [이름-9]와는 다르다."
    provider.say("[이름-1]님입니다", thinking=thinking)
    answer = api.ask(proxy, "김민수 고객님")
    block = answer.history[0]["content"][0]
    assert (block["thinking"], answer.text) == (thinking, "김민수님입니다")
    assert block["signature"].endswith("01023456789/sig==")

    api.ask(proxy, [user("김민수 고객님"), *answer.history, user("고마워")])
    sent = turns_of(provider.last)[1]["content"]
    assert (sent[0], sent[1]["text"]) == (block, "[이름-1]님입니다")


def test_thinking_that_the_provider_never_wrote_keeps_tokens_and_loses_values(proxy, provider):
    blocks = [
        {"type": "thinking", "thinking": "[이름-1]에게 답한다", "signature": "c2ln"},
        {"type": "redacted_thinking", "data": "RW5jcnlwdGVk+/=="},
        {"type": "thinking", "thinking": f"번호는 {PHONE}", "signature": "c2ln"},
    ]
    Api("messages", False).ask(proxy, [user("안녕"), assistant(blocks), user("계속")])
    sent = turns_of(provider.last)[1]["content"]
    assert (sent[:2], sent[2]["thinking"]) == (blocks[:2], "번호는 [전화번호-1]")


def break_audit(proxy):
    store = sqlite3.connect(proxy.gate.policy.data_folder / "store.db")
    store.execute(
        "CREATE TRIGGER full BEFORE INSERT ON audit BEGIN SELECT RAISE(FAIL, 'full'); END"
    )
    store.close()


def test_nothing_is_forwarded_when_the_audit_cannot_be_written(proxy, provider, whole):
    proxy.key("mina")
    break_audit(proxy)
    with pytest.raises(SDK_ERRORS, match="audit cannot be written") as caught:
        whole.ask(proxy, PHONE)
    assert caught.value.status_code == 503
    assert not provider.requests


def test_nothing_is_restored_once_the_audit_fails(proxy, provider, streamed):
    provider.say(["번호는 ", HANG, "[전화번호-1]입니다."])

    def fail(piece):
        break_audit(proxy)
        provider.resume()

    with pytest.raises(SDK_ERRORS, match="audit cannot be written"):
        streamed.ask(proxy, PHONE, on_piece=fail)
    assert "".join(streamed.pieces) == "번호는 "
