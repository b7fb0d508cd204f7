import json
import re
import sqlite3
import time

import pytest

from garim.gate import upkeep
from garim.gate.conversations import transcript
from garim.gate.conversations.turns import read_turns
from garim.store import conversations
from tests.provider import BREAK, HANG


def turns(office, url):
    return read_turns(office.gate.store, url.rpartition("/")[2])


def reveal(client, url, *tokens):
    return client.submit(f"{url}/reveal", {"token": list(tokens)}).json()


def tool_results(office):
    return [m["content"] for m in office.provider.last.json["messages"] if m["role"] == "tool"]


@pytest.mark.parametrize("api", ["openai", "anthropic"])
def test_the_model_the_stream_and_the_store_hold_tokens_alone(open_office, api):
    office = open_office(api=api)
    mina = office.client("mina")
    url = office.ask(mina, "01048217733 은 누구?", office.QUERY, "[이름-1] 님, 010-9150-2264")
    streamed = office.streamed
    office.ask(mina, "남궁하늘 맞지?", "네", url=url)
    assert "[이름-1] 맞지?" in office.provider.everything
    assert "[전화번호-2]" in streamed
    stored = b"".join(turn.body for turn in turns(office, url)).decode()
    for text in (office.provider.everything, streamed, stored, mina.get(f"{url}/model").text):
        assert "[전화번호-1]" in text or text is streamed
        assert not office.leaks(text)
    assert len(office.audit("model_request", "masked")) == len(office.provider.requests) == 3
    assert [turn.role for turn in turns(office, url)].count("system") == 1


def test_people_see_their_own_messages_as_typed_and_nobody_else_does(office):
    joon, typed = office.client("joon"), "01048217733, 곧 010 4821 7733\n[이름-9] 확인"
    url = office.ask(joon, typed.replace("\n", "\r\n"), office.QUERY, "네")
    joon.submit(f"{url}/share", {"viewer": ["mina", "root"]})
    assert f">{typed}</div>" in joon.get(url).text
    for reader in ("mina", "root"):
        assert "4821" not in office.client(reader).get(url).text
    assert reveal(joon, url, "[전화번호-1]") == {}


def test_opening_a_token_needs_the_right_and_is_audited_under_the_viewer(office):
    joon = office.client("joon")
    url = office.ask(joon, "고객", office.QUERY, "[이름-1] [주민번호-1] [이름-77]")
    joon.submit(f"{url}/share", {"viewer": ["mina", "root"]})
    wanted = ("[이름-1]", "[주민번호-1]", "[이름-77]", "010-0000-1111")
    assert reveal(joon, url, *wanted) == reveal(office.client("root"), url, *wanted) == {}
    assert office.audit("answer", "restored") == []
    assert reveal(office.client("mina"), url, *wanted) == {"[이름-1]": "남궁하늘"}
    [(user, counts, detail)] = office.audit("answer", "restored")
    assert (user, counts, detail["owner"]) == ("mina", {"person": 1}, "joon")


def test_sharing_gives_the_answers_and_not_what_the_tools_read(office):
    mina, sora = office.client("mina"), office.client("sora")
    url = office.ask(mina, "고객", office.QUERY, "[이름-1] 님입니다")
    mina.submit(f"{url}/share", {"viewer": "sora"})
    assert "VIP" in mina.get(f"{url}/model").text
    assert not re.search("VIP|from customer", sora.get(f"{url}/model").text)
    assert reveal(sora, url, "[이름-1]", "[전화번호-1]") == {"[이름-1]": "남궁하늘"}
    mina.submit(f"{url}/share")
    assert sora.get(url).status_code == 404 and url not in sora.get("/chat/all").text


def test_a_token_from_another_conversation_does_not_open(office):
    mina = office.client("mina")
    office.ask(mina, "고객", office.QUERY, "네")
    assert reveal(mina, office.ask(mina, "또", "[이름-1]"), "[이름-1]") == {}


def test_a_memo_that_spells_a_token_never_becomes_that_token(office):
    mina = office.client("mina")
    url = office.ask(mina, "고객", office.QUERY, "메모: [원문-1]")
    assert 'data-token="[이름-1]"' not in mina.get(url).text
    assert reveal(mina, url, "[원문-1]") == {"[원문-1]": "[이름-1]"}


def test_a_name_that_was_missed_at_first_is_hidden_in_a_shared_title_and_file_name(open_office):
    office = open_office("guess_names: false")
    mina, joon = office.client("mina"), office.client("joon")
    with sqlite3.connect(office.gate.file.with_name("crm.db")) as crm:
        crm.execute("UPDATE customer SET name = '푸른솔' WHERE id = 1")
    crm.close()
    office.script(office.QUERY, "네")
    fields = {"assistant": "default", "text": "푸른솔 어때"}
    response = mina.submit("/chat", fields, files={"file": ("푸른솔.txt", b"memo")})
    url = json.loads(response.text.splitlines()[0])["url"]
    assert turns(office, url)[0].said.count("푸른솔") == 2
    mina.submit(f"{url}/share", {"viewer": "joon"})
    for path in (url, f"{url}/model", "/chat", "/chat/all"):
        page = joon.get(path).text
        assert "[이름-1] 어때" in page and "푸른솔" not in page, path


def test_a_long_conversation_is_read_a_page_at_a_time(office, monkeypatch):
    monkeypatch.setattr(transcript, "PAGE_TURNS", 3)
    mina = office.client("mina")
    url = office.ask(mina, "첫째", office.QUERY, office.REPORT, office.MAIL, "[이름-2] 님께")
    mina.submit(re.search(r"/approvals/\w+", mina.get(url).text)[0] + "/reject")
    for text in ("둘째", "셋째"):
        office.ask(mina, text, "네", url=url)
    pages, query = {}, [""]
    while query:
        pages[query[0]] = page = mina.get(url + query[0]).text.partition("<main")[2]
        query = re.findall(r'rel="prev" href="(.*?)"', page)
    oldest_first = "".join(reversed(pages.values()))
    assert re.findall(r'class="asked">(.*?)<', oldest_first) == ["첫째", "둘째", "셋째"]
    assert re.findall(r'data-state="(\w+)"', oldest_first) == ["rejected"]
    assert ["<textarea" in page for page in pages.values()] == [True, False, False, False, False]
    [page] = [page for page in pages.values() if "님께" in page]
    opening = re.search(r'data-reveal="(.*?)"', page)[1]
    assert list(mina.submit(opening, {"token": "[이름-2]"}).json()) == ["[이름-2]"]
    assert mina.get(f"{url}?before=x").status_code == 400
    assert mina.submit(f"{url}/files/{10**30}").status_code == 404


def test_an_attached_file_reaches_the_model_masked_and_a_refused_one_stores_nothing(office):
    mina = office.client("mina")

    def attach(name, data):
        return mina.submit("/chat", {"assistant": "default"}, files={"file": (name, data)})

    assert attach("사진.png", b"\x89PNG\r\n\x1a\n" + bytes(64)).status_code == 400
    assert conversations.owned_by(office.gate.store, "mina", 9) == []
    assert "글자가 없는" in attach("빈.txt", b" \n").text
    assert "1,000,000자를 넘습니다" in attach("긴.txt", b"long text\n" * 100_001).text
    response = attach("명단_010_9150_2264.csv", "이름,등급\n남궁하늘,VIP\n".encode("cp949"))
    assert "[이름-1]" in office.provider.everything and "VIP" in office.provider.everything
    page = mina.get(json.loads(response.text.splitlines()[0])["url"]).text
    assert not office.leaks(office.provider.everything + page)
    assert "명단_[전화번호-1].csv" in page


@pytest.mark.parametrize("text", ["", " \n", "가" * 1_000_001])
def test_an_empty_or_huge_message_is_refused(office, text):
    fields = {"assistant": "default", "text": text}
    assert office.client("mina").submit("/chat", fields, files={"x": b""}).status_code == 400
    assert office.provider.requests == []


def test_a_models_call_is_kept_as_written_but_for_the_values_in_it(office):
    mail = ("send_mail", {"to": "desk@example.org", "body": "3건"})
    url = office.ask(office.client("mina"), "파일", office.REPORT, mail, "고객.csv 입니다")
    kept = [call[1:] for turn in turns(office, url) for call in turn.calls]
    assert kept == [office.REPORT, ("send_mail", {"to": "[이메일-3]", "body": "3건"})]


def test_a_refused_call_goes_back_to_the_model(office):
    bad = ("query", {"connection": "crm", "sql": "delete from customer"})
    url = office.ask(
        office.client("mina"), "지워", bad, ("query", "{"), ("없는 도구", {}), "안 됩니다"
    )
    assert [turn.state for turn in turns(office, url) if turn.role == "tool"] == ["failed"] * 3
    assert "JSON" in tool_results(office)[1]


def test_an_answer_takes_no_more_steps_than_the_policy_allows(open_office):
    office = open_office("assistants: {default: {max_steps: 2}}")
    url = office.ask(office.client("mina"), "계속", office.QUERY, office.QUERY, office.QUERY)
    assert len(office.provider.requests) == 2 and turns(office, url)[-1].state == "steps"


def test_a_broken_reply_keeps_what_was_shown_and_the_conversation_goes_on(office):
    mina = office.client("mina")
    office.provider.say(["번호는 이렇습니다. ", "010-4821-77", BREAK], calls=[office.QUERY])
    url = office.ask(mina, "번호")
    page = mina.get(url).text
    assert "이렇습니다" in page and "마치지 못했습니다" in page
    assert "010-4821" not in page + office.streamed and office.audit("query", "read") == []
    office.ask(mina, "다시", "네", url=url)
    assert turns(office, url)[-1].text == "네"


def test_an_answer_streams_one_at_a_time_and_hanging_up_stops_it(office):
    mina = office.client("mina")
    office.provider.say(["첫 문장입니다. 그리고 ", HANG, "끝"])
    data = {"csrf": mina.csrf(), "assistant": "default", "text": "질문"}
    with mina.stream("POST", "/chat", data=data) as response:
        lines = map(json.loads, response.iter_lines())
        url = next(lines)["url"]
        assert "첫 문장" in next(lines)["html"]
        assert "아직 답변을 쓰고" in mina.submit(url, {"text": "끼어들기"}).text
    assert office.provider.hung_up.wait(10)
    while (again := mina.submit(url, {"text": "이어서"})).status_code == 400:
        time.sleep(0.02)
    assert again.status_code == 200
    said = [turn.state or turn.text for turn in turns(office, url) if turn.role != "system"]
    assert said[1].startswith("첫 문장") and said[2:] == ["stopped", "이어서", "이어서"]


def test_a_finished_paragraph_is_sent_once_and_code_is_not_cut_at_a_blank_line(office):
    mina = office.client("mina")
    office.provider.say(["첫 문단.\n\n둘째 문단. ", HANG, "\n\n```\n하나.\n\n둘. ", HANG, "\n```"])
    data = {"csrf": mina.csrf(), "assistant": "default", "text": "질문"}
    with mina.stream("POST", "/chat", data=data) as response:
        drawn = []
        for event in map(json.loads, response.iter_lines()):
            drawn.append(html := event.get("html", ""))
            if re.search("둘째|하나", html) and not event.get("settled"):
                office.provider.resume()
    assert "".join(drawn).count("첫 문단") == 1
    assert "<code>하나.\n\n둘." in drawn[-1]


ASSISTANTS = """\
console: {public_sources: {connections: [faq]}}
assistants:
  open: {sources: public, instructions: Be brief.}
  talk: {sources: none}
  card: {record: {connection: crm, template: card, allow: [grade, memo]}}
  leads: {roles: [manager]}
"""


def test_a_public_assistant_neither_learns_of_nor_reaches_other_sources(open_office):
    office = open_office(ASSISTANTS)
    template = ("run_template", {"connection": "crm", "template": "card", "arguments": {"id": 1}})
    public = ("query", {"sql": "select line from answers"})
    calls = (office.QUERY, office.REPORT, template, office.MAIL, public)
    office.ask(office.client("mina"), "질문", *calls, "끝", assistant="open")
    first = office.provider.requests[0].body.decode()
    assert "faq" in first and "Be brief." in first and not re.search("crm|send_mail", first)
    *refused, allowed = tool_results(office)
    assert all("no such tool or connection" in result for result in refused)
    assert "open at nine" in allowed and "VIP" not in office.provider.everything


def test_an_assistant_with_no_tools_cannot_call_one(open_office):
    office = open_office(ASSISTANTS)
    office.ask(office.client("mina"), "질문", office.QUERY, "끝", assistant="talk")
    assert "tools" not in office.provider.last.json and office.audit("query", "read") == []


def test_a_record_assistant_is_told_the_allowed_fields_alone(open_office):
    office = open_office(ASSISTANTS)
    mina = office.client("mina")
    url = office.ask(mina, "어떤 분?", "우수 고객", assistant="card", **{"record.id": " 1 "})
    request = office.provider.last.json
    assert request["messages"][0]["content"].endswith("이 고객:\n- grade: VIP\n- memo: 오후 통화")
    assert "tools" not in request and not office.leaks(office.provider.everything)
    assert reveal(mina, url, "[전화번호-1]") == {}
    mina.submit(f"{url}/share", {"viewer": "sora"})
    assert (
        "오후 통화" in mina.get(url).text and "오후 통화" not in office.client("sora").get(url).text
    )
    missing = mina.submit("/chat", {"assistant": "card", "text": "누구", "record.id": "9"})
    assert "해당하는 고객이 없습니다" in missing.text


def test_other_stars_in_a_record_are_not_taken_for_a_starred_name(open_office):
    record = "{connection: crm, template: card, allow: [phone], person: name}"
    office = open_office(f"assistants: {{card: {{record: {record}}}}}")
    policy = office.gate.policy_text.replace("mode: token, kind: person", "mode: full")
    office.gate.file.write_text(policy.replace("token, kind: phone", "partial, keep_tail: 4"))
    office.gate.reload()
    office.ask(office.client("mina"), "어떤 분?", "네", assistant="card", **{"record.id": "1"})
    assert office.provider.last.json["messages"][0]["content"].endswith("- phone: ****7733")


def test_an_assistant_with_roles_is_closed_to_others(open_office):
    joon = open_office(ASSISTANTS).client("joon")
    assert "leads" not in joon.get("/chat").text
    assert joon.submit("/chat", {"assistant": "leads", "text": "안녕"}).status_code == 403


def test_with_no_model_the_page_says_how_to_add_one(gate, open_console):
    page = open_console(gate).client("mina").get("/chat").text
    assert "base_url" in page and "<textarea" not in page


def test_table_names_are_logged_for_an_answer_and_not_for_reading_it(office):
    mina = office.client("mina")
    describe = ("describe_table", {"connection": "crm", "table": "customer"})
    url = office.ask(mina, "grade 는?", describe, office.QUERY, "customer 의 grade 입니다")
    mina.get(url), mina.get(f"{url}/model")
    assert [detail["names"] for *_, detail in office.audit("model_reply", "named")] == [
        ["customer"]
    ]
    assert office.audit("conversation", "named") == []


def test_an_erased_value_leaves_what_was_typed_too(office):
    mina = office.client("mina")
    url = office.ask(mina, "01048217733, 010-9150-2264", "네")
    upkeep.erase_value(office.gate.session("root").caller, "010-4821-7733")
    assert office.leaks(mina.get(url).text) == ["9150-2264"]
    assert [spelling.text for spelling in turns(office, url)[0].typed] == ["010-9150-2264"]


def test_a_conversation_survives_rotation_and_ends_by_deletion_or_age(office, monkeypatch):
    mina, root = office.client("mina"), office.gate.session("root").caller
    first = office.ask(mina, "파일", office.REPORT, "네")
    second = office.ask(mina, "01048217733", "네")
    upkeep.rotate(root)
    assert "01048217733" in mina.get(second).text
    mina.submit(f"{first}/delete")
    assert turns(office, first) == [] and not list(office.gate.folder_of("mina").rglob("*.csv"))
    monkeypatch.setattr(conversations, "now", lambda: int(time.time()) + 31 * 86_400)
    assert upkeep.purge(root)["conversations"] == 1
    assert mina.get(second).status_code == 404


def test_logins_and_conversations_work_on_postgresql(open_office, postgresql_url):
    from tests.servers import new_database

    office = open_office(f"store: {new_database(postgresql_url, 'select 1')}")
    mina, root = office.client("mina"), office.gate.session("root").caller
    url = office.ask(mina, "01048217733", office.QUERY, "[이름-1]")
    mina.submit(f"{url}/share", {"viewer": "sora"})
    assert reveal(office.client("sora"), url, "[이름-1]") == {"[이름-1]": "남궁하늘"}
    link = re.search(
        r"/welcome/\S{32}", office.client("root").submit("/people/invite", {"user": "joon"}).text
    )
    secret = {"password": "quite another 42", "again": "quite another 42"}
    assert office.client().submit(link[0], secret).status_code == 303
    assert office.client().submit("/login", {"user": "joon", **secret}).status_code == 303
    upkeep.purge(root)
    assert "01048217733" in mina.get(url).text
    assert upkeep.erase_owner(root, "mina")["conversations"] == 1
