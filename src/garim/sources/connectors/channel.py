"""One connector's MCP session. It is offered no sampling, roots, elicitation or logging."""

import asyncio
import json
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
from mcp.shared.exceptions import ConnectionClosedError, RequestTimeoutError, SessionNotFoundError
from opentelemetry import trace
from pydantic import BaseModel

from garim.policy.tools import Connector
from garim.sources.connectors import Failure, Json, Listing

MAX_ENTRIES = 20_000
_MAX_PAGES = 2000
_PING_SECONDS = 2
_LISTINGS: dict[Listing, tuple[str, str]] = {
    "tools": ("tools", "list_tools"),
    "prompts": ("prompts", "list_prompts"),
    "resources": ("resources", "list_resources"),
    "resourceTemplates": ("resources", "list_resource_templates"),
}
_METHODS = {
    "tools/call": "call_tool",
    "resources/read": "read_resource",
    "prompts/get": "get_prompt",
}
_UNSAMPLED = trace.NonRecordingSpan(trace.SpanContext(1, 1, is_remote=False))
_QUIET: ContextVar[bool] = ContextVar("quiet", default=False)

# The SDK logs and traces the messages that it cannot handle, and here they hold real values.
for _name in list(logging.root.manager.loggerDict):
    if _name.partition(".")[0] in ("mcp", "client", "httpx2"):
        logging.getLogger(_name).addFilter(lambda record: not _QUIET.get())


class _Life:
    """One run of a connector, from its start to its death."""

    def __init__(self, entry: Connector) -> None:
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
        _QUIET.set(True)
        self.scope.deadline = anyio.current_time() + max(self._entry.timeout_seconds, 30)
        client = Client(
            self._transport(), cache=None, validate_tool_results=False, message_handler=self._heard
        )
        try:
            with self.scope, trace.use_span(_UNSAMPLED):
                async with client:
                    self.scope.deadline = float("inf")
                    self.session = client.session
                    self.settled.set()
                    await anyio.sleep_forever()
        except Exception as error:
            said = "" if self.session else " ".join(self._said)
            self.problem = f"{_cause(error)} {said}".strip()
        finally:
            self.session = None
            self.settled.set()

    async def _heard(self, message: object) -> None:
        if isinstance(message, types.ToolListChangedNotification):
            self.tools = {}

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


class Channel:
    """Everything but `known_tool` runs on the connectors' loop."""

    def __init__(self, entry: Connector) -> None:
        self._entry = entry
        self._life: _Life | None = None
        self._tasks: set[asyncio.Task[None]] = set()

    def known_tool(self, name: str) -> Json | None:
        life = self._life
        return life.tools.get(name) if life and not life.over else None

    async def listing(self, listing: Listing, seconds: float) -> list[Json] | Failure:
        # A listing changes nothing, so it is asked again of a connector found dead just now.
        for _ in range(2):
            was_up = self._life is not None and self._life.session is not None
            entries = await self._ask(lambda life, s: _pages(life, s, listing), seconds)
            if not (isinstance(entries, Failure) and was_up and self._life and self._life.over):
                break
        return Failure(entries.said) if isinstance(entries, Failure) else list(entries)

    async def request(self, method: str, params: Json) -> Json | Failure:
        async def send(life: _Life, session: ClientSession) -> Json:
            return _dumped(await getattr(session, _METHODS[method])(**params))

        result: Json | Failure = await self._ask(send, self._entry.timeout_seconds)
        return result

    async def stop(self) -> None:
        if self._life:
            self._life.scope.cancel()
        await asyncio.gather(*self._tasks)

    async def _ask(self, ask: Callable[[_Life, ClientSession], Any], seconds: float) -> Any:
        life, session = self._living(), None
        loud = _QUIET.set(True)
        try:
            with trace.use_span(_UNSAMPLED):
                async with asyncio.timeout(seconds):
                    await life.settled.wait()
                    if (session := life.session) is None:
                        return Failure(f"it could not be started or reached: {life.problem}")
                    return await ask(life, session)
        except (TimeoutError, RequestTimeoutError):
            if session:
                self._keep(asyncio.create_task(_end_if_deaf(life, session)))
            return Failure(f"it did not answer within {seconds:g} seconds", session is not None)
        except ConnectionClosedError:
            life.scope.cancel()
            return Failure("it stopped before it answered", unknown=True)
        except SessionNotFoundError:
            life.scope.cancel()
            return Failure("it has restarted and did not take the request; try again")
        except MCPError as error:
            data = "" if error.data is None else f" {json.dumps(error.data, ensure_ascii=False)}"
            # Over HTTP, the SDK reports a proxy's 502 or 504 as an internal error too.
            unknown = bool(self._entry.url) and error.code == types.INTERNAL_ERROR
            return Failure(error.message + data, unknown)
        except Exception as error:
            return Failure(f"its answer cannot be used ({type(error).__name__})", unknown=True)
        finally:
            _QUIET.reset(loud)

    def _living(self) -> _Life:
        if self._life is None or self._life.over:
            if self._life:
                self._life.scope.cancel()
            self._life = _Life(self._entry)
            self._keep(self._life.task)
        return self._life

    def _keep(self, task: asyncio.Task[None]) -> None:
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)


async def _pages(life: _Life, session: ClientSession, listing: Listing) -> list[Json] | Failure:
    capability, method = _LISTINGS[listing]
    entries: list[Json] = []
    if getattr(session.server_capabilities, capability, None) is None:
        return entries
    params = None
    for _ in range(_MAX_PAGES):
        try:
            page = _dumped(await getattr(session, method)(params=params))
        except MCPError as error:
            if error.code == types.METHOD_NOT_FOUND:
                return entries
            raise
        entries += page[listing]
        if len(entries) > MAX_ENTRIES:
            break
        if not page.get("nextCursor"):
            if listing == "tools":
                life.tools = {tool["name"]: tool for tool in entries}
            return entries
        params = types.PaginatedRequestParams(cursor=page["nextCursor"])
    return Failure(f"its listing passes {MAX_ENTRIES:,} entries or {_MAX_PAGES:,} pages")


async def _end_if_deaf(life: _Life, session: ClientSession) -> None:
    """One slow call is no reason to cut off the others. A connector that answers nothing is."""
    try:
        async with asyncio.timeout(_PING_SECONDS):
            with suppress(MCPError):
                await session.list_tools()
    except Exception:
        life.scope.cancel()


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


def _dumped(result: BaseModel) -> Json:
    return result.model_dump(by_alias=True, mode="json", exclude_none=True)


def _cause(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, OSError):
        return f"{error.strerror}."
    return f"{error.message}." if isinstance(error, MCPError) else f"{type(error).__name__}."
