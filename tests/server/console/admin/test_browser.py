import logging

import openpyxl
from playwright.sync_api import expect

from garim.gate.caller import Caller
from garim.gate.tools import Approvals
from tests.insurer import leaked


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
