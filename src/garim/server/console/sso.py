"""Logging in through the organisation's OpenID Connect provider."""

import hmac
import secrets
from urllib.parse import quote, unquote

from anyio import to_thread
from starlette.exceptions import HTTPException
from starlette.responses import RedirectResponse, Response

from garim.errors import AccessDenied
from garim.server.console.routing import Page
from garim.server.console.visit import Visit
from garim.server.oidc import Attempt, provider_of

_ATTEMPT_SECONDS = 600


async def leave(visit: Visit) -> Response:
    provider, settings = provider_of(visit.gate), visit.gate.policy.console.oidc
    if provider is None or settings is None:
        raise HTTPException(404)
    seed = secrets.token_hex(24)
    url = await provider.login_url(_attempt(visit, seed), _callback(visit), settings.scopes)
    response = RedirectResponse(url, 303)
    back = quote(visit.request.query_params.get("next", "/")[:1000], safe="")
    visit.set_cookie(response, "attempt", f"{seed}.{back}", _ATTEMPT_SECONDS)
    return response


async def come_back(visit: Visit) -> Response:
    if (provider := provider_of(visit.gate)) is None:
        raise HTTPException(404)
    seed, _, back = (visit.cookie("attempt") or "").partition(".")
    attempt, query = _attempt(visit, seed), visit.request.query_params
    if not seed or not hmac.compare_digest(query.get("state", "").encode(), attempt.state.encode()):
        raise AccessDenied(visit.t("login.attempt_gone"))
    if "code" not in query:
        raise AccessDenied(visit.t("login.provider_refused"))
    claims = await provider.redeem(query["code"], attempt, _callback(visit))
    visit.secret = await to_thread.run_sync(visit.accounts.log_in_outside, claims)
    response = visit.redirect(unquote(back))
    visit.set_cookie(response, "attempt", "", 0)
    return response


def _attempt(visit: Visit, seed: str) -> Attempt:
    """Derived from the browser's cookie, so that any replica can finish what another began."""
    return Attempt(*(visit.gate.store.digest("oidc", name, seed).hex() for name in Attempt._fields))


def _callback(visit: Visit) -> str:
    return f"{visit.origin}/login/oidc/callback"


PAGES = [
    Page("GET /login/oidc", leave, "anyone"),
    Page("GET /login/oidc/callback", come_back, "anyone"),
]
