"""The tools that an assistant has: all of the user's, the public ones, or none."""

from collections.abc import Mapping
from dataclasses import fields
from fnmatch import fnmatchcase

from garim.errors import ToolError
from garim.formats.providers.turns import ToolCall, ToolSchema
from garim.gate.caller import Caller
from garim.gate.tools import ToolResult, Tools, builtin
from garim.policy.console import Assistant
from garim.policy.model import Policy


class _PublicCaller(Caller):
    """To whom the tools describe, and default to, the public connections alone."""

    @property
    def policy(self) -> Policy:
        policy = self.gate.policy
        public = policy.console.public_sources.connections
        connections = {
            name: connection if name in public else connection.model_copy(update={"roles": ()})
            for name, connection in policy.connections.items()
        }
        return policy.model_copy(update={"connections": connections})


class Sources:
    """What a model is offered is also all that it can call."""

    def __init__(self, caller: Caller, assistant: Assistant) -> None:
        self._sources = assistant.sources
        self._public = caller.policy.console.public_sources
        if self._sources == "public":
            caller = _PublicCaller(*(getattr(caller, field.name) for field in fields(caller)))
        self._tools = Tools(caller)

    def schemas(self) -> list[ToolSchema]:
        return [
            ToolSchema(tool.name, tool.description, tool.input_schema)
            for tool in ([] if self._sources == "none" else self._tools.list())
            if self._has(tool.name)
        ]

    def call(self, call: ToolCall) -> ToolResult:
        if call.arguments is None:
            raise ToolError("the arguments are not a JSON object; write them again")
        if not self._has(call.name) or not self._reaches(call.name, call.arguments):
            self._tools.caller.record("tool_call", "refused", reason="NotThisAssistants")
            raise ToolError("this assistant has no such tool or connection")
        return self._tools.call(call.name, call.arguments)

    def _has(self, name: str) -> bool:
        if self._sources == "public":
            return name in builtin.NAMES or any(
                fnmatchcase(name, glob) for glob in self._public.tools
            )
        return self._sources == "all"

    def _reaches(self, name: str, arguments: Mapping[str, object]) -> bool:
        if self._sources == "all" or name not in builtin.NAMES:
            return True
        return arguments.get("connection") in (None, *self._public.connections)
