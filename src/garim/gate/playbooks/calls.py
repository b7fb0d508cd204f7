"""A tool step: one call or one for each row, each held until its own approval is decided."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from garim.errors import ApprovalRequired, GarimError
from garim.formats.writing.blocks import Table
from garim.gate.caller import Caller
from garim.gate.playbooks.values import Values
from garim.gate.tools import ToolResult, Tools
from garim.policy.playbooks.steps import ToolStep
from garim.store.runs.rows import Result, State

_COLUMNS = ("status", "result")
_PRECEDENCE: tuple[State, ...] = ("waiting", "failed", "done", "rejected")
"""The step is in the first of these states that any of its calls is in."""


class _Call(NamedTuple):
    state: State
    text: str
    """The tool's masked result, why there is none, or the approval that it waits for."""


def take_tool_step(
    caller: Caller, step: ToolStep, values: Values, waiting: Result | None
) -> Result:
    """Make the calls, or go on with those that were left `waiting`."""
    tools = Tools(caller)
    table = values.table(step.for_each) if step.for_each else Table((), [()])
    if waiting:
        table = Table((waiting.columns or ())[:-2], [row[:-2] for row in waiting.rows])
        calls = [_resumed(tools, _Call(*row[-2:])) for row in waiting.rows]
    else:
        # All are filled first, so that a wrong reference stops the step before any call.
        filled = [each.json(step.arguments) for each in values.repeats(step)]
        calls = [
            _made(partial(tools.call, step.tool, arguments, key=f"{caller.run}:{step.id}:{row}"))
            for row, arguments in enumerate(filled)
        ]
    state: State = min((call.state for call in calls), key=_PRECEDENCE.index, default="done")
    if not step.for_each and state != "waiting":
        return Result(step.id, step.kind, state, text=calls[0].text)
    return Result(
        step.id,
        step.kind,
        state,
        [*table.columns, *_COLUMNS],
        [(*row, *call) for row, call in zip(table.rows, calls, strict=True)],
        held=[call.text for call in calls if call.state == "waiting"],
    )


def _resumed(tools: Tools, call: _Call) -> _Call:
    if call.state != "waiting":
        return call
    now = _made(partial(tools.resume, call.text))
    rejected = now.state == "failed" and tools.approvals.get(call.text).state == "rejected"
    return _Call("rejected", now.text) if rejected else now


def _made(call: Callable[[], ToolResult]) -> _Call:
    try:
        return _Call("done", call().text)
    except ApprovalRequired as held:
        return _Call("waiting", held.id)
    except GarimError as error:
        return _Call("failed", str(error))
