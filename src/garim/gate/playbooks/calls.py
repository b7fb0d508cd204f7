"""A tool step: one call or one for each row, each held until its own approval is decided."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from garim.errors import ApprovalRequired, GarimError
from garim.formats.writing.blocks import Table
from garim.gate.caller import Caller
from garim.gate.playbooks.values import Values
from garim.gate.tools import ConnectorDown, ToolResult, Tools
from garim.policy.playbooks.steps import ToolStep
from garim.store.runs.rows import Result, State

_COLUMNS = ("status", "result")
_PRECEDENCE: tuple[State, ...] = ("queued", "waiting", "failed", "done", "rejected")
"""The step is in the first of these states that any of its calls is in. Queued, it waits."""


class _Call(NamedTuple):
    """One that is `queued` has not been made."""

    state: State
    text: str = ""
    """The tool's masked result, why there is none, or the approval that it waits for."""


class Calls:
    """While the connector is down, an approved call waits for it, and a new one if `patient`."""

    def __init__(self, caller: Caller, step: ToolStep, patient: bool) -> None:
        self._tools = Tools(caller)
        self._step = step
        self._patient = patient
        self._undecided = self._tools.approvals.undecided()
        self._reached = False
        self._down: str | None = None

    def take(self, values: Values, waiting: Result | None) -> Result:
        """Make the calls, or go on with those that were left `waiting`."""
        step = self._step
        table = values.table(step.for_each) if step.for_each else Table((), [()])
        before = [_Call("queued")] * len(table.rows)
        if waiting:
            before = [_Call(*row[-2:]) for row in waiting.rows]
        # All are filled first, so that a wrong reference stops the step before any call.
        filled = [each.json(step.arguments) for each in values.repeats(step)]
        calls = [
            self._next(row, *each) for row, each in enumerate(zip(before, filled, strict=True))
        ]
        state: State = min((call.state for call in calls), key=_PRECEDENCE.index, default="done")
        if state in ("queued", "waiting"):
            state = "waiting"
        elif not step.for_each:
            return Result(step.id, step.kind, state, text=calls[0].text)
        return Result(
            step.id,
            step.kind,
            state,
            [*table.columns, *_COLUMNS],
            [(*row, *call) for row, call in zip(table.rows, calls, strict=True)],
            held=[call.text for call in calls if call.state == "waiting"],
            down=self._down if state == "waiting" else None,
        )

    def _next(self, row: int, call: _Call, arguments: Any) -> _Call:
        now = call
        if call.state == "queued" and not self._down:
            now = self._made(partial(self._first, row, arguments))
        elif call.state == "waiting" and not self._down and call.text not in self._undecided:
            now = self._made(partial(self._tools.resume, call.text))
            if now.state == "failed" and self._tools.approvals.get(call.text).state == "rejected":
                now = _Call("rejected", now.text)
        if self._down and call.state == "queued":
            return _Call("queued" if self._patient else "failed", self._down)
        return call if self._down else now

    def _first(self, row: int, arguments: Any) -> ToolResult:
        # A call into a dead connection may or may not have acted, and could not be made again.
        if not self._reached:
            self._tools.reach(self._step.tool)
            self._reached = True
        key = f"{self._tools.caller.run}:{self._step.id}:{row}"
        return self._tools.call(self._step.tool, arguments, key=key)

    def _made(self, call: Callable[[], ToolResult]) -> _Call:
        try:
            return _Call("done", call().text)
        except ApprovalRequired as held:
            return _Call("waiting", held.id)
        except GarimError as error:
            if isinstance(error, ConnectorDown):
                self._down = str(error)
            return _Call("failed", str(error))
