"""The connectors' resources and prompts. Nobody approves a read, so nothing is restored in one."""

from collections.abc import Iterator, Mapping
from urllib.parse import unquote

from garim.errors import ToolError
from garim.formats.json_values import Json
from garim.gate.caller import Caller
from garim.gate.tools.connectors import Connected
from garim.gate.tools.screening.arguments import freeze, plain
from garim.gate.tools.screening.results import Incoming, masked_listing
from garim.policy.tools import SEPARATOR, ToolRule, connector_of, rule_for
from garim.sources.connectors import Failure, Link, Listing

_NOTHING_RESTORED = ToolRule(approval="none")
_DESCRIBING = ("name", "title", "description", "mimeType")


class Resources:
    """Everything is returned in MCP's shapes, masked.

    The `roles` and column rules that the policy gives to all of a connector's tools, as under
    `crm__*`, apply here too: a resource is another way to the same records.
    """

    def __init__(self, caller: Caller) -> None:
        self._caller = caller
        self._connected = Connected(caller)

    def resources(self) -> list[Json]:
        """List them. A URI that an earlier connector has too is prefixed with `connector+`."""
        found: dict[str, Json] = {}
        if listed := list(self._listed("resources")):
            incoming = Incoming(self._caller, "(resources)")
            for (link, entry), shown in zip(
                listed, incoming.links([entry for _, entry in listed]), strict=True
            ):
                if shown["uri"] in found:
                    shown["uri"] = f"{link.name}+{shown['uri']}"
                found[shown["uri"]] = shown
                self._connected.origins(shown["uri"])[:] = [(link.name, entry["uri"])]
            incoming.entrance.commit()
        return list(found.values())

    def templates(self) -> list[Json]:
        listed = self._listed("resourceTemplates")
        return masked_listing(
            self._caller, [_only(entry, "uriTemplate", *_DESCRIBING) for _, entry in listed]
        )

    def prompts(self) -> list[Json]:
        return masked_listing(
            self._caller,
            [
                _only(entry, "title", "description")
                | {
                    "name": link.name + SEPARATOR + entry["name"],
                    "arguments": [
                        _only(each, "name", "description", "required")
                        for each in entry.get("arguments", ())
                    ],
                }
                for link, entry in self._listed("prompts")
            ],
        )

    def read(self, uri: str) -> list[Json]:
        link, real = self._origin(uri)
        name = _resource_of(link)
        if real is None:
            checked = self._released(name, {"uri": unquote(uri)})["uri"]
            real = uri if checked == unquote(uri) else checked
        else:  # The connector gets back a URI of its own, and learns nothing from it.
            self._released(name, {})
        result = self._asked(link, "resources/read", {"uri": real})
        incoming = self._incoming(name)
        contents = [
            incoming.contents(each) | ({"uri": uri} if each["uri"] == real else {})
            for each in result["contents"]
        ]
        incoming.entrance.commit()
        return contents

    def prompt(self, name: str, arguments: Mapping[str, str] | None = None) -> Json:
        connector = connector_of(self._caller.policy.connectors, name)
        named = (
            link
            for link, entry in self._listed("prompts", connector)
            if name == link.name + SEPARATOR + entry["name"]
        )
        if connector is None or (link := next(named, None)) is None:
            raise ToolError("this user has no such prompt; list the prompts again")
        own_name = name.removeprefix(link.name + SEPARATOR)
        params = {"name": own_name, "arguments": self._released(name, arguments or {})}
        result = self._asked(link, "prompts/get", params)
        incoming = self._incoming(name)
        masked = {key: incoming.words(text) for key, text in _only(result, "description").items()}
        messages = [
            {"role": message["role"], "content": incoming.block(message["content"])}
            for message in result["messages"]
        ]
        incoming.entrance.commit()
        return {**masked, "messages": messages}

    def _listed(self, listing: Listing, only: str | None = None) -> Iterator[tuple[Link, Json]]:
        for link, entry in self._connected.listed(listing, only):
            prompt = link.name + SEPARATOR + entry["name"]
            if self._may_use(prompt if listing == "prompts" else _resource_of(link)):
                yield link, entry

    def _may_use(self, name: str) -> bool:
        return self._caller.identity.may_use(rule_for(self._caller.policy.tools, name).roles)

    def _incoming(self, name: str) -> Incoming:
        rule = rule_for(self._caller.policy.tools, name)
        return Incoming(self._caller, name, rule, self._connected.uri_keeper(name))

    def _origin(self, uri: str) -> tuple[Link, str | None]:
        """Return the connector to ask, and its own URI unless the model filled in a template."""
        if not self._connected.origins(uri):
            self.resources()
        for connector, real in self._connected.origins(uri):
            if (link := self._connected.link(connector)) and self._may_use(_resource_of(link)):
                return link, real
        fitting = [
            (len(start), link)
            for link, entry in self._listed("resourceTemplates")
            if uri.startswith(start := entry["uriTemplate"].partition("{")[0])
        ]
        if not fitting:
            raise ToolError("this user has no such resource; list the resources again")
        return max(fitting, key=lambda each: each[0])[1], None

    def _released(self, name: str, arguments: Mapping[str, str]) -> Json:
        frozen = freeze(self._caller, name, _NOTHING_RESTORED, plain(arguments))
        frozen.record(self._caller)
        return frozen.arguments

    def _asked(self, link: Link, method: str, params: Json) -> Json:
        result = link.request(method, params).result()
        if isinstance(result, Failure):
            raise ToolError(self._connected.explained(link, result))
        return result


def _resource_of(link: Link) -> str:
    """Return the name under which a connector's resources are audited and ruled."""
    return f"{link.name}{SEPARATOR}(resource)"


def _only(entry: Json, *keys: str) -> Json:
    return {key: entry[key] for key in keys if key in entry}
