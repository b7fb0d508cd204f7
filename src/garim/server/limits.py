"""Quick refusals for requests that are too large or too many, before any route sees them."""

import time
from collections import Counter

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from garim.gate.gate import Gate

_MB = 2**20


class _Refused(BaseException):
    """Not an `Exception`, so that no route's error handling takes it for its own."""

    def __init__(self, status: int, kind: str, message: str, retry_after: int = 0) -> None:
        # Both providers' SDKs read this shape.
        body = {"type": "error", "error": {"type": kind, "message": message}}
        headers = {"Retry-After": str(retry_after)} if retry_after else {"Connection": "close"}
        self.response = JSONResponse(body, status, headers)


class Limits:
    """Bounds each body, all bodies under way together, and each address's requests a minute."""

    def __init__(self, app: ASGIApp, gate: Gate) -> None:
        self._app = app
        self._gate = gate
        self._buffered = 0
        self._minute = 0
        self._requests: Counter[str] = Counter()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        size, answering = 0, False

        async def counted() -> Message:
            nonlocal size
            message = await receive()
            more = len(message.get("body", b""))
            self._check_size(size + more, more)
            size += more
            self._buffered += more
            return message

        async def watched(message: Message) -> None:
            nonlocal answering
            answering = True
            await send(message)

        try:
            self._check_rate(scope["client"][0] if scope.get("client") else "")
            declared = int(Headers(scope=scope).get("content-length", 0))
            self._check_size(declared, declared)
            await self._app(scope, counted, watched)
        except* _Refused as refusals:
            if not answering:
                await _first(refusals).response(scope, receive, send)
        finally:
            self._buffered -= size

    def _check_size(self, size: int, more: int) -> None:
        settings = self._gate.policy.server
        if size > settings.max_body_mb * _MB:
            message = f"the body is over {settings.max_body_mb} MB (server.max_body_mb)"
            raise _Refused(413, "request_too_large", message)
        if more and self._buffered + more > max(settings.max_buffered_mb * _MB, size):
            message = "too many large requests are under way (server.max_buffered_mb); try again"
            raise _Refused(503, "overloaded_error", message, 1)

    def _check_rate(self, address: str) -> None:
        minute, second = divmod(int(time.monotonic()), 60)
        if minute != self._minute:
            self._minute = minute
            self._requests.clear()
        self._requests[address] += 1
        if self._requests[address] > (limit := self._gate.policy.server.requests_per_minute):
            message = f"over {limit} requests a minute (server.requests_per_minute)"
            raise _Refused(429, "rate_limit_error", message, 60 - second)


def _first(group: BaseExceptionGroup[_Refused]) -> _Refused:
    first = group.exceptions[0]
    return first if isinstance(first, _Refused) else _first(first)
