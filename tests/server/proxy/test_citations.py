"""A citation covers the same words for the app as it did for the model."""

import pytest

from tests.server.proxy.conftest import EMAIL, PHONE, user

ASKED = f"{PHONE} {EMAIL}"
LINK = "([a.example](https://a.example/x-1))"
PIECES = ["[전화번호-1][이메", "일-1] 고객, 전화번호-1 입니다. ", LINK, " [이메일-1]"]
SAID = "".join(PIECES)
CITED = {
    "url": "https://a.example/x-1",
    "title": "A",
    "start_index": SAID.index(LINK),
    "end_index": SAID.index(LINK) + len(LINK),
}


def covered(text, citation):
    assert PHONE in text
    return text[citation["start_index"] : citation["end_index"]]


@pytest.mark.parametrize("stream", [False, True])
def test_a_chat_annotation_follows_the_restored_text(proxy, provider, stream):
    notes = {"annotations": [{"type": "url_citation", "url_citation": CITED}]}
    create, request = proxy.openai().chat.completions.create, {"messages": [user(ASKED)]}
    if stream:
        choices = [{"delta": it} for it in (*({"content": piece} for piece in PIECES), notes)]
        choices.append({"delta": {}, "finish_reason": "stop"})
        provider.raw([{"id": "c", "choices": [{"index": 0, **it}]} for it in choices])
        deltas = [it.choices[0].delta.to_dict() for it in create(model="m", stream=True, **request)]
        said = {**deltas[-2], "content": "".join(it.get("content", "") for it in deltas)}
    else:
        provider.raw({"id": "c", "choices": [{"message": {"content": SAID, **notes}}]})
        said = create(model="m", **request).choices[0].message.to_dict()
    assert covered(said["content"], said["annotations"][0]["url_citation"]) == LINK


def test_a_responses_annotation_follows_the_restored_text_in_every_event(proxy, provider):
    note = {"type": "url_citation", **CITED}
    at = {"item_id": "msg_1", "output_index": 0, "content_index": 0}
    part = {"type": "output_text", "text": SAID, "annotations": [note]}
    response = {"id": "resp_1", "output": [{"type": "message", "content": [part]}]}
    *early, last = [{"type": "response.output_text.delta", **at, "delta": it} for it in PIECES]
    provider.raw(
        [
            *early,
            {"type": "response.output_text.annotation.added", **at, "annotation": note},
            last,
            {"type": "response.output_text.done", **at, "text": SAID},
            {"type": "response.completed", "response": response},
        ]
    )
    *_, added, done, completed = proxy.openai().responses.create(
        model="m", input=ASKED, stream=True
    )
    final = completed.response.output[0].content[0]
    assert covered(done.text, added.to_dict()["annotation"]) == LINK
    assert covered(final.text, final.annotations[0].to_dict()) == LINK
    assert sum(event.counts.get("email", 0) for event in proxy.audit()[1:]) == 2


def test_a_documents_citation_is_in_the_apps_text_and_goes_back_as_it_came(proxy, provider):
    given = f"담당 {EMAIL}, {EMAIL}. 연락처는 {PHONE}입니다. 끝."
    masked, quoted = (
        "담당 [이메일-1], [이메일-1]. 연락처는 [전화번호-1]입니다. 끝.",
        "연락처는 [전화번호-1]입니다.",
    )
    citation = {"type": "char_location", "cited_text": quoted, "document_index": 1}
    citation["start_char_index"] = masked.index(quoted)
    citation["end_char_index"] = masked.index(quoted) + len(quoted)
    sources = [{"type": "text", "media_type": "text/plain", "data": it} for it in ("없음", given)]
    turns = [user([{"type": "document", "source": source} for source in sources])]
    create = proxy.anthropic().messages.create

    provider.raw({"id": "m", "content": [{"type": "text", "text": "네", "citations": [citation]}]})
    [block] = create(model="m", max_tokens=9, messages=turns).to_dict()["content"]
    assert provider.last.json["messages"][0]["content"][1]["source"]["data"] == masked
    [got] = block["citations"]
    assert given[got["start_char_index"] : got["end_char_index"]] == got["cited_text"]

    delta = {"type": "citations_delta", "citation": citation}
    provider.raw([{"type": "content_block_delta", "delta": delta}, {"type": "message_stop"}])
    turns += [{"role": "assistant", "content": [block]}, user("또?")]
    first, _ = create(model="m", max_tokens=9, messages=turns, stream=True)
    assert provider.last.json["messages"][1]["content"][0]["citations"] == [citation]
    assert first.to_dict()["delta"]["citation"] == got
