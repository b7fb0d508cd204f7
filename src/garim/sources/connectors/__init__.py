"""Other MCP servers, kept running on one background event loop.

What they say comes back raw and as a value, never in an exception, since it is not yet masked.
"""

import asyncio
import threading
from collections.abc import Callable, Coroutine, Mapping
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any, Literal
from urllib.parse import urlsplit

from garim.formats.json_values import Json
from garim.policy.tools import Connector
lazy from garim.sources.connectors.channel import Channel

type Listing = Literal["tools", "prompts", "resources", "resourceTemplates"]

LISTING_SECONDS = 10
"""How long one slow connector may hold up a listing of all. It goes on starting meanwhile."""


@dataclass(frozen=True)
class Failure:
    """`said` may quote the connector. `unknown` means that the request may have been acted on."""

    said: str = field(repr=False)
    unknown: bool = False


class Link:
    """One connector. It starts when first needed, and again after it has died."""

    def __init__(self, name: str, entry: Connector, connectors: Connectors) -> None:
        self.name = name
        self.entry = entry
        self.address = entry.url or entry.command
        where = urlsplit(entry.url).hostname if entry.url else _program(entry)
        self.place = f"{name} ({where})"
        """Where it is, without the secrets that a URL or a command may hold."""
        self._loop = connectors.loop
        self.channel = Channel(entry, lambda listing: connectors.on_change(listing))

    def listing(self, listing: Listing) -> Future[list[Json] | Failure]:
        """Ask for every page of a listing."""
        seconds = min(LISTING_SECONDS, self.entry.timeout_seconds)
        return self._submit(self.channel.listing(listing, seconds))

    def tool(self, name: str, fresh: bool) -> Json | Failure | None:
        """Return a tool as it was last listed, unless that is in doubt or it must be `fresh`."""
        if not fresh and (known := self.channel.known_tool(name)):
            return known
        tools = self._submit(self.channel.listing("tools", self.entry.timeout_seconds)).result()
        if isinstance(tools, Failure):
            return tools
        return next((tool for tool in tools if tool["name"] == name), None)

    def request(self, method: str, params: Json) -> Future[Json | Failure]:
        """Send one request, at most once."""
        return self._submit(self.channel.request(method, params))

    def stop(self) -> Future[None]:
        return self._submit(self.channel.stop())

    def _submit[T](self, work: Coroutine[Any, Any, T]) -> Future[T]:
        return asyncio.run_coroutine_threadsafe(work, self._loop)


class Connectors:
    """A gate's links, and the loop that they run on."""

    def __init__(self) -> None:
        self.on_change: Callable[[str], None] = lambda listing: None
        """Told, on the loop, when a connector's tools, prompts or resources have changed."""
        self._lock = threading.RLock()
        self._links: dict[str, Link] = {}
        self._entries: Mapping[str, Connector] = {}
        self._stopping: list[Future[None]] = []
        self._running: tuple[asyncio.AbstractEventLoop, threading.Thread] | None = None

    @property
    def loop(self) -> asyncio.AbstractEventLoop:
        with self._lock:
            if self._running is None:
                loop = asyncio.new_event_loop()
                thread = threading.Thread(target=loop.run_forever, name="connectors", daemon=True)
                thread.start()
                self._running = loop, thread
            return self._running[0]

    def link(self, name: str, entries: Mapping[str, Connector]) -> Link:
        """Return the link for `entries[name]`. Those that the policy has changed are stopped."""
        with self._lock:
            if entries is not self._entries:
                self._keep(entries)
            if name not in self._links:
                self._links[name] = Link(name, entries[name], self)
            return self._links[name]

    def close(self) -> None:
        with self._lock:
            self._keep({})
            stopping, running = self._stopping, self._running
            self._stopping, self._running = [], None
        wait(stopping)
        if running:
            loop, thread = running
            loop.call_soon_threadsafe(loop.stop)
            thread.join()
            loop.close()

    def _keep(self, entries: Mapping[str, Connector]) -> None:
        self._entries = entries
        for name, link in list(self._links.items()):
            if entries.get(name) != link.entry:
                self._stopping.append(self._links.pop(name).stop())


def _program(entry: Connector) -> str:
    return PurePath((entry.command or ("",))[0]).name
