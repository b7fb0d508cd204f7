"""Requests to one connector, across its deaths. Each ends in a result or a `Failure`."""

import asyncio
import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from mcp import ClientSession, MCPError, types
from mcp.shared.exceptions import ConnectionClosedError, RequestTimeoutError, SessionNotFoundError
from pydantic import BaseModel

from garim.formats.json_values import Json
from garim.policy.tools import Connector
from garim.sources.connectors import Failure, Listing
from garim.sources.connectors.life import Life, unobserved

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


class Channel:
    """Everything but `known_tool` runs on the connectors' loop."""

    def __init__(self, entry: Connector, changed: Callable[[str], None]) -> None:
        self._entry = entry
        self._changed = changed
        self._life: Life | None = None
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
        if self._life and not self._life.settled.is_set():
            self._life.missed.add(_LISTINGS[listing][0])
        return Failure(entries.said) if isinstance(entries, Failure) else list(entries)

    async def request(self, method: str, params: Json) -> Json | Failure:
        async def send(life: Life, session: ClientSession) -> Json:
            return _dumped(await getattr(session, _METHODS[method])(**params))

        result: Json | Failure = await self._ask(send, self._entry.timeout_seconds)
        return result

    async def stop(self) -> None:
        if self._life:
            self._life.scope.cancel()
        await asyncio.gather(*self._tasks)

    async def _ask(self, ask: Callable[[Life, ClientSession], Any], seconds: float) -> Any:
        life, session = self._living(), None
        try:
            with unobserved():
                async with asyncio.timeout(seconds):
                    await life.settled.wait()
                    if (session := life.session) is None:
                        return Failure(f"it could not be started or reached: {life.problem}")
                    return await ask(life, session)
        except TimeoutError, RequestTimeoutError:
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

    def _living(self) -> Life:
        if self._life is None or self._life.over:
            if self._life:
                self._life.scope.cancel()
            self._life = Life(self._entry, self._changed)
            self._keep(self._life.task)
        return self._life

    def _keep(self, task: asyncio.Task[None]) -> None:
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)


async def _pages(life: Life, session: ClientSession, listing: Listing) -> list[Json] | Failure:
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


async def _end_if_deaf(life: Life, session: ClientSession) -> None:
    """One slow call is no reason to cut off the others. A connector that answers nothing is."""
    try:
        async with asyncio.timeout(_PING_SECONDS):
            with suppress(MCPError):
                await session.list_tools()
    except Exception:
        life.scope.cancel()


def _dumped(result: BaseModel) -> Json:
    return result.model_dump(by_alias=True, mode="json", exclude_none=True)
