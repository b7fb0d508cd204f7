"""The guard that every console route stands behind: login, CSRF, headers and refusals."""

import hmac
import inspect
from collections.abc import AsyncGenerator, Awaitable, Callable
from typing import Literal, NamedTuple
from urllib.parse import urlencode

from anyio import to_thread
from starlette.datastructures import FormData
from starlette.exceptions import HTTPException
from starlette.formparsers import FormParser, MultiPartException, MultiPartParser
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from garim.errors import AccessDenied, GarimError, InputRefused, StoreError
from garim.gate.conversations.turns import NoSuchConversation
from garim.gate.gate import Gate
from garim.server.console.visit import Visit
from garim.sources.providers import Providers

type Who = Literal["anyone", "user", "admin"]
type Handler = Callable[[Visit], Response] | Callable[[Visit], Awaitable[Response]]

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}
_STATUSES = {AccessDenied: 403, StoreError: 503}
_MAX_FORM_BYTES = 2**16
"""For those who have not logged in."""
_MAX_FIELDS = 20_000


class Page(NamedTuple):
    """`route` is such as `"POST /rules/tools"`. A plain `handler` runs in a worker thread.

    It raises `HTTPException(404)` for what is not there. A `GarimError` becomes an error page.
    """

    route: str
    handler: Handler
    who: Who


def guarded(gate: Gate, providers: Providers, page: Page) -> Route:
    method, path = page.route.split()

    async def endpoint(request: Request) -> Response:
        visit = Visit(gate, providers, request)
        try:
            response = await _answer(visit, page.handler, page.who)
        except (GarimError, HTTPException) as error:
            response = await to_thread.run_sync(_refusal, visit, error)
        finally:
            await visit.form.close()
        if visit.secret != visit.cookie("login"):
            visit.set_cookie(response, "login", visit.secret)
        response.headers.update(HEADERS)
        return response

    return Route(path, endpoint, methods=[method], name=page.route)


def _refusal(visit: Visit, error: GarimError | HTTPException) -> Response:
    """Answer with the error page, or with JSON to a script."""
    if isinstance(error, HTTPException | NoSuchConversation):
        status, detail = getattr(error, "status_code", 404), ""
    else:
        status = next((s for kind, s in _STATUSES.items() if isinstance(error, kind)), 400)
        detail = visit.explain(error)
    title = visit.t(f"frame.error_{status if status in (401, 403, 404, 503) else 400}")
    if _from_script(visit.request):
        return JSONResponse({"error": f"{title} {detail}".strip()}, status)
    return visit.render("error.html", status, title=title, detail=detail)


async def _answer(visit: Visit, handler: Handler, who: Who) -> Response:
    request = visit.request
    reading = request.method in ("GET", "HEAD")
    if visit.cookie("login"):
        visit.login = await to_thread.run_sync(visit.accounts.logged_in, visit.secret)
    if who != "anyone" and visit.login is None:
        if not reading or _from_script(request):
            raise HTTPException(401)
        back = visit.here
        return visit.redirect("/login" if back == "/" else f"/login?{urlencode({'next': back})}")
    if who == "admin" and not visit.admin:
        raise AccessDenied(visit.t("frame.admins_only"))
    if not reading:
        visit.form = await _form(visit)
        _check_csrf(visit)
    if inspect.iscoroutinefunction(handler):
        response: Response = await handler(visit)
        return response
    return await to_thread.run_sync(handler, visit)  # type: ignore[arg-type]


async def _form(visit: Visit) -> FormData:
    headers = visit.request.headers
    length = headers.get("content-length", "")
    if visit.login is None and not (length.isdecimal() and int(length) <= _MAX_FORM_BYTES):
        raise HTTPException(413)
    body = await visit.request.body()

    async def chunks() -> AsyncGenerator[bytes]:
        yield body
        yield b""

    limits = {"max_fields": _MAX_FIELDS, "max_part_size": len(body) + 1}
    try:
        if headers.get("content-type", "").startswith("multipart/form-data"):
            parser = MultiPartParser(headers, chunks(), **limits)
            parser.spool_max_size = len(body) + 1  # an upload is raw, so it stays off the disk
            return await parser.parse()
        return await FormParser(headers, chunks(), **limits).parse()
    except MultiPartException, ValueError:
        pass
    raise InputRefused("the form cannot be read; reload the page and send it again")


def _check_csrf(visit: Visit) -> None:
    headers = visit.request.headers
    sent = headers.get("x-csrf-token") or visit.field("csrf")
    foreign = headers.get("sec-fetch-site", "same-origin") not in ("same-origin", "none")
    if foreign or not hmac.compare_digest(sent.encode(errors="replace"), visit.csrf.encode()):
        raise AccessDenied(visit.t("frame.stale_form"))


def _from_script(request: Request) -> bool:
    return "x-csrf-token" in request.headers
