"""The console in Chromium. `received()` is every byte that the server sent to that browser."""

import logging
from pathlib import Path

import openpyxl
import pytest
from playwright.sync_api import expect

from garim.gate.accounts import Accounts
from garim.gate.caller import Caller
from garim.gate.tools import Approvals
from tests.insurer import leaked
from tests.provider import HANG

ANSWER = """\
| 고객 | 전화 |
|--|--:|
| [이름-1] | [전화번호-1] |
| [이름-2] | [전화번호-2] |

<script>alert(1)</script> <img src=x onerror=alert(1)> ![a](http://127.0.0.1:9/[이름-1])
"""


def ask(page, text):
    asked = page.locator(".asked").count()
    page.fill("textarea", text)
    page.keyboard.press("Enter")
    page.locator(".asked").nth(asked).wait_for()
    page.wait_for_selector("#turns[aria-busy=false]")


def download(page):
    with page.expect_download() as started:
        page.get_by_role("button", name="내려받기").click()
    return started.value.suggested_filename, Path(started.value.path()).read_text("utf-8-sig")


def test_ask_reveal_share_download_and_approve(office):
    mina = office.page()
    mina.goto(f"/welcome/{Accounts(office.gate).invite('mina')}")
    for name in ("password", "again"):
        mina.fill(f"[name={name}]", "quite another 42")
    mina.keyboard.press("Enter")
    office.script(office.QUERY, office.REPORT, ANSWER)
    ask(mina, "고객 명단")
    assert "[전화번호-1]" in mina.received() and not office.leaks(mina.received())

    mina.locator("td [data-token='[이름-1]']").click()
    mina.wait_for_selector("td .open:has-text('남궁하늘')")
    assert office.leaks(mina.received()) == ["남궁하늘"]
    assert [row[:2] for row in office.audit("answer", "restored")] == [("mina", {"person": 1})]

    mina.click("#open-all")
    mina.wait_for_selector("td .open:has-text('<img src=x onerror=alert(1)>')")
    assert "<script>alert(1)</script>" in mina.inner_text(".answer")
    assert mina.locator("main img, main script, .answer a").count() == 0

    name, text = download(mina)
    assert name == "고객.csv" and "남궁하늘" in text and "[주민번호-1]" in text

    office.script(office.MAIL, "승인을 기다립니다")
    ask(mina, "010-4821-7733 고객에게 메일")
    mina.get_by_role("link", name="공유").click()
    mina.check("[value=joon]")
    mina.get_by_role("button", name="저장").click()
    mina.wait_for_selector(".note.good")

    joon = office.page("joon")
    joon.goto("/")
    joon.get_by_role("link", name="고객 명단").click()
    joon.locator("td .no_right").first.click()
    assert joon.locator("[data-token], textarea").count() == 0
    assert "[이름-1]" in download(joon)[1]
    joon.get_by_role("link", name="모델이 본 내용").click()
    joon.wait_for_selector(".seen")
    assert "[전화번호-1]" in joon.received() and not office.leaks(joon.received())

    mina.get_by_role("link", name="내용 확인").click()
    mina.wait_for_selector("mark:has-text('<img src=x onerror=alert(1)>')")
    assert "010-4821-7733" in mina.inner_text(".attachment")
    assert mina.locator("main img").count() == 0 and office.mails == []
    mina.get_by_role("button", name="승인하고 보내기").click()
    mina.wait_for_selector("[data-state=sent]")
    assert [mail["to"] for mail in office.mails] == ["sky.namgung@example.org"]
    assert "1234568" not in mina.received() and not office.leaks(office.provider.everything)


def test_a_refused_message_stays_in_the_box_and_an_answer_can_be_stopped(office):
    page = office.page("mina")
    page.goto("/")
    picture = {"name": "a.png", "mimeType": "image/png", "buffer": b"\x89PNG\r\n\x1a\n" + bytes(9)}
    page.set_input_files("[name=file]", picture)
    page.fill("textarea", "긴 질문")
    page.click("#send")
    page.wait_for_selector("#problem:visible")
    assert page.input_value("textarea") == "긴 질문"
    page.click("#chosen button")
    office.provider.say(["여기까지 썼습니다. 그리고 ", HANG, "끝"])
    page.click("#send")
    page.wait_for_selector(".answer:has-text('여기까지')")
    page.fill("textarea", "다음 질문")
    page.click("#stop")
    page.wait_for_selector(".note:has-text('중지했습니다')")
    assert "여기까지" in page.inner_text(".answer") and page.input_value("textarea") == "다음 질문"


@pytest.mark.parametrize("language", ["ko", "en"])
def test_no_page_is_wider_than_a_phone(office, language):
    mina = office.client("mina")
    url = office.ask(mina, "가" * 200, office.QUERY, office.REPORT, office.MAIL, ANSWER)
    [approval] = office.gate.session("mina").tools.approvals.list()
    paths = {
        "mina": ["/chat", "/chat/all", url, f"{url}/model", f"/approvals/{approval.id}"],
        "root": ["/approvals", "/account", "/people", "/chat/none"],
        None: ["/login"],
    }
    for user, theirs in paths.items():
        page = office.page(user, language, width=360)
        for path in theirs:
            page.goto(path)
            assert page.evaluate("document.documentElement.scrollWidth") <= 360, path


def test_an_edited_rule_takes_effect(console, gate):
    def phone():
        return gate.session("mina").query("crm", "select phone from customer").rows[0][0]

    assert phone() == "[전화번호-1]"
    page = console.page("root", language="en")
    page.goto("/rules")
    page.get_by_role("heading", name="crm").click()
    page.get_by_role("link", name="customer.phone").click()
    page.locator("[name=mode]").select_option("partial")
    page.get_by_label("Keep at the end").fill("4")
    expect(page.locator("#preview .touched")).to_contain_text("****0101")
    assert phone() == "[전화번호-1]"
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("status")).to_contain_text("in force")
    assert phone() == "****6789"
    assert "kind: phone, keep_tail: 4}  # mobile numbers" in gate.file.read_text()
    assert not leaked(page.received())


def test_the_audit_is_filtered_by_customer_and_exported(console, gate, caplog, tmp_path):
    caplog.set_level(logging.DEBUG)
    mina = gate.session("mina")
    mina.query("crm", "select name, phone from customer")
    mina.release("[전화번호-1]")
    mina.release("[전화번호-2]")
    page = console.page("root", language="en")
    addresses = []
    page.on("request", lambda request: addresses.append(request.url))
    page.goto("/audit")
    expect(page.locator(".log details")).to_have_count(3)
    expect(page.locator(".legend")).to_contain_text("Phone 3")
    page.get_by_label("Customer").last.fill("010 2345 6789")
    page.locator("[name=action]").select_option(label="Restored")
    page.get_by_role("button", name="Filter").click()
    expect(page.locator(".log details")).to_have_count(1)
    page.locator(".log summary").click()
    expect(page.locator(".log .facts")).to_contain_text("Phone: 1")
    with page.expect_download() as download:
        page.get_by_role("button", name="Export to Excel").click()
    download.value.save_as(tmp_path / "audit.xlsx")
    _, *rows = openpyxl.load_workbook(tmp_path / "audit.xlsx").active.values
    assert [(row[0], *row[2:5]) for row in rows] == [(2, "Answer", "Restored", "mina")]
    seen = f"{page.received()} {addresses} {caplog.text} {rows}"
    assert not leaked(seen)
    assert not any(spelling in seen for spelling in ("010 2345", "010+2345", "010%202345"))


def test_a_run_started_in_the_browser_resumes_after_its_approval(console, gate):
    sent = []
    gate.tool(lambda to: sent.append(to), name="send")
    page = console.page("mina", language="en", width=390)
    page.goto("/playbooks")
    page.get_by_role("button", name="Run now").click()
    expect(page.locator("h1")).to_have_text("<i>인사</i> Awaiting approval", timeout=20_000)
    expect(page.locator(".cells")).to_contain_text("<b>일반</b>")
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    approvals = Approvals(Caller(gate, "mina", None))
    approvals.approve(approvals.list()[0].id)
    expect(page.locator("h1")).to_contain_text("Done", timeout=20_000)
    assert sent == ["sky.kim@example.com, doyun@example.com, seojun@example.com."]
    assert not leaked(page.received())
    with page.expect_download() as download:
        page.locator("button[value=file]").click()
    assert "김하늘" in download.value.path().read_text("utf-8-sig")
