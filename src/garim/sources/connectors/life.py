"""A connector's process or connection. It is offered no sampling, roots, elicitation or logging."""

import asyncio
import logging
import os
import threading
from collections import deque
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from contextvars import ContextVar
from typing import Any, TextIO

import anyio
import httpx2
from mcp import Client, ClientSession, MCPError, StdioServerParameters, stdio_client, types
from mcp.client.streamable_http import streamable_http_client
from mcp.client.subscriptions import ListenNotSupportedError, SubscriptionLost
from opentelemetry import trace

from garim.formats.json_values import Json
from garim.policy.tools import Connector

_CHANGES: dict[type, str] = {
    types.ToolListChangedNotification: "tools",
    types.PromptListChangedNotification: "prompts",
    types.ResourceListChangedNotification: "resources",
}
_UNSAMPLED = trace.NonRecordingSpan(trace.SpanContext(1, 1, is_remote=False))
_QUIET: ContextVar[bool] = ContextVar("quiet", default=False)

# The SDK logs and traces the messages that it cannot handle, and here they hold real values.
for _name in list(logging.root.manager.loggerDict):
    if _name.partition(".")[0] in ("mcp", "client", "httpx2"):
        logging.getLogger(_name).addFilter(lambda record: not _QUIET.get())


@contextmanager
def unobserved() -> Iterator[None]:
    """Keep the SDK from logging or tracing meanwhile."""
    before = _QUIET.set(True)
    try:
        with trace.use_span(_UNSAMPLED):
            yield
    finally:
        _QUIET.reset(before)


class Life:
    """One run of a connector, from its start to its death."""

    def __init__(self, entry: Connector, changed: Callable[[str], None]) -> None:
        self.missed: set[str] = set()
        """What was listed without it while it started. It counts as changed once it has."""
        self._changed = changed
        self.session: ClientSession | None = None
        self.tools: dict[str, Json] = {}
        self.problem = "it stopped"
        self.settled = asyncio.Event()
        self.scope = anyio.CancelScope()
        self._entry = entry
        self._open: Callable[[], bool] = lambda: True
        self._said: deque[str] = deque(maxlen=5)
        self.task = asyncio.create_task(self._run())

    @property
    def over(self) -> bool:
        ended = self.settled.is_set() and (self.session is None or not self._open())
        return ended or self.scope.cancel_called

    async def _run(self) -> None:
        self.scope.deadline = anyio.current_time() + max(self._entry.timeout_seconds, 30)
        client = Client(
            self._transport(), cache=None, validate_tool_results=False, message_handler=self._heard
        )
        try:
            with self.scope, unobserved():
                async with client:
                    self.scope.deadline = float("inf")
                    self.session = client.session
                    self.settled.set()
                    for listing in self.missed:
                        self._changed(listing)
                    await _subscribe(client)
                    await anyio.sleep_forever()
        except Exception as error:
            said = "" if self.session else " ".join(self._said)
            self.problem = f"{_cause(error)} {said}".strip()
        finally:
            self.session = None
            self.settled.set()

    async def _heard(self, message: object) -> None:
        if listing := _CHANGES.get(type(message)):
            if listing == "tools":
                self.tools = {}
            self._changed(listing)

    @asynccontextmanager
    async def _transport(self) -> AsyncIterator[Any]:
        entry = self._entry
        if entry.url:
            timeout = httpx2.Timeout(entry.timeout_seconds + 5, read=None)
            async with (
                httpx2.AsyncClient(headers=entry.headers, timeout=timeout) as http,
                streamable_http_client(entry.url, http_client=http) as streams,
            ):
                yield streams
            return
        command, *args = entry.command or ()
        server = StdioServerParameters(command=command, args=args, env=entry.env, cwd=entry.cwd)
        with _last_lines(self._said) as errors:
            async with stdio_client(server, errors) as streams:
                reading: Any = streams[0]
                self._open = lambda: bool(reading.statistics().open_send_streams)
                yield streams


async def _subscribe(client: Client) -> None:
    """Since MCP 2026-07-28, a server tells of changes only if asked. They reach `_heard`."""
    offers = client.session.server_capabilities
    wanted = {
        f"{listing}_list_changed": True
        for listing in _CHANGES.values()
        if getattr(getattr(offers, listing, None), "list_changed", False)
    }
    if wanted:
        with suppress(ListenNotSupportedError, SubscriptionLost, MCPError):
            async with client.listen(**wanted, resource_subscriptions=()) as events:
                async for _ in events:
                    pass


@contextmanager
def _last_lines(kept: deque[str]) -> Iterator[TextIO]:
    """Give a process a standard error that reaches no log: it may print what it was sent."""
    reading, writing = os.pipe()

    def drain() -> None:
        with os.fdopen(reading, errors="replace") as lines:
            while line := lines.readline(4096):
                if line.endswith("\n") and len(line) < 1000:
                    kept.append(line.strip())

    threading.Thread(target=drain, name="connector errors", daemon=True).start()
    with os.fdopen(writing, "w") as errors:
        yield errors


def _cause(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, OSError):
        return f"{error.strerror}."
    return f"{error.message}." if isinstance(error, MCPError) else f"{type(error).__name__}."
