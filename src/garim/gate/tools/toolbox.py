"""A gate's tools: the Python functions registered with it, and its connectors."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from garim.gate.recent import Recent
from garim.gate.tools import builtin
from garim.gate.tools.decorator import ToolDecorator
from garim.gate.tools.tool import Tool
from garim.gate.tools.upload import UPLOAD
from garim.policy.tools import connector_of
from garim.sources.connectors import Connectors

if TYPE_CHECKING:
    from garim.gate.gate import Gate

_CLIENT_PREFIX = re.compile(r"mcp__.+?__|(?:mcp[_-])?garim(?:__|[_.:/-])")
_URIS_KEPT = 100_000


class Toolbox:
    """One for each gate. Connectors start when first needed, and stop with the gate."""

    def __init__(self, gate: Gate) -> None:
        self._gate = gate
        self.register = ToolDecorator(gate)
        self.functions: dict[str, Tool] = {}
        self.connectors = Connectors()
        self.uris: Recent[tuple[str, str | None, str], list[tuple[str, str]]] = Recent(_URIS_KEPT)
        """By user, conversation and the URI that a model was shown: the connector and its URI."""
        self.watchers: list[Callable[[Tool], Tool]] = []
        """For `garim.testing`: each may wrap a tool that is about to be called."""

    def is_own(self, name: str) -> bool:
        """Say whether `name` is a built-in tool or a Python one."""
        return name in builtin.NAMES or name == UPLOAD.name or name in self.functions

    def served_name(self, name: str) -> str | None:
        """Return the gate's name for a tool that it serves, which a client may have prefixed."""
        connectors = self._gate.policy.connectors
        prefix = _CLIENT_PREFIX.match(name)
        for candidate in (name, *([name[prefix.end() :]] if prefix else [])):
            if self.is_own(candidate) or connector_of(connectors, candidate):
                return candidate
        return None

    def serves(self, name: str) -> bool:
        return self.served_name(name) is not None

    def watched(self, tool: Tool) -> Tool:
        for watcher in self.watchers:
            tool = replace(watcher(tool), ask=None)
        return tool

    def close(self) -> None:
        self.connectors.close()
