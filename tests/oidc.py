"""An OpenID Connect provider on loopback. It logs in whoever `user` describes, without asking."""

import base64
import hashlib
import json
import secrets
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import jwt
from cryptography.hazmat.primitives.asymmetric import ec, rsa

CLIENT, SECRET = "garim", "s3cret"


def new_key():
    return ec.generate_private_key(ec.SECP256R1())


class Provider(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Endpoints)
        self.issuer = f"http://127.0.0.1:{self.server_port}"
        self.user = {"sub": "u-17", "name": "Dana", "groups": ["leads"], "org": {"branch": "마포"}}
        self.id_token = {}
        """Claims that replace the ID token's own."""
        self.keys = {"first": rsa.generate_private_key(65537, 2048)}
        self.codes = {}
        self.paths = []

    def sign(self, claims, key=None):
        kid = list(self.keys)[-1]
        key = key or self.keys[kid]
        standard = {"iss": self.issuer, "iat": int(time.time()), "exp": int(time.time()) + 300}
        claims = {k: v for k, v in {**standard, **claims}.items() if v is not None}
        return jwt.encode(claims, jwt.Key.load(key, _algorithm(key)), _algorithm(key), {"kid": kid})


def _algorithm(key):
    return "RS256" if isinstance(key, rsa.RSAPrivateKey) else "ES256"


class _Endpoints(BaseHTTPRequestHandler):
    def do_GET(self):
        provider, url = self.server, urlsplit(self.path)
        provider.paths.append(url.path)
        if url.path == "/authorize":
            asked = provider.codes[code := secrets.token_hex()] = dict(parse_qsl(url.query))
            back = urlencode({"code": code, "state": asked["state"]})
            self._answer({}, 302, location=f"{asked['redirect_uri']}?{back}")
        elif url.path == "/keys":
            keys = [
                jwt.get_algorithm_by_name(_algorithm(key)).to_jwk(key.public_key(), as_dict=True)
                | {"kid": kid}
                for kid, key in provider.keys.items()
            ]
            self._answer({"keys": keys})
        elif url.path == "/userinfo":
            self._answer(provider.user, 200 if self.headers["authorization"] == "Bearer a" else 401)
        else:
            paths = {"authorization_endpoint": "authorize", "token_endpoint": "token"}
            paths |= {"jwks_uri": "keys", "userinfo_endpoint": "userinfo"}
            addresses = {name: f"{provider.issuer}/{path}" for name, path in paths.items()}
            self._answer({"issuer": provider.issuer, **addresses})

    def do_POST(self):
        provider = self.server
        form = dict(parse_qsl(self.rfile.read(int(self.headers["content-length"])).decode()))
        asked = provider.codes.pop(form["code"], {})
        challenge = base64.urlsafe_b64encode(
            hashlib.sha256(form["code_verifier"].encode()).digest()
        )
        basic = "Basic " + base64.b64encode(f"{CLIENT}:{SECRET}".encode()).decode()
        given = (
            challenge.decode().rstrip("="),
            form["redirect_uri"],
            self.headers["authorization"],
        )
        if given != (asked.get("code_challenge"), asked.get("redirect_uri"), basic):
            return self._answer({"error": "invalid_grant"}, 400)
        claims = {"sub": provider.user["sub"], "aud": CLIENT, "nonce": asked["nonce"]}
        id_token = provider.sign(claims | provider.id_token)
        return self._answer({"id_token": id_token, "access_token": "a", "token_type": "Bearer"})

    def _answer(self, body, status=200, **headers):
        self.send_response(status)
        for header in {"content-type": "application/json", **headers}.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


@contextmanager
def providing():
    with Provider() as provider:
        threading.Thread(target=provider.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield provider
        finally:
            provider.shutdown()
