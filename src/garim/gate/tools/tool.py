"""What a tool is to the executor, wherever it comes from."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from garim.errors import ToolError
from garim.formats.json_values import Json
from garim.gate.caller import Caller
from garim.masked import Masked
from garim.policy.tools import UNLISTED, ToolRule

type Origin = Literal["builtin", "python", "connector"]


class ConnectorDown(ToolError):
    """The connector could not be reached. Nothing was sent, so the call may be made again."""


@dataclass(frozen=True)
class ToolResult:
    """What a model may see of a call: as text, as JSON, and as MCP content blocks."""

    masked: Masked
    data: Any = None
    content: Sequence[Json] = ()

    @classmethod
    def of(cls, masked: Masked, data: Any = None) -> ToolResult:
        return cls(masked, data, [text_block(masked.text)])

    @property
    def text(self) -> str:
        return self.masked.text


@dataclass(frozen=True)
class Reply:
    """What a tool gave back, not yet masked. `unknown` means that it may or may not have acted."""

    content: Sequence[Json] = field(default=(), repr=False)
    data: Any = field(default=None, repr=False)
    state: Literal["sent", "failed", "unknown"] = "sent"
    given: Sequence[str] = field(default=(), repr=False)
    """Masked texts that the gate gave the tool. Their tokens, and no others, it may hand back."""


@dataclass(frozen=True)
class Tool:
    """`run` gets the final arguments. Only the executor calls it."""

    name: str
    run: Callable[[Caller, Json], Reply | ToolResult]
    source: Origin
    outbound: bool = True
    description: str = ""
    input_schema: Json = field(default_factory=lambda: {"type": "object"})
    annotations: Mapping[str, bool] = field(default_factory=dict)
    rule: ToolRule = UNLISTED
    """Applies where the policy says nothing."""
    place: str = ""
    """Where it sends to, for the approver."""
    definition: object = field(default=None, repr=False)
    """An approval holds only while this stays the same."""
    objection: Callable[[Caller, Json], str | None] = lambda caller, arguments: None
    """Says why final arguments would not do, before anyone is asked to approve them."""
    ask: Callable[[Json], Awaitable[Reply]] | None = None
    """`run`, for a connector's tool, to be awaited on the connectors' own loop."""


class ToolInfo(NamedTuple):
    """A tool as a model may be told of it."""

    name: str
    description: str
    input_schema: Json
    outbound: bool
    needs_approval: bool
    source: Origin
    annotations: Mapping[str, bool]


class Outside(NamedTuple):
    """A tool that another framework runs. `run` gets the final arguments."""

    name: str
    run: Callable[[Json], Any]
    outbound: bool = True


def text_block(text: str) -> Json:
    return {"type": "text", "text": text}
