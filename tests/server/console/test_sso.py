import time

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import rsa

from garim.errors import PolicyError
from garim.gate.people import find_person
from tests.oidc import CLIENT, SECRET, new_key, providing

OIDC = """\
console:
  oidc:
    issuer: {issuer}
    client_id: garim
    client_secret_env: OIDC_SECRET
    audience: garim-api
    roles: {{leads: manager, desk: [staff]}}
    attributes: {{branch: org.branch}}
"""


@pytest.fixture
def idp(monkeypatch):
    monkeypatch.setenv("OIDC_SECRET", SECRET)
    with providing() as provider:
        yield provider


@pytest.fixture
def office(open_office, idp):
    return open_office(OIDC.format(issuer=idp.issuer))


def callback(client, back="/account"):
    """Go to the provider, and return the address that it sends the browser back to."""
    at_provider = client.get("/login/oidc", params={"next": back}).headers["location"]
    return client.get(at_provider).headers["location"]


def rewrite(gate, old, new):
    gate.file.write_text(gate.file.read_text().replace(old, new))
    gate.reload()
    assert gate.policy_problem is None


def test_claims_become_roles_and_attributes(office):
    client = office.client()
    assert client.get(callback(client)).headers["location"] == "/account"
    assert "Dana" in client.get("/account").text
    dana = find_person(office.gate, "sso:u-17")
    assert (dana.roles, dana.attributes) == (("manager",), {"branch": "마포"})
    url = office.ask(client, "고객", office.QUERY, "[이름-1]")
    assert client.submit(f"{url}/reveal", {"token": "[이름-1]"}).json() == {"[이름-1]": "남궁하늘"}
    client.submit(f"{url}/share", {"viewer": "joon"})
    assert "Dana" in office.client("joon").get(url).text
    rewrite(office.gate, "leads: manager", "leads: staff")
    assert client.submit(f"{url}/reveal", {"token": "[이름-1]"}).json() == {}


def test_a_claim_cannot_name_a_local_user(office, idp):
    url = office.ask(office.client("mina"), "안녕", "네")
    idp.user["sub"], client = "mina", office.client()
    assert client.get(callback(client)).status_code == 303
    assert client.get(url).status_code == 404


@pytest.mark.parametrize(
    "claims",
    [{"nonce": "old"}, {"aud": "other"}, {"iss": "https://other"}, {"exp": 1}, {"sub": "other"}],
)
def test_an_id_token_that_is_not_for_this_login_is_refused(office, idp, claims):
    idp.id_token, client = claims, office.client()
    assert client.get(callback(client)).status_code == 403
    assert client.get("/account").status_code == 303


def test_whoever_gets_no_role_cannot_log_in(office, idp):
    idp.user["groups"], client = ["visitors", "manager"], office.client()
    response = client.get(callback(client))
    assert response.status_code == 403 and "역할이 없습니다" in response.text


def test_a_callback_works_only_in_the_browser_that_began_it(office):
    mine, theirs = office.client(), office.client()
    address = callback(mine)
    assert theirs.get(address).status_code == 403
    callback(theirs)
    assert theirs.get(address).status_code == 403
    assert mine.get(address).status_code == 303
    assert mine.get(address).status_code == 403


def test_passwords_can_be_switched_off(office):
    mina = office.client("mina")
    rewrite(office.gate, "console:\n", "console:\n  passwords: false\n")
    assert mina.get("/account").status_code == 303
    assert 'type="password"' not in mina.get("/login").text


def bearer(office, token):
    return office.client().get("/v1/models", headers={"authorization": f"Bearer {token}"})


def test_a_bearer_token_serves_the_proxy_and_mcp_with_its_own_rights(office, idp):
    def post(path, body, **claims):
        token = idp.sign({**idp.user, "aud": ["garim-api", "x"], **claims})
        headers = {
            "authorization": f"Bearer {token}",
            "accept": "application/json, text/event-stream",
        }
        return office.client().post(path, json=body, headers=headers)

    chat = {"model": "main", "messages": [{"role": "user", "content": "010-4821-7733"}]}
    assert "010-4821-7733" in post("/v1/chat/completions", chat).text
    assert "[전화번호-1]" in post("/v1/chat/completions", chat, groups="desk").text
    assert not office.leaks(office.provider.everything)
    assert {user for user, *_ in office.audit("model_request", "masked")} == {"sso:u-17"}
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
    hello["clientInfo"] = {"name": "test", "version": "1"}
    start = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}
    assert "serverInfo" in post("/mcp", start).text
    assert post("/mcp", start, aud="x").status_code == 401


def test_only_a_live_token_that_the_provider_signed_for_us_is_taken(office, idp):
    good = {**idp.user, "aud": "garim-api"}
    whole = {**good, "iss": idp.issuer, "exp": time.time() + 99}
    bad = [
        idp.sign({**good, "aud": CLIENT}),
        idp.sign({**good, "exp": time.time() - 120}),
        idp.sign({**good, "exp": None}),
        idp.sign({**good, "nbf": time.time() + 600}),
        idp.sign({**good, "iss": "https://other"}),
        idp.sign({**good, "groups": []}),
        idp.sign(good, rsa.generate_private_key(65537, 2048)),
        idp.sign(good, new_key()),
        jwt.encode(whole, None, "none", {"kid": "first"}),
        jwt.encode(whole, jwt.Key.load("a shared secret" * 3, "HS256"), "HS256", {"kid": "first"}),
        *("..", "a.b.c", "e30.e30.", "W10.W10.AA", "eyJhbGciOltdfQ.e30.AA"),
    ]
    assert [bearer(office, token).status_code for token in bad] == [401] * len(bad)
    assert bearer(office, idp.sign(good)).status_code == 200
    assert idp.paths.count("/keys") == 1
    rewrite(office.gate, "    audience: garim-api\n", "")
    assert bearer(office, idp.sign(good)).status_code == 401


def test_a_new_signing_key_is_fetched(office, idp, monkeypatch):
    monkeypatch.setattr("garim.server.oidc._RETRY_SECONDS", 0)
    claims = {**idp.user, "aud": "garim-api"}
    assert bearer(office, idp.sign(claims)).status_code == 200
    idp.keys = {"second": new_key()}
    assert bearer(office, idp.sign(claims)).status_code == 200


def test_a_provider_that_is_down_is_a_plain_refusal(office, idp):
    idp.shutdown(), idp.server_close()
    response = office.client().get("/login/oidc")
    assert response.status_code == 403 and "응답하지 않았습니다" in response.text


@pytest.mark.parametrize(
    ("policy", "says"),
    [
        (OIDC.format(issuer="http://sso.example.org"), "https://"),
        (OIDC.format(issuer="https://sso.example.org").replace("manager", "manger"), "manager"),
        ("console: {passwords: false}", "nobody could log in"),
        ("console: {url: 'https://example.org/garim'}", "no path"),
    ],
)
def test_settings_that_cannot_work_are_refused(open_gate, policy, says):
    with pytest.raises(PolicyError, match=says):
        open_gate(policy)
