"""OpenID Connect: the code flow with PKCE for the console, and bearer tokens for the APIs."""

import base64
import hashlib
import os
import time
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import quote, urlencode

import aiohttp
import anyio
import orjson
from joserfc import jwt
from joserfc.errors import InvalidKeyIdError, JoseError
from joserfc.jwk import KeySet
from joserfc.jws import JWSRegistry

from garim.errors import AccessDenied, PolicyError
from garim.formats.json_values import Json
from garim.gate.gate import Gate
from garim.policy.console import Oidc, is_protected

_ALGORITHMS = [f"{family}{bits}" for family in ("RS", "PS", "ES") for bits in (256, 384, 512)]
_KEYS_SECONDS = 600
_RETRY_SECONDS = 10
"""The least time between fetches, so that made-up tokens cannot flood the provider."""
_CLOCK_SKEW_SECONDS = 60
_TIMEOUT = aiohttp.ClientTimeout(total=10)


class Attempt(NamedTuple):
    """The three secrets that tie a provider's answer to the browser that asked."""

    state: str
    nonce: str
    verifier: str


def provider_of(gate: Gate) -> Provider | None:
    settings = gate.policy.console.oidc
    if settings is None:
        return None
    key = (Provider, settings.issuer, settings.client_id, settings.client_secret_env)
    return gate.resource(key, lambda: Provider(settings))


class Provider:
    """Keeps the provider's addresses and signing keys. Every failure is a refusal."""

    def __init__(self, settings: Oidc) -> None:
        self._issuer = settings.issuer
        self._client = settings.client_id
        self._secret_env = settings.client_secret_env
        self._known: tuple[Json, KeySet] | None = None
        self._fetched = self._tried = float("-inf")
        self._fetching = anyio.Lock()

    async def login_url(self, attempt: Attempt, callback: str, scopes: tuple[str, ...]) -> str:
        digest = hashlib.sha256(attempt.verifier.encode()).digest()
        query = {
            "response_type": "code",
            "client_id": self._client,
            "redirect_uri": callback,
            "scope": " ".join(dict.fromkeys(["openid", *scopes])),
            "state": attempt.state,
            "nonce": attempt.nonce,
            "code_challenge": base64.urlsafe_b64encode(digest).decode().rstrip("="),
            "code_challenge_method": "S256",
        }
        address = (await self._described())[0]["authorization_endpoint"]
        return f"{address}{'&' if '?' in address else '?'}{urlencode(query)}"

    async def redeem(self, code: str, attempt: Attempt, callback: str) -> Json:
        """Return the verified claims of whoever logged in."""
        described, _ = await self._described()
        form = {
            "grant_type": "authorization_code",
            "code": code,
            "redirect_uri": callback,
            "code_verifier": attempt.verifier,
            "client_id": self._client,
        }
        headers = {}
        if secret := self._secret():
            methods = described.get("token_endpoint_auth_methods_supported")
            if methods and "client_secret_basic" not in methods:
                form["client_secret"] = secret
            else:
                pair = f"{quote(self._client, safe='')}:{quote(secret, safe='')}"
                headers["Authorization"] = f"Basic {base64.b64encode(pair.encode()).decode()}"
        tokens = await _fetch("token endpoint", described["token_endpoint"], headers, form)
        claims = await self.verify(str(tokens.get("id_token")), self._client)
        if claims.get("nonce") != attempt.nonce or claims.get("azp", self._client) != self._client:
            raise AccessDenied("the provider's answer is for another login; try again")
        if "userinfo_endpoint" not in described or "access_token" not in tokens:
            return claims
        # Many providers keep groups and names out of the ID token.
        bearer = {"Authorization": f"Bearer {tokens['access_token']}"}
        more = await _fetch("userinfo endpoint", described["userinfo_endpoint"], bearer)
        if more.get("sub") != claims["sub"]:
            raise AccessDenied("the provider described another user; try again")
        return more | claims

    async def verify(self, token: str, audience: str) -> Json:
        """Return the claims of a live token that the provider signed for `audience`."""
        registry = JWSRegistry(algorithms=_ALGORITHMS, strict_check_header=False)
        required = jwt.JWTClaimsRegistry(
            leeway=_CLOCK_SKEW_SECONDS,
            iss={"essential": True, "value": self._issuer},
            aud={"essential": True, "value": audience},
            sub={"essential": True},
            exp={"essential": True},
        )
        cause = "malformed"
        for stale in (False, True):
            _, keys = await self._described(stale)
            try:
                claims = jwt.decode(token, keys, registry=registry).claims
                required.validate(claims)
                return dict(claims)
            except InvalidKeyIdError as error:  # the provider may have a new key
                cause = error.error
            except (JoseError, ValueError, TypeError, AttributeError) as error:
                cause = error.error if isinstance(error, JoseError) else cause
                break
        raise AccessDenied(f"the token is not valid ({cause}); log in to the provider again")

    async def _described(self, stale: bool = False) -> tuple[Json, KeySet]:
        if self._known and not stale and time.monotonic() - self._fetched < _KEYS_SECONDS:
            return self._known
        async with self._fetching:
            if time.monotonic() - self._tried >= _RETRY_SECONDS:
                self._tried = time.monotonic()
                self._known, self._fetched = await self._discover(), self._tried
        if self._known is None or time.monotonic() - self._fetched >= _KEYS_SECONDS:
            raise AccessDenied("the login provider cannot be reached; try again shortly")
        return self._known

    async def _discover(self) -> tuple[Json, KeySet]:
        address = f"{self._issuer.rstrip('/')}/.well-known/openid-configuration"
        described = await _fetch("discovery document", address)
        if described.get("issuer") != self._issuer:
            raise AccessDenied("the provider names another issuer; copy its own into issuer:")
        needed = ("authorization_endpoint", "token_endpoint", "jwks_uri")
        for name in (*needed, *described.keys() & {"userinfo_endpoint"}):
            if not is_protected(str(described.get(name))):
                raise AccessDenied(f"the provider's {name} is missing, or is not https")
        published = await _fetch("key set", described["jwks_uri"])
        with suppress(JoseError, ValueError, KeyError, TypeError):
            return described, KeySet.import_key_set({"keys": published["keys"]})
        raise AccessDenied("the provider's key set cannot be read")

    def _secret(self) -> str | None:
        if self._secret_env and not os.environ.get(self._secret_env):
            raise PolicyError(f"the environment variable {self._secret_env} is not set; set it")
        return os.environ[self._secret_env] if self._secret_env else None


async def _fetch(
    what: str, url: str, headers: dict[str, str] | None = None, form: dict[str, str] | None = None
) -> Json:
    """Say only what failed and how: the provider's own words may name a person."""
    method = "GET" if form is None else "POST"
    try:
        async with aiohttp.request(
            method, url, data=form, headers=headers, allow_redirects=False, timeout=_TIMEOUT
        ) as response:
            cause = f"status {response.status}"
            if response.status == 200 and isinstance(
                body := orjson.loads(await response.read()), dict
            ):
                return body
    except (aiohttp.ClientError, TimeoutError, ValueError) as error:
        cause = type(error).__name__
    raise AccessDenied(f"the login provider's {what} did not answer properly ({cause})")
