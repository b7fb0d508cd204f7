"""What every route of the proxy does: find the caller, and word a refusal in the API's format."""

import asyncio
import logging
from abc import ABC, abstractmethod
from collections.abc import Mapping

import orjson
from starlette.requests import ClientDisconnect, Request
from starlette.types import Receive, Scope, Send

from garim.errors import AccessDenied, DetectorError, GarimError, PolicyError, StoreError
from garim.formats.json_values import Json
from garim.formats.providers.endpoints import error_body
from garim.formats.providers.events import ProviderError
from garim.gate.caller import Caller
from garim.gate.gate import Gate
from garim.gate.models.memory import UnknownId
from garim.policy.models import Api, UnknownModel
from garim.server.auth import bearer_caller
from garim.sources.providers import Providers

log = logging.getLogger("garim")


class Refused(GarimError):
    """A refusal that is about HTTP itself."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


_CLIENT_LEFT = 499
"""Nobody receives it, but it keeps a hang-up from being counted as a failure."""

_STATUSES: Mapping[type[Exception], int] = {
    UnknownModel: 404,
    UnknownId: 404,
    AccessDenied: 403,
    StoreError: 503,
    DetectorError: 503,
    PolicyError: 500,
}


class Handler(ABC):
    """An ASGI app. It stops what it is doing as soon as its client hangs up."""

    def __init__(self, gate: Gate, providers: Providers) -> None:
        self.gate = gate
        self.providers = providers

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        try:
            caller = await self._caller(request)
            body = await request.body()
            answering = asyncio.ensure_future(self.answer(caller, request, body, send))
            leaving = asyncio.ensure_future(receive())
            leaving.add_done_callback(lambda _: answering.cancel())
            try:
                await answering
            except asyncio.CancelledError:
                if not leaving.done():
                    raise
                await reply(send, _CLIENT_LEFT, b"")
            finally:
                leaving.cancel()
            return
        except ClientDisconnect:
            return
        except Exception as error:
            status, refusal = worded(self.api(request), error)
        await reply(send, status, orjson.dumps(refusal))

    def api(self, request: Request) -> Api:
        return "anthropic" if "anthropic-version" in request.headers else "openai"

    @abstractmethod
    async def answer(self, caller: Caller, request: Request, body: bytes, send: Send) -> None:
        """Raise only before anything is sent."""

    async def _caller(self, request: Request) -> Caller:
        try:
            return await bearer_caller(self.gate, request, "proxy", None)
        except AccessDenied as error:
            raise Refused(401, str(error)) from None


def worded(api: Api, error: Exception) -> tuple[int, Json]:
    """Return the status and the body for an error. Only a refusal's own words are repeated."""
    if isinstance(error, Refused):
        status = error.status
    elif isinstance(error, ProviderError):
        status = 504 if error.timed_out else 502
    elif isinstance(error, GarimError):
        status = next((n for kind, n in _STATUSES.items() if isinstance(error, kind)), 400)
    else:
        log.error("the proxy failed", exc_info=error)
        return 500, error_body(api, 500, "Garim failed, so nothing more moved; see its log")
    if status >= 500:
        log.error("%s", error)
    code = "model_not_found" if isinstance(error, UnknownModel) else None
    return status, error_body(api, status, f"Garim: {error}", code)


async def reply(
    send: Send, status: int, body: bytes, headers: list[tuple[bytes, bytes]] | None = None
) -> None:
    own = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]
    await send({"type": "http.response.start", "status": status, "headers": own + (headers or [])})
    await send({"type": "http.response.body", "body": body})
