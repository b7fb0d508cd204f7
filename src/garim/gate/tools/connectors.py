"""The connectors that a caller may use, and their tools."""

import logging
from collections.abc import Callable, Iterator
from functools import partial

from garim.formats.json_values import Json
from garim.gate.caller import Caller
from garim.gate.tools.screening.results import Incoming
from garim.gate.tools.tool import ConnectorDown, Reply, Tool, text_block
from garim.policy.tools import SEPARATOR, connector_of
from garim.sources.connectors import Failure, Link, Listing

log = logging.getLogger("garim")


class Connected:
    def __init__(self, caller: Caller) -> None:
        self.caller = caller
        self._toolbox = caller.gate.toolbox

    def link(self, connector: str | None) -> Link | None:
        entries = self.caller.policy.connectors
        if connector not in entries or not self.caller.identity.may_use(entries[connector].roles):
            return None
        return self._toolbox.connectors.link(connector, entries)

    def listed(self, listing: Listing, only: str | None = None) -> Iterator[tuple[Link, Json]]:
        """Ask every connector at once, and yield the entries of those that answer."""
        links = filter(None, map(self.link, [only] if only else self.caller.policy.connectors))
        for link, asked in [(link, link.listing(listing)) for link in links]:
            entries = asked.result()
            if isinstance(entries, Failure):
                log.warning("%s", self.explained(link, entries))
            else:
                yield from ((link, entry) for entry in entries)

    def tools(self) -> list[Tool]:
        connectors = self.caller.policy.connectors
        tools = [(link, self._tool(link, entry)) for link, entry in self.listed("tools")]
        return [tool for link, tool in tools if connector_of(connectors, tool.name) == link.name]

    def tool(self, name: str, fresh: bool = False) -> Tool | None:
        link = self.link(connector_of(self.caller.policy.connectors, name))
        if link is None:
            return None
        entry = link.tool(name.removeprefix(link.name + SEPARATOR), fresh)
        if isinstance(entry, Failure):
            raise ConnectorDown(f"nothing was sent: {self.explained(link, entry)}")
        return self._tool(link, entry) if entry else None

    def ready(self, name: str) -> Tool | None:
        """Return a tool if that can be done without asking its connector."""
        link = self.link(connector_of(self.caller.policy.connectors, name))
        entry = link and link.channel.known_tool(name.removeprefix(link.name + SEPARATOR))
        return self._tool(link, entry) if link and entry else None

    def explained(self, link: Link, failure: Failure) -> str:
        """Say what went wrong. The connector's own words pass the entrance."""
        reply = Reply([text_block(failure.said)], state="failed")
        return f"connector {link.name}: {Incoming(self.caller, link.name).result(reply).text}"

    def uri_keeper(self, name: str) -> Callable[[str, str], None]:
        """Return what remembers the URIs in a tool's replies, so that they can be read."""
        connector = connector_of(self.caller.policy.connectors, name)

        def keep(shown: str, real: str) -> None:
            if connector:
                self.origins(shown)[:] = [(connector, real)]

        return keep

    def origins(self, shown: str) -> list[tuple[str, str]]:
        caller = self.caller
        return self._toolbox.uris.get((caller.identity.id, caller.conversation, shown), list)

    def _tool(self, link: Link, entry: Json) -> Tool:
        description, schema = entry.get("description", ""), entry["inputSchema"]
        hints = {k: v for k, v in entry.get("annotations", {}).items() if k in _HINTS}
        return Tool(
            link.name + SEPARATOR + entry["name"],
            partial(_call, link, entry["name"]),
            "connector",
            description=description,
            input_schema=schema,
            annotations=hints,
            place=link.place,
            definition=[link.address, description, schema],
            ask=partial(_ask, link, entry["name"]),
        )


_HINTS = ("readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint")


def _call(link: Link, name: str, caller: Caller, arguments: Json) -> Reply:
    return _reply(link.request("tools/call", {"name": name, "arguments": arguments}).result())


async def _ask(link: Link, name: str, arguments: Json) -> Reply:
    return _reply(await link.channel.request("tools/call", {"name": name, "arguments": arguments}))


def _reply(result: Json | Failure) -> Reply:
    if isinstance(result, Failure):
        return Reply([text_block(result.said)], state="unknown" if result.unknown else "failed")
    content, data = result["content"], result.get("structuredContent")
    return Reply(content, data, "failed" if result.get("isError") else "sent")
