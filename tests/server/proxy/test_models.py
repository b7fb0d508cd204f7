import json

import openai
import pytest

from tests.server.proxy.conftest import PHONE, SDK_ERRORS, assistant, turns_of, user

MODELS = """
models:
  main: {base_url: "URL"}
  inhouse: {base_url: "URL", model: llama-3, exempt: [person, policy_no]}
patterns: {policy_no: {regex: 'PL-\\d{8}'}}
"""
ASKED = f"김민수 고객님 PL-12345678 {PHONE}"


def test_an_exempt_model_sees_its_kinds_and_each_use_is_audited(start, provider, chat):
    proxy = start(models=MODELS)
    turns = [user(ASKED), assistant("네"), user("계속")]
    for name in ("inhouse", "llama-3"):
        chat.ask(proxy, turns, model=name)
        assert provider.last.json["model"] == "llama-3"
        assert turns_of(provider.last)[1] == user("김민수 고객님 PL-12345678 [전화번호-1]")
    chat.ask(proxy, turns, model="gpt-4o")
    assert turns_of(provider.last)[1] == user("[이름-1] 고객님 [POLICY_NO-1] [전화번호-1]")
    exempt = [row.detail.get("exempt") for row in proxy.audit() if row.path == "model_request"]
    assert exempt == [["person", "policy_no"], ["person", "policy_no"], None]


def test_an_exempt_model_does_not_widen_the_users_rights(start, provider, chat, tmp_path):
    (tmp_path / "names.txt").write_text("김민수\n")
    proxy = start("dictionaries: {customers: {file: names.txt}}", models=MODELS)
    answer = chat.ask(proxy, ASKED, user="joon", model="inhouse")
    assert answer.text == "[이름-1] 고객님 [POLICY_NO-1] [전화번호-1]"


def test_a_model_closed_to_a_user_is_neither_listed_nor_called(start, provider, chat):
    proxy = start(models=MODELS.replace("exempt:", "roles: [manager], exempt:"))
    listed = {who: [m.id for m in proxy.openai(who).models.list()] for who in ("mina", "joon")}
    assert listed == {"mina": ["main", "inhouse", "gpt-test", "llama-3"], "joon": ["main"]}
    provider.requests.clear()
    for name in ("inhouse", "llama-3", "LLAMA-3", "llama-3:latest", "main/llama-3"):
        with pytest.raises(openai.NotFoundError, match="ask for main"):
            chat.ask(proxy, "hi", user="joon", model=name)
    assert not provider.requests


def test_each_sdk_lists_its_own_apis_models(proxy):
    assert [model.id for model in proxy.anthropic().models.list()] == ["claude", "gpt-test"]
    assert proxy.openai().models.retrieve("main").id == "main"


def test_a_missing_provider_key_names_the_variable(proxy, provider, chat, monkeypatch):
    monkeypatch.delenv("PROVIDER_KEY")
    with pytest.raises(SDK_ERRORS, match="PROVIDER_KEY is not set"):
        chat.ask(proxy, "hi")


@pytest.mark.parametrize("stream", [False, True])
def test_a_stored_response_carries_its_tokens_for_its_owner_alone(start, provider, stream):
    proxy = start()

    def create(who="mina", on=proxy, **request):
        made = on.openai(who).responses.create(model="main", stream=stream, **request)
        return list(made)[-1].response if stream else made

    unstored = create(input=PHONE)
    assert provider.last.json["store"] is False
    first = create(input=PHONE, store=True)
    second = create(input="그리고", store=True, previous_response_id=first.id)
    provider.say("[전화번호-1]")
    assert create(on=start(), input="?", previous_response_id=second.id).output_text == PHONE

    provider.requests.clear()
    for who, request in [
        ("sora", {"previous_response_id": first.id}),
        ("sora", {"input": [{"type": "item_reference", "id": first.output[0].id}]}),
        ("sora", {"input": [{"id": first.output[0].id}]}),
        ("mina", {"previous_response_id": unstored.id}),
        ("mina", {"conversation": "conv_made_elsewhere"}),
    ]:
        with pytest.raises(openai.NotFoundError, match="store: true"):
            create(who, **{"input": "hi", **request})
    with pytest.raises(openai.NotFoundError):
        proxy.openai("sora").responses.retrieve(first.id)
    assert not provider.requests

    part = {"type": "output_text", "text": "[전화번호-1]"}
    provider.raw({"id": first.id, "output": [{"type": "message", "content": [part]}]})
    assert proxy.openai().responses.retrieve(first.id).output_text == PHONE


def test_a_providers_conversation_keeps_its_tokens(proxy, provider):
    client = proxy.openai()
    id = client.conversations.create(items=[user(PHONE)]).id
    client.responses.create(model="main", input="a@example.com", conversation=id)
    provider.say("[전화번호-1] [이메일-1]")
    answer = client.responses.create(model="main", input="?", conversation={"id": id})
    assert answer.output_text == f"{PHONE} a@example.com"
    assert PHONE not in provider.everything


def test_what_an_exempt_model_stored_cannot_be_continued_by_another(start, provider):
    client = start(models=MODELS).openai()
    first = client.responses.create(model="inhouse", input=ASKED, store=True)
    with pytest.raises(openai.BadRequestError, match="same model"):
        client.responses.create(model="main", input="?", previous_response_id=first.id)


def test_a_background_stream_resumes_after_any_event(proxy, provider):
    def events(*more):
        at = {"item_id": "msg_1", "output_index": 0, "content_index": 0}
        response = {"id": "resp_b", "background": True, "output": []}
        pieces = ["번호는 [전화", "번호-", "1]입니다. ", "끝"]
        return [
            {"type": "response.created", "response": response},
            *more,
            *({"type": "response.output_text.delta", **at, "delta": piece} for piece in pieces),
            {"type": "response.completed", "response": response},
        ]

    def text(stream):
        return "".join(event.delta for event in stream if event.type.endswith("delta"))

    responses = proxy.openai().responses
    provider.raw(events({"type": "keepalive"}))
    first = list(responses.create(model="main", input=PHONE, background=True, stream=True))
    at_once = b"".join(b"data: %b\n\n" % json.dumps(event).encode() for event in events())
    for count, last in enumerate(first, 1):
        provider.raw([at_once])
        rest = responses.retrieve("resp_b", stream=True, starting_after=last.sequence_number)
        assert text(first[:count]) + text(rest) == f"번호는 {PHONE}입니다. 끝"
    assert provider.last.path == "/v1/responses/resp_b?stream=true"


def test_a_stored_answer_in_json_is_still_json_when_fetched(start, provider):
    responses = start(r"patterns: {login: {regex: 'HQ\\\d+', label: 사번}}").openai().responses
    id = responses.create(model="main", input="HQ\\1234", store=True).id
    part = {"type": "output_text", "text": '{"who": "[사번-1]"}'}
    stored = {"id": id, "text": {"format": {"type": "json_object"}}}
    provider.raw({**stored, "output": [{"type": "message", "content": [part]}]})
    assert json.loads(responses.retrieve(id).output_text) == {"who": "HQ\\1234"}
