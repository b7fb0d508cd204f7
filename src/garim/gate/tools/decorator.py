"""`@gate.tool`: a Python function is put behind the gate, and a guard is left in its place."""

import functools
import inspect
import re
from collections.abc import Callable, Collection, Mapping
from typing import TYPE_CHECKING, Any, Literal, TypedDict, Unpack, overload

from pydantic import ValidationError

from garim.errors import PolicyError, ToolError
from garim.gate.tools.executor import Tools
from garim.gate.tools.functions import Function, reply_of
from garim.gate.tools.running import RUNNING
from garim.gate.tools.tool import Tool, ToolResult
from garim.policy.fields import did_you_mean
from garim.policy.parse import Rules, parse_rules
from garim.policy.tools import ToolRule

if TYPE_CHECKING:
    from garim.gate.gate import Gate

type Code = Callable[..., Any]

_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")


class ToolOptions(TypedDict, total=False):
    """The last four are as under `tools:` in the policy, whose word comes first."""

    name: str
    description: str
    outbound: bool
    approval: Literal["required", "none"]
    restore: Literal["all"] | Collection[str]
    files: Mapping[str, Literal["text", "base64"]]
    rules: Rules


class ToolDecorator:
    """`@gate.tool`, or `@gate.tool(outbound=False)`.

    A tool is taken to send data out unless it says otherwise. What is returned in the function's
    place goes through the executor, so other tools can call it.
    """

    def __init__(self, gate: Gate) -> None:
        self._gate = gate

    @overload
    def __call__(self, code: Code, /, **options: Unpack[ToolOptions]) -> Code: ...

    @overload
    def __call__(self, /, **options: Unpack[ToolOptions]) -> Callable[[Code], Code]: ...

    def __call__(self, code: Code | None = None, /, **options: Unpack[ToolOptions]) -> Code:
        if code is None:
            return lambda code: self(code, **options)
        if not callable(code):
            raise PolicyError("gate.tool takes a function; give a tool's name as name=")
        toolbox, name = self._gate.toolbox, options.get("name") or getattr(code, "__name__", "")
        if not _NAME.fullmatch(name) or toolbox.served_name(name) == name:
            raise PolicyError(
                f"a tool cannot be called {name}; give it an unused name= of up to 64 letters, "
                "digits, _ and -"
            )
        function = Function(code)
        toolbox.functions[name] = Tool(
            name,
            lambda caller, arguments: reply_of(lambda: function(caller, arguments)),
            "python",
            options.get("outbound") is not False,
            options.get("description") or inspect.getdoc(code) or "",
            function.schema,
            rule=self._rule(options),
            place=name,
            objection=function.objection,
        )
        return _guarded(name, code, function.signature)

    def _rule(self, options: Mapping[str, Any]) -> ToolRule:
        policy, known = self._gate.policy, list(ToolOptions.__annotations__)
        for key in options.keys() - known:
            raise PolicyError(f"gate.tool has no option {key}{did_you_mean(key, known)}")
        restore = options.get("restore") or ()
        named = {restore} if isinstance(restore, str) else set(restore)
        if unknown := named - {"all", *policy.kinds}:
            raise PolicyError(f"restore: {', '.join(sorted(unknown))} is not among the kinds")
        said = {key: options.get(key) for key in ("approval", "restore", "files")}
        said = {key: value for key, value in said.items() if value is not None}
        try:
            return ToolRule(**said, rules=parse_rules(options.get("rules"), policy))
        except ValidationError as error:
            [problem, *_] = error.errors()
        raise PolicyError(f"{problem['loc'][0]}: {problem['msg']}")


def _guarded(name: str, code: Code, signature: inspect.Signature) -> Code:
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
