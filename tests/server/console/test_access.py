"""Who may call each route of the whole server. A route that is not listed here fails."""

import re

import pytest
from starlette.routing import Route

from garim.server.app import create_app
from tests.serving import key_for

ROUTES = {
    "GET /healthz": "anyone",
    "GET /metrics": "anyone",
    "GET /static/{name}": "anyone",
    "GET /login": "anyone",
    "POST /login": "anyone",
    "GET /login/oidc": "anyone",
    "GET /login/oidc/callback": "anyone",
    "GET /welcome/{secret}": "anyone",
    "POST /welcome/{secret}": "anyone",
    "POST /language": "anyone",
    "POST /logout": "user",
    "GET /": "user",
    "GET /account": "user",
    "POST /account/password": "user",
    "POST /account/keys": "user",
    "POST /account/keys/revoke": "user",
    "GET /people": "admin",
    "POST /people/invite": "admin",
    "POST /people/logout": "admin",
    "POST /people/keys/revoke": "admin",
    "GET /chat": "user",
    "POST /chat": "user",
    "GET /chat/all": "user",
    "GET /chat/{id}": "reader",
    "GET /chat/{id}/model": "reader",
    "POST /chat/{id}/reveal": "reader",
    "POST /chat/{id}/files/{number:int}": "reader",
    "POST /chat/{id}": "owner",
    "POST /chat/{id}/send": "owner",
    "GET /chat/{id}/share": "owner",
    "POST /chat/{id}/share": "owner",
    "POST /chat/{id}/delete": "owner",
    "GET /approvals": "user",
    "GET /approvals/{id}": "approver",
    "POST /approvals/{id}/files/{number:int}": "approver",
    "POST /approvals/{id}/approve": "approver",
    "POST /approvals/{id}/reject": "approver",
    "POST /v1/chat/completions": "key",
    "POST /v1/responses": "key",
    "POST /v1/responses/input_tokens": "key",
    "GET /v1/responses/{id}": "key",
    "DELETE /v1/responses/{id}": "key",
    "POST /v1/responses/{id}/cancel": "key",
    "POST /v1/conversations": "key",
    "GET /v1/conversations/{id}": "key",
    "DELETE /v1/conversations/{id}": "key",
    "POST /v1/messages": "key",
    "POST /v1/messages/count_tokens": "key",
    "POST /v1/embeddings": "key",
    "GET /v1/models": "key",
    "GET /v1/models/{id:path}": "key",
    "* /v1/{rest:path}": "key",
    "* /mcp": "key",
    "* /mcp/": "key",
    "GET /rules": "admin",
    "GET /rules/check": "admin",
    "GET /rules/columns": "admin",
    "POST /rules/columns": "admin",
    "POST /rules/columns/preview": "admin",
    "GET /rules/patterns": "admin",
    "POST /rules/patterns": "admin",
    "POST /rules/patterns/preview": "admin",
    "GET /rules/tools": "admin",
    "POST /rules/tools": "admin",
    "GET /audit": "admin",
    "GET /audit/rows/{seq:int}": "admin",
    "POST /audit/filter": "admin",
    "POST /audit/export": "admin",
    "POST /audit/verify": "admin",
    "GET /playbooks": "user",
    "POST /playbooks/start": "user",
    "GET /playbooks/runs/{id}": "user",
    "POST /playbooks/runs/{id}/download": "user",
    "GET /notifications": "user",
    "POST /notifications/read": "user",
}
LOGGED_IN = ("user", "admin", "reader", "owner", "approver")


def of(*whos):
    """Yield each such route with a method; one that takes any is tried with three."""
    for route, who in ROUTES.items():
        methods, path = route.split()
        for method in ("GET", "POST", "DELETE") if methods == "*" else (methods,):
            if who in whos:
                yield method, path


def call(client, method, path, id="1", number=0, data=None, **options):
    url = re.sub(r"\{[^}]*\}", "1", path.replace("{id}", id).replace("{number:int}", str(number)))
    if method == "POST" and "headers" not in options:
        return client.submit(url, data)
    return client.request(method, url, data=data, **options)


def turned_away(response):
    if response.request.method == "GET":
        return response.status_code == 303 and response.headers["location"].startswith("/login")
    return response.status_code == 401


def test_every_route_of_the_server_is_listed(gate):
    routes = create_app(gate).routes
    assert all(type(route) is Route for route in routes), "a mount would hide its routes"
    served = {f"{m} {r.path}" for r in routes for m in (r.methods or {"*"}) - {"HEAD"}}
    assert served == set(ROUTES)
    assert set(ROUTES.values()) == {"anyone", "key", *LOGGED_IN}


def test_open_routes_ask_for_no_login(office):
    visitor = office.client()
    for method, path in of("anyone"):
        response = call(visitor, method, path)
        wrong_password = path == "/login" and method == "POST"
        assert response.status_code < 500 and (wrong_password or not turned_away(response)), path


def test_neither_a_stranger_nor_an_api_key_gets_into_the_console(office):
    visitor = office.client()
    key = {"authorization": f"Bearer {key_for(office.gate, 'root')}"}
    for method, path in of(*LOGGED_IN):
        assert turned_away(call(visitor, method, path)), path
        assert turned_away(call(visitor, method, path, headers=key)), path


def test_the_apis_take_a_key_and_never_a_console_login(office):
    key = {"authorization": f"Bearer {key_for(office.gate, 'mina')}"}
    visitor, mina = office.client(), office.client("mina")
    for method, path in of("key"):
        assert call(visitor, method, path, headers={}).status_code == 401, path
        assert call(mina, method, path, headers={}).status_code == 401, path
        assert call(visitor, method, path, headers=key).status_code not in (401, 500), path


def test_administration_is_for_administrators_whatever_others_may_reveal(office):
    for method, path in of("admin"):
        refused = call(office.client("sora"), method, path)
        assert refused.status_code == 403 and "관리자만" in refused.text, path
        allowed = call(office.client("root"), method, path)
        assert allowed.status_code < 500 and not turned_away(allowed), path
        assert "관리자만" not in allowed.text, path


def test_every_user_reaches_the_pages_for_users(office):
    for method, path in of("user"):
        response = call(office.client("joon"), method, path)
        assert response.status_code < 500 and "관리자만" not in response.text, path
        assert not turned_away(response) or path == "/account/password", path


def test_no_post_works_without_the_token_or_from_another_site(office):
    root, other = office.client("root"), office.client("root")
    forgeries = [
        {"headers": {}},
        {"headers": {}, "data": {"csrf": other.csrf()}},
        {"headers": {"sec-fetch-site": "same-site"}, "data": {"csrf": root.csrf()}},
    ]
    for method, path in of("anyone", *LOGGED_IN):
        for forgery in forgeries if method == "POST" else ():
            response = call(root, method, path, **forgery)
            assert response.status_code == 403 and "양식이 만료" in response.text, path


def test_every_console_answer_carries_the_content_policy(office):
    root = office.client("root")
    for method, path in of(*LOGGED_IN):
        if method == "GET":
            headers = call(root, method, path).headers
            assert headers["content-security-policy"].startswith("default-src 'none'"), path
            assert "unsafe" not in headers["content-security-policy"]
            assert headers["cache-control"] == "no-store"


@pytest.fixture
def held(open_office):
    """Mina's conversation with a file and a held mail, shared with Joon."""
    office = open_office("tools: {send_mail: {approvers: officer}}")
    mina = office.client("mina")
    url = office.ask(mina, "메일", office.QUERY, office.REPORT, office.MAIL, "준비했습니다")
    mina.submit(f"{url}/share", {"viewer": "joon"})
    page = mina.get(url).text
    number = re.search(r"/files/(\d+)", page)[1]
    return office, url.rpartition("/")[2], number, re.search(r"/approvals/(\w+)", page)[1]


def test_a_conversation_and_its_files_are_for_its_owner_and_whom_they_name(held):
    office, id, number, _ = held
    data = {"text": "또", "token": "[이름-1]", "viewer": "joon"}

    def status(user, method, path):
        response = call(office.client(user), method, path, id, number, data)
        assert user == "mina" or not office.leaks(response.text)
        return response.status_code

    for method, path in of("reader", "owner"):
        assert [status(user, method, path) for user in ("sora", "root")] == [404, 404], path
    assert {status("joon", *route) for route in of("reader")} == {200}
    assert {status("joon", *route) for route in of("owner")} == {403}
    assert {status("mina", *route) for route in of("reader", "owner")} == {200, 303}


def test_an_approval_is_for_its_requester_and_its_approvers(held):
    office, *_, id = held
    for method, path in of("approver"):
        for user in ("joon", "root"):
            response = call(office.client(user), method, path, id)
            assert response.status_code == 404 and not office.leaks(response.text), path
    assert id not in office.client("root").get("/approvals").text
    assert office.client("mina").submit(f"/approvals/{id}/approve").status_code == 403
    assert office.mails == []
    statuses = [call(office.client("sora"), *route, id).status_code for route in of("approver")]
    assert statuses == [200, 200, 303, 400]
    assert len(office.mails) == 1
