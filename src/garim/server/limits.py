"""Quick refusals for requests that are too large or too many, before any route sees them."""

import time
from collections import Counter

from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from garim.gate.gate import Gate

MAX_VALUES = 1_000_000
TOO_MANY_VALUES = f"the body holds over {MAX_VALUES:,} JSON values"
_MB = 2**20
_VALUE_BYTES = 200
"""The memory that a JSON value takes while it is worked on, though `{},` is three bytes."""
_SMALL = 2**16


def values_in(body: bytes) -> int:
    """Count a JSON text's values without building them. Past `MAX_VALUES` it is not exact."""
    unescaped = body.replace(b"\\\\", b"").replace(b'\\"', b"")
    # A value has at most two strings, counting its key.
    between_strings = b"".join(unescaped.split(b'"', 4 * MAX_VALUES)[::2])
    return sum(map(between_strings.count, (b",", b"[", b"{")))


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
        chunks: list[bytes] = []
        held, answering = 0, False

        def hold(more: int) -> None:
            nonlocal held
            self._check_room(held, more)
            held += more
            self._buffered += more

        async def counted() -> Message:
            message = await receive()
            if chunk := message.get("body"):
                self._check_size(held + len(chunk))
                hold(len(chunk))
                chunks.append(chunk)
            if not message.get("more_body"):
                if held > _SMALL and chunks:
                    hold(_parsed_size(chunks))
                chunks.clear()
            return message

        async def watched(message: Message) -> None:
            nonlocal answering
            answering = True
            await send(message)

        try:
            self._check_rate(scope["client"][0] if scope.get("client") else "")
            declared = int(dict(scope["headers"]).get(b"content-length", 0))
            self._check_size(declared)
            self._check_room(0, declared)
            await self._app(scope, counted, watched)
        except* _Refused as refusals:
            if not answering:
                await _first(refusals).response(scope, receive, send)
        finally:
            self._buffered -= held

    def _check_size(self, size: int) -> None:
        if size > (limit := self._gate.policy.server.max_body_mb) * _MB:
            message = f"the body is over {limit} MB (server.max_body_mb)"
            raise _Refused(413, "request_too_large", message)

    def _check_room(self, held: int, more: int) -> None:
        """A request that is small or alone always has room."""
        limit = self._gate.policy.server.max_buffered_mb * _MB
        if held + more > _SMALL and self._buffered > held and self._buffered + more > limit:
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


def _parsed_size(chunks: list[bytes]) -> int:
    if chunks[0].startswith(b"--"):  # a form with files, whatever its headers say
        return 0
    if (values := values_in(b"".join(chunks))) > MAX_VALUES:
        raise _Refused(413, "request_too_large", TOO_MANY_VALUES)
    return values * _VALUE_BYTES


def _first(group: BaseExceptionGroup[_Refused]) -> _Refused:
    first = group.exceptions[0]
    return first if isinstance(first, _Refused) else _first(first)
