import re

import pytest

from garim.errors import ApprovalRequired


def hold(office, user="mina", mail=None):
    client = office.client(user)
    url = office.ask(client, "메일", office.QUERY, office.REPORT, mail or office.MAIL, "기다립니다")
    return client, url, re.search(r"/approvals/\w+", client.get(url).text)[0]


def test_what_was_shown_is_sent_once_and_the_model_hears_of_it_in_tokens(office):
    mina, url, approval = hold(office)
    page = mina.get(approval).text
    assert "<mark>sky.namgung@example.org</mark>" in page and "010-4821-7733" in page
    shown = mina.submit(f"{approval}/files/0").content.decode("utf-8-sig")
    assert office.mails == []
    assert [mina.submit(f"{approval}/approve").status_code for _ in "ab"] == [303, 400]
    mina.submit(f"{url}/send")
    office.ask(mina, "보냈어?", "네", url=url)
    body = "남궁하늘 님, <img src=x onerror=alert(1)> 님"
    assert office.mails == [{"to": "sky.namgung@example.org", "body": body, "attachment": shown}]
    assert office.provider.last.body.decode().count("delivered to [이메일-1]") == 1
    assert not office.leaks(office.provider.everything + mina.get(approval).text)
    assert 'data-state="sent"' in mina.get(url).text


def test_a_rejection_sends_nothing_and_its_reason_reaches_the_model_masked(office):
    mina, url, approval = hold(office)
    mina.submit(f"{approval}/reject", {"reason": "010-4821-7733 으로 전화할 것"})
    office.ask(mina, "왜?", "네", url=url)
    assert "[전화번호-1] 으로 전화할 것" in office.provider.last.body.decode()
    assert office.mails == [] and approval in mina.get("/approvals?past").text


def test_who_may_not_see_the_values_may_neither_read_nor_approve(open_office):
    office = open_office("tools: {send_mail: {approvers: [staff, admin]}}")
    *_, approval = hold(office)
    for client in (office.client("joon"), office.client("root")):
        page = client.get(approval).text
        assert "열람 권한이 없어" in page and "/approve" not in page.replace("/approvals", "")
        answers = [client.submit(f"{approval}/{verb}") for verb in ("approve", "files/0")]
        assert [answer.status_code for answer in answers] == [403, 403]
        assert not office.leaks(page + client.get("/approvals").text)
    assert office.mails == []


def test_a_call_approved_elsewhere_is_sent_from_the_conversation(office):
    mina, url, approval = hold(office)
    office.gate.session("mina").tools.approvals.approve(approval.rpartition("/")[2])
    assert f"{url}/send" in mina.get(url).text and office.mails == []
    mina.submit(f"{url}/send")
    assert len(office.mails) == 1


def test_sending_says_why_an_approved_call_cannot_go_yet(office):
    mina, url, approval = hold(office)
    office.gate.session("mina").tools.approvals.approve(approval.rpartition("/")[2])
    tool = office.gate.toolbox.functions.pop("send_mail")
    refusal = mina.submit(f"{url}/send")
    assert refusal.is_client_error and "tool" in refusal.text and office.mails == []
    office.gate.toolbox.functions["send_mail"] = tool
    assert mina.submit(f"{url}/send").is_redirect and len(office.mails) == 1


def test_an_agents_call_is_approved_here_and_sent_when_the_agent_goes_on(office):
    tools = office.gate.session("mina", "agent").tools
    with pytest.raises(ApprovalRequired) as held:
        tools.call("send_mail", {"to": "desk", "body": "pay\u202e001\u200b"})
    mina, approval = office.client("mina"), f"/approvals/{held.value.id}"
    assert re.findall(r"U\+\w+", mina.get(approval).text) == ["U+202E", "U+200B"]
    mina.submit(f"{approval}/approve")
    assert office.mails == []
    tools.resume(held.value.id)
    assert len(office.mails) == 1


def test_every_waiting_call_can_be_reached(office, monkeypatch):
    monkeypatch.setattr("garim.server.console.approvals._PAGE_CALLS", 2)
    for number in range(5):
        with pytest.raises(ApprovalRequired):
            office.gate.session("mina").tools.call("send_mail", {"to": "a", "body": str(number)})
    mina, listed, older = office.client("mina"), [], ["/approvals"]
    while older:
        page = mina.get(older[0]).text
        listed += re.findall(r'href="/approvals/(\w+)"', page)
        older = re.findall(r'rel="next" href="(.*?)"', page)
    assert listed == [held.id for held in office.gate.session("mina").tools.approvals.list()]


def test_deleting_a_conversation_withdraws_its_held_call(office):
    mina, url, approval = hold(office)
    mina.submit(f"{url}/delete")
    assert approval not in mina.get("/approvals").text
    assert mina.submit(f"{approval}/approve").status_code == 400 and office.mails == []
