"""A gate's tools: the Python functions registered with it, and its connectors."""

import functools
import inspect
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal

from garim.errors import PolicyError, ToolError
from garim.gate.caller import Caller
from garim.gate.recent import Recent
from garim.gate.tools import builtin
from garim.gate.tools.executor import Tools
from garim.gate.tools.functions import Function, reply_of
from garim.gate.tools.running import RUNNING
from garim.gate.tools.tool import Json, Reply, Tool, ToolResult
from garim.gate.tools.upload import UPLOAD
from garim.policy.parse import parse_rules
from garim.policy.tools import ToolRule, connector_of
from garim.sources.connectors import Connectors

if TYPE_CHECKING:
    from garim.gate.gate import Gate

_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")
_CLIENT_PREFIX = re.compile(r"mcp__.+?__|(?:mcp[_-])?garim(?:__|[_.:/-])")
_URIS_KEPT = 100_000


class Toolbox:
    """One for each gate. Connectors start when first needed, and stop with the gate."""

    def __init__(self, gate: "Gate") -> None:
        self._gate = gate
        self.functions: dict[str, Tool] = {}
        self.connectors = Connectors()
        self.uris: Recent[tuple[str, str | None, str], list[tuple[str, str]]] = Recent(_URIS_KEPT)
        """By user, conversation and the URI that a model was shown: the connector and its URI."""
        self.watchers: list[Callable[[Tool], Tool]] = []
        """For `garim.testing`: each may wrap a tool that is about to be called."""

    def register(
        self,
        function: Callable[..., Any] | None = None,
        /,
        *,
        name: str | None = None,
        description: str | None = None,
        outbound: bool = True,
        approval: Literal["required", "none"] | None = None,
        restore: Literal["all"] | Collection[str] | None = None,
        files: Mapping[str, Literal["text", "base64"]] | None = None,
        rules: Iterable[Mapping[str, object]] | None = None,
    ) -> Any:
        """Put a function behind the gate: `@gate.tool`, or `@gate.tool(outbound=False)`.

        A tool is taken to send data out unless it says otherwise. `approval`, `restore`, `files`
        and `rules` are as under `tools:` in the policy, whose word comes first. What is returned
        in the function's place goes through the executor, so other tools can call it.
        """
        policy = self._gate.policy
        named = {restore} if isinstance(restore, str) else set(restore or ())
        if unknown := named - {"all", *policy.kinds}:
            raise PolicyError(f"restore: {', '.join(sorted(unknown))} is not among the kinds")
        said = {"approval": approval, "restore": restore, "files": files}
        rule = ToolRule.model_validate(
            {key: value for key, value in said.items() if value is not None}
            | {"rules": parse_rules(rules, policy)}
        )

        def registered(code: Callable[..., Any]) -> Callable[..., Any]:
            own_name = name or code.__name__
            if not _NAME.fullmatch(own_name) or self.served_name(own_name) == own_name:
                raise PolicyError(
                    f"a tool cannot be called {own_name}; give it an unused name= of up to 64 "
                    "letters, digits, _ and -"
                )
            function = Function(code)

            def run(caller: Caller, arguments: Json) -> Reply | ToolResult:
                return reply_of(lambda: function(caller, arguments))

            self.functions[own_name] = Tool(
                own_name,
                run,
                "python",
                outbound,
                description or inspect.getdoc(code) or "",
                function.schema,
                rule=rule,
                place=own_name,
                objection=function.objection,
            )
            return _guarded(own_name, code, function.signature)

        return registered if function is None else registered(function)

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


def _guarded(
    name: str, code: Callable[..., Any], signature: inspect.Signature
) -> Callable[..., Any]:
    def call(*args: Any, **kwargs: Any) -> ToolResult:
        running = RUNNING.get()
        if running is None:
            raise ToolError(
                f'{name} is behind the gate; call session.tools.call("{name}", {{...}})'
            )
        return Tools(running.caller).call(name, signature.bind(*args, **kwargs).arguments)

    async def awaited(*args: Any, **kwargs: Any) -> ToolResult:
        return call(*args, **kwargs)

    guarded = functools.wraps(code)(awaited if inspect.iscoroutinefunction(code) else call)
    # Frameworks follow `__wrapped__`, which would lead round the check.
    del guarded.__wrapped__
    guarded.__dict__["__signature__"] = signature
    return guarded
