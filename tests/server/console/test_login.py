import re
import unicodedata

import pytest
from typer.testing import CliRunner

from garim.cli.app import app
from garim.gate.accounts import Accounts
from garim.server.console.login import first_link
from garim.store import accounts
from tests.conftest import PEOPLE

PASSWORD = "한글 비밀번호 works 7"


@pytest.fixture(autouse=True)
def _quick_hashes(monkeypatch):
    monkeypatch.setattr("garim.gate.accounts._SCRYPT", {"n": 16, "r": 8, "p": 1})


@pytest.fixture
def console(gate, open_console):
    Accounts(gate).set_password("mina", PASSWORD)
    return open_console(gate)


def log_in(client, user="mina", password=PASSWORD, **fields):
    return client.submit("/login", {"user": user, "password": password, **fields})


def accept(client, link, password=PASSWORD, again=None):
    return client.submit(link, {"password": password, "again": again or password})


def is_in(client):
    return client.get("/account").status_code == 200


def later(monkeypatch, seconds):
    then = accounts.now() + seconds
    monkeypatch.setattr(accounts, "now", lambda: then)


def test_the_first_start_invites_the_administrator_once(gate, open_console):
    console = open_console(gate)
    visitor = console.client()
    assert log_in(visitor, "root", "").status_code == 401
    said = first_link(gate, console.url)
    link = said.split()[-1]
    assert "root" in said and visitor.get(link).status_code == 200
    assert accept(visitor, link).status_code == 303
    assert visitor.get("/people").status_code == 200
    assert accept(console.client(), link, "another good one 9").status_code == 404
    assert first_link(gate, console.url) is None
    assert log_in(console.client(), "root").status_code == 303


@pytest.mark.parametrize(
    "password",
    ["short 1", "aaaaaaaaaaaa", "1234567890", "password123", "joonjoon1234", "ab3$x" * 60],
)
def test_a_weak_password_leaves_the_link_usable(console, password):
    link, visitor = f"/welcome/{Accounts(console.gate).invite('joon')}", console.client()
    assert accept(visitor, link, password).status_code == 400
    assert accept(visitor, link, again="a slip of the hand").status_code == 400
    assert accept(visitor, link).status_code == 303


def test_a_link_expires_and_a_newer_one_replaces_it(console, monkeypatch):
    first, second = (f"/welcome/{Accounts(console.gate).invite('joon')}" for _ in range(2))
    visitor = console.client()
    assert [visitor.get(link).status_code for link in (first, second)] == [404, 200]
    later(monkeypatch, 25 * 3600)
    assert accept(visitor, second).status_code == 404


def test_logging_in_replaces_the_cookie_and_logging_out_ends_it(console):
    client, copy = console.client(), console.client()
    client.get("/login")
    before = dict(client.cookies)
    response = log_in(client, " mina ", unicodedata.normalize("NFD", PASSWORD), next="/account")
    assert response.headers["location"] == "/account"
    assert re.search("HttpOnly.*SameSite=lax", response.headers["set-cookie"])
    assert dict(client.cookies) != before
    copy.cookies.update(client.cookies)
    assert is_in(copy)
    client.submit("/logout")
    assert not is_in(copy)


@pytest.mark.parametrize("to", ["//example.org", "/\\example.org", "https://example.org", "/\t/a"])
def test_a_login_never_leads_to_another_site(console, to):
    assert log_in(console.client(), next=to).headers["location"] == "/"


def test_wrong_passwords_are_throttled_and_the_pause_ends(console, monkeypatch):
    client = console.client()
    assert [log_in(console.client()).status_code for _ in range(6)] == [303] * 6
    assert [log_in(client, password="no").status_code for _ in range(6)] == [401] * 5 + [429]
    assert log_in(client).status_code == 429
    later(monkeypatch, 16 * 60)
    assert log_in(client).status_code == 303


def test_the_store_holds_no_password_cookie_or_mistyped_name(console, tmp_path):
    client = console.client()
    assert log_in(client, "typed-in-the-wrong-box").status_code == 401
    log_in(client)
    stored = b"".join(file.read_bytes() for file in (tmp_path / ".garim").glob("store.db*"))
    assert b"(unknown)" in stored
    for secret in (PASSWORD, "typed-in-the-wrong-box", *client.cookies.values()):
        assert secret.encode() not in stored


def test_a_login_ends_when_idle_and_when_old(console, monkeypatch):
    idle, active = console.client(), console.client()
    log_in(idle), log_in(active)
    for _ in range(14):
        later(monkeypatch, 50 * 60)
        assert is_in(active)
    assert not is_in(idle)
    later(monkeypatch, 50 * 60)
    assert not is_in(active)


def test_a_change_of_policy_reaches_logins_that_exist(console):
    mina, root = console.client("mina"), console.client("root")
    console.gate.file.write_text(re.sub(r"  mina.*\n", "", PEOPLE).replace("[admin]", "[staff]"))
    console.gate.reload()
    assert not is_in(mina) and root.get("/people").status_code == 403


def test_changing_the_password_needs_the_old_one_and_ends_other_logins(console):
    here, there = console.client("mina"), console.client("mina")
    new = {"password": "quite another 42", "again": "quite another 42"}
    assert here.submit("/account/password", {"current": "no", **new}).status_code == 401
    assert here.submit("/account/password", {"current": PASSWORD, **new}).status_code == 303
    assert is_in(here) and not is_in(there)
    assert log_in(there).status_code == 401


def test_an_administrator_cannot_take_over_an_account_to_see_its_values(console):
    root, visitor = console.client("root"), console.client()
    assert root.submit("/people/invite", {"user": "sora"}).status_code == 403
    link = re.search(r"/welcome/[\w-]{30,}", root.submit("/people/invite", {"user": "joon"}).text)
    assert accept(visitor, link[0]).status_code == 303
    assert root.submit("/people/invite", {"user": "joon"}).status_code == 403
    root.submit("/people/logout", {"user": "joon"})
    assert not is_in(visitor)


def test_a_key_is_shown_once_and_revoked_by_its_owner_or_an_administrator(console):
    mina, api = console.client("mina"), console.client()
    made = [re.search(r"garim_(\w{12})_\w{48}", mina.submit("/account/keys").text) for _ in "ab"]

    def working():
        return [api.get("/v1/models", headers={"x-api-key": key[0]}).is_success for key in made]

    listed = mina.get("/account").text
    assert all(key[1] in listed and key[0] not in listed for key in made)
    console.client("joon").submit("/account/keys/revoke", {"id": made[0][1]})
    assert working() == [True, True]
    mina.submit("/account/keys/revoke", {"id": made[0][1]})
    assert working() == [False, True]
    console.client("root").submit("/people/keys/revoke", {"id": made[1][1]})
    assert working() == [False, False]


def test_the_command_line_makes_a_link_for_anyone(console):
    words = ["user", "invite", "mina", "--config", str(console.gate.file), "--url", console.url]
    old = console.client("mina")
    link = CliRunner().invoke(app, words).stdout.strip()
    assert accept(console.client(), link, "quite another 42").status_code == 303
    assert not is_in(old)


def test_cookies_are_secure_where_the_console_is_served_over_https(open_gate, open_console):
    console = open_console(open_gate("console: {url: 'https://garim.example.org'}"))
    assert re.match("__Host-.*Secure", console.client().get("/login").headers["set-cookie"])


def test_the_reader_chooses_the_language(console):
    client = console.client()
    assert '<html lang="ko">' in client.get("/login").text
    client.submit("/language", {"language": "en"})
    assert "<h1>Log in</h1>" in client.get("/login").text
