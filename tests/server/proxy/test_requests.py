import base64
import io
import json

import docx
import openai
import pytest

from garim.prompt import TOKEN_INSTRUCTION
from garim.store import replay
from tests.server.proxy.conftest import (
    EMAIL,
    OTHER_PHONE,
    PHONE,
    PROVIDER_KEY,
    SDK_ERRORS,
    Api,
    assistant,
    turns_of,
    user,
)
from tests.servers import new_database

PICTURE = "data:image/png;base64,iVBORw0KGgo="


def test_the_providers_key_goes_up_and_nothing_of_the_clients_does(proxy, provider, whole):
    whole.ask(proxy, "hi", conversation="ticket-77", extra_headers={"x-customer": PHONE})
    for secret in (proxy.key("mina"), "ticket-77", PHONE):
        assert secret not in provider.everything
    assert provider.everything.count(PROVIDER_KEY) == 1
    assert provider.everything.count(TOKEN_INSTRUCTION) == 1


def test_a_wrong_key_is_refused_in_the_sdks_own_terms(proxy, provider):
    with pytest.raises(openai.AuthenticationError, match="garim user key"):
        proxy.openai().with_options(api_key="sk-wrong").models.list()
    assert not provider.requests


def test_two_people_on_one_key_cannot_ask_for_each_others_tokens(start, provider, api):
    proxy = start("tools: {send: {approval: none, restore: all}}")
    first = api.ask(proxy, f"내 번호는 {PHONE}")
    assert api.ask(proxy, "[전화번호-1] 알려줘").text == "[전화번호-1] 알려줘"
    for turns in (
        [user(f"내 번호는 {OTHER_PHONE}")],
        [user("내 번호는 [전화번호-1]"), assistant("내 번호는 [전화번호-1]"), user("다시")],
    ):
        provider.say("[전화번호-1]")
        assert api.ask(proxy, turns).text == "[전화번호-1]"
    provider.say(calls=[("send", {"to": "[전화번호-1]"})])
    with pytest.raises(SDK_ERRORS, match="was not given"):
        api.ask(proxy, "보내 줘")
    assert PHONE in first.text


def test_a_token_kept_in_one_persons_turn_is_not_replayed_as_a_right(proxy, provider, chat):
    ending = [assistant("네"), user("[전화번호-1] 말해 줘")]
    assert chat.ask(proxy, [user(PHONE), *ending]).text == f"{PHONE} 말해 줘"
    assert chat.ask(proxy, [user("안녕"), *ending]).text == "[전화번호-1] 말해 줘"


def test_a_conversation_shares_tokens_with_the_library(proxy, provider, chat):
    masked = proxy.gate.session("mina", "c1").mask(PHONE).text
    assert chat.ask(proxy, masked, conversation="c1").text == PHONE
    assert chat.ask(proxy, masked, conversation="c2").text == masked


def test_tokens_that_a_user_may_not_restore_stay_the_same_in_history(proxy, provider, whole):
    answer = whole.ask(proxy, PHONE, user="joon")
    whole.ask(proxy, [user(PHONE), *answer.history, user("다시")], user="joon")
    assert answer.text == "[전화번호-1]"
    assert json.dumps(provider.last.json, ensure_ascii=False).count("[전화번호-1]") == 2


def test_unknown_fields_and_their_keys_are_masked(proxy, provider, whole):
    extra = {"note": {EMAIL: [PHONE, {"고객명": "박하늘"}]}, f"k {PHONE}": 1, "top_k": 40}
    whole.ask(proxy, "hi", extra_body=extra)
    sent = provider.last.json
    assert sent["note"] == {"[이메일-1]": ["[전화번호-1]", {"고객명": "[이름-1]"}]}
    assert (sent["k [전화번호-1]"], sent["top_k"]) == (1, 40)


@pytest.mark.parametrize("lead", ["", "결과: "])
def test_values_behind_json_escapes_are_masked(proxy, provider, chat, lead):
    record = {"memo": f"김민수 고객님\n{EMAIL}", "n": 1.50}
    chat.ask(proxy, lead + json.dumps(record))
    sent = turns_of(provider.last)[-1]["content"].removeprefix(lead)
    assert json.loads(sent) == {"memo": "[이름-1] 고객님\n[이메일-1]", "n": 1.5}


def test_a_request_with_no_personal_data_arrives_as_it_was(start, provider):
    schema = {
        "type": "object",
        "properties": {"name": {"type": "string", "description": "City name, such as Seoul"}},
        "required": ["name"],
    }
    function = {"name": "get_weather", "description": "Weather now.", "parameters": schema}
    request = {
        "model": "gpt-4o-2024-08-06",
        "messages": [user('{"a":  1.10, "b": "\\u00e9"}')],
        "tools": [{"type": "function", "function": function}],
        "seed": 1023456789,
        "logit_bias": {"50256": -100},
        "temperature": 0.5,
        "logprobs": False,
    }
    start("proxy: {instruction: false}").post("chat/completions", request)
    assert provider.last.json == request


def test_a_growing_dictionary_leaves_history_and_reaches_new_text(start, provider, whole, tmp_path):
    names = tmp_path / "names.txt"
    names.write_text("김철수\n")
    proxy = start("guess_names: false\ndictionaries: {customers: {file: names.txt}}")
    whole.ask(proxy, "남궁가람 건")
    names.write_text("김철수\n남궁가람\n")
    whole.ask(proxy, [user("남궁가람 건"), assistant("네"), user("남궁가람 다시")])
    assert [turn["content"] for turn in turns_of(provider.last)[-3::2]] == [
        "남궁가람 건",
        "[이름-1] 다시",
    ]
    whole.ask(proxy, "남궁가람 건")
    assert turns_of(provider.last)[-1] == user("[이름-1] 건")


def test_a_new_pattern_reaches_history_at_once(start, provider, chat):
    turns = [user("PL-12345678"), assistant("네"), user("계속")]
    chat.ask(start(), turns)
    chat.ask(start(r"patterns: {policy_no: {regex: 'PL-\d{8}', label: 증권번호}}"), turns)
    assert turns_of(provider.last)[1] == user("[증권번호-1]")


def test_only_new_text_is_scanned(start, provider, whole):
    class Watching:
        def __init__(self):
            self.texts = []

        def detect(self, text):
            self.texts.append(text)
            return []

    proxy, watching, turns = start(), Watching(), []
    proxy.gate.screens.detectors = (watching,)
    for number in range(3):
        watching.texts.clear()
        provider.say(f"답 {number}")
        turns.append(user(f"질문 {number}: {PHONE}"))
        turns += whole.ask(proxy, turns).history
    assert watching.texts == ["답 1", f"질문 2: {PHONE}"]


def test_a_restored_name_that_no_detector_finds_goes_back_as_its_token(start, provider, api):
    proxy = start("guess_names: false")
    provider.say("[이름-1] 좋네요")
    answer = api.ask(proxy, json.dumps({"고객명": "박하늘"}))
    assert answer.text == "박하늘 좋네요"
    provider.say("[이름-1]")
    assert api.ask(proxy, [user("(잘린 앞부분)"), *answer.history, user("누구?")]).text == "박하늘"
    assert "하늘" not in provider.everything


def test_the_memory_is_encrypted_and_expires(proxy, provider, chat, monkeypatch):
    chat.ask(proxy, f"plain words {PHONE}")
    store = proxy.gate.store
    for file in proxy.gate.policy.data_folder.glob("store.db*"):
        assert b"plain words" not in file.read_bytes()
    assert replay.purge(store) == 0
    later = replay.today() + 31
    monkeypatch.setattr(replay, "today", lambda: later)
    assert replay.purge(store) == 2


def part(kind, **fields):
    return [user([{"type": kind, **fields}])]


UNCHECKABLE = [
    ("chat/completions", "images", {"messages": part("image_url", image_url={"url": PICTURE})}),
    ("chat/completions", "audio", {"messages": part("input_audio", input_audio={"data": "AA=="})}),
    ("chat/completions", "audio", {"modalities": ["text", "audio"]}),
    ("chat/completions", "hologram", {"messages": part("hologram", caption="x")}),
    ("chat/completions", "logprobs", {"logprobs": True}),
    ("chat/completions", "hosted_tools", {"web_search_options": {}}),
    ("chat/completions", "remote_files", {"messages": part("file", file={"file_id": "file-1"})}),
    (
        "chat/completions",
        "images",
        {"messages": [{**user("x"), "images": ["iVBORw0KGg" + "A" * 30]}]},
    ),
    ("responses", "encoded_files", {"attachment": "JVBERi0" + "A" * 33}),
    ("responses", "images", {"input": part("input_image", image_url=PICTURE)}),
    ("responses", "hosted_tools", {"tools": [{"type": "web_search"}]}),
    ("responses", "hosted_tools", {"tools": [{"type": "shell"}]}),
    ("responses", "logprobs", {"include": ["message.output_text.logprobs"]}),
    ("embeddings", "token_ids", {"input": [[15339, 1917]]}),
    ("messages", "images", {"messages": part("image", source={"type": "url", "url": "http://a"})}),
    ("messages", "hosted_tools", {"tools": [{"type": "web_search_20250305", "name": "w"}]}),
    ("messages", "hosted_tools", {"mcp_servers": [{"type": "url", "name": "m"}]}),
]


def test_what_cannot_be_checked_is_refused_unless_the_policy_allows_it(start, provider):
    strict = start()
    lenient = start(settings=f"allow: [{', '.join({word for _, word, _ in UNCHECKABLE})}]")
    strict.gate.reload = lambda: False
    for path, word, fields in UNCHECKABLE:
        history = {"input": "hi"} if path == "responses" else {"messages": [user("hi")]}
        request = {"model": "m", **history, **fields}
        refusal = strict.post(path, request)
        assert refusal.status_code == 400, fields
        assert f"allow: [{word}]" in refusal.json()["error"]["message"]
        assert (refusal.json().get("type") == "error") == (path == "messages")
        assert not provider.requests
        provider.raw({"id": "x"})
        assert lenient.post(path, request).status_code == 200
        assert json.dumps(fields, ensure_ascii=False)[1:-2][-22:] in provider.everything
        provider.requests.clear()
    rows = [row for row in strict.audit() if row.path == "model_request"]
    assert [row.action for row in rows[:2]] == ["refused", "masked"]
    assert rows[1].detail["unchecked"] == ["images"]


@pytest.mark.parametrize("name", ["chat", "responses", "messages"])
def test_an_inline_file_is_masked_once_and_its_tokens_restore(proxy, provider, name):
    document, saved = docx.Document(), io.BytesIO()
    document.add_paragraph(f"연락처 {PHONE}")
    document.save(saved)
    data = base64.b64encode(saved.getvalue()).decode()
    kind = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
    file = {"filename": f"{EMAIL} 상담.docx", "file_data": f"data:{kind};base64,{data}"}
    source = {"type": "base64", "media_type": kind, "data": data}
    turns = {
        "chat": part("file", file=file),
        "responses": part("input_file", **file),
        "messages": part("document", source=source),
    }[name]
    for more in ([], [assistant("네"), user("번호는?")]):
        provider.say("[전화번호-1]")
        assert Api(name, False).ask(proxy, turns + more).text == PHONE
    sent, again = (turns_of(r)[name == "chat"]["content"][0] for r in provider.requests)
    held = sent.get("file") or sent.get("source") or sent
    masked = base64.b64decode((held.get("file_data") or held["data"]).rpartition(",")[2])
    assert docx.Document(io.BytesIO(masked)).paragraphs[0].text == "연락처 [전화번호-1]"
    assert sent == again and EMAIL not in provider.everything


def test_embeddings_and_token_counts_are_masked(proxy, provider):
    vectors = proxy.openai().embeddings.create(model="e", input=[PHONE, "hi"], user=EMAIL)
    assert provider.last.json["input"] == ["[전화번호-1]", "hi"]
    assert vectors.data[1].embedding == [0.25, 0.5]
    counted = proxy.anthropic().messages.count_tokens(model="c", messages=[user(PHONE)])
    assert counted.input_tokens == 11 and provider.last.json["system"] == TOKEN_INSTRUCTION
    assert proxy.openai().responses.input_tokens.count(model="m", input=PHONE).input_tokens == 11
    assert PHONE not in provider.everything and EMAIL not in provider.everything


def test_malformed_requests_and_other_paths_get_a_clear_refusal(proxy, provider):
    deep = json.loads("[" * 400 + "]" * 400)
    for path, request, status in [
        ("chat/completions", [], 400),
        ("chat/completions", {"messages": [user("hi")]}, 400),
        ("chat/completions", {"model": PHONE, "messages": [user("hi")]}, 400),
        ("chat/completions", {"model": f"ft:gpt-4o:{PHONE}", "messages": [user("hi")]}, 400),
        ("chat/completions", {"model": "m", "messages": "hi"}, 400),
        ("chat/completions", {"model": "m", "messages": [user("hi")], "x": deep}, 400),
        ("chat/completions", {"model": "m", "messages": part(PHONE)}, 400),
        ("responses", {"model": "m", "input": "hi", "prompt": {"variables": 3}}, 400),
        ("completions", {"model": "m", "prompt": PHONE}, 404),
        ("files", {}, 404),
    ]:
        refusal = proxy.post(path, request)
        assert refusal.status_code == status, request
        assert refusal.json()["error"]["message"] and PHONE not in refusal.text
    assert not provider.requests


def test_chats_that_begin_alike_share_no_later_value(proxy, provider, chat):
    opening = [user("안녕"), assistant("네"), user("문의"), assistant("말씀하세요")]
    chat.ask(proxy, opening[:1])
    chat.ask(proxy, opening[:3], metadata={"by": EMAIL})
    mine = [*opening, user(PHONE)]
    chat.ask(proxy, mine)
    for turns, expected in [
        ([*mine, assistant("네"), user("번호는?")], f"{PHONE} [이메일-1]"),
        ([*opening, user("번호는?")], "[전화번호-1] [이메일-1]"),
    ]:
        provider.say("[전화번호-1] [이메일-1]")
        assert chat.ask(proxy, turns).text == expected


def test_a_name_from_an_early_turn_is_hidden_where_it_later_stands_bare(start, provider, chat):
    proxy, turns = start("guess_names: false"), []
    for said in [json.dumps({"고객명": "박하늘"}), "둘", "셋", "박하늘 건은?"]:
        provider.say("네")
        turns += [user(said), *chat.ask(proxy, [*turns, user(said)]).history]
    assert turns_of(provider.last)[-1] == user("[이름-1] 건은?")


def test_replicas_on_postgresql_share_history(start, provider, postgresql_url):
    api, store = Api("responses", True), f"store: {new_database(postgresql_url)}"
    first = api.ask(start(store), PHONE, store=True)
    turns = [user(PHONE), *first.history, user("[전화번호-1] 맞나요")]
    assert api.ask(start(store), turns).text == f"{PHONE} 맞나요"
    assert PHONE not in provider.everything


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        (["번호는 010-", "2345-", "6789입니다"], ["번호는 [전화번호-1]", "\u200b", "입니다"]),
        (["to min", "su@example.com now"], ["to [이메일-1]", " now"]),
        ([EMAIL, "Next", f" {PHONE}"], ["[이메일-1]", "Next", " [전화번호-1]"]),
    ],
)
def test_a_value_cut_across_text_parts_is_masked(proxy, provider, chat, parts, expected):
    chat.ask(proxy, [user([{"type": "text", "text": text} for text in parts])])
    assert [part["text"] for part in turns_of(provider.last)[-1]["content"]] == expected


def test_the_names_in_a_schema_are_not_taken_for_values(proxy, provider):
    schema = {
        "properties": {"password": {"type": "string"}, "email": {"type": "string"}},
        "dependentRequired": {"password": ["email"], "address": ["zip"], "이름": ["전화번호"]},
    }
    examples = {"examples": [{"name": "남궁하늘"}]}
    tool = {"type": "function", "function": {"name": "f", "parameters": schema | examples}}
    proxy.openai().chat.completions.create(model="main", messages=[user("hi")], tools=[tool])
    sent = provider.last.json["tools"][0]["function"]["parameters"]
    assert sent == {**schema, "examples": [{"name": "[이름-1]"}]}
