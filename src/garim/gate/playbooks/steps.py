"""What each kind of step does. Whatever is kept of one has passed the entrance."""

import asyncio
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Literal, NamedTuple

from garim.columns.cells import STARS
from garim.columns.rules import Column, RuleSet
from garim.errors import ApprovalError, ApprovalRequired, GarimError, InputRefused, PolicyError
from garim.formats.writing.blocks import Chart, Table
from garim.gate.caller import Caller
from garim.gate.entrance import Entrance
from garim.gate.playbooks.reshaping import Reshaping
from garim.gate.playbooks.values import Values, markdown
from garim.gate.session import Session
from garim.gate.tables import TableEntrance
from garim.kinds import DERIVED
from garim.masked import Masked, MaskedTable
from garim.policy.models import Route, route
from garim.policy.playbooks import (
    AskStep,
    QueryStep,
    RepeatedStep,
    ReportStep,
    ReshapeStep,
    Step,
    TemplateStep,
    ToolStep,
)
from garim.policy.playbooks_references import BRACES
from garim.prompt import Prompt, build_prompt
from garim.store.runs_rows import Result, State
from garim.tokens.hashes import read_hash

MAX_REPEATS = 1000
CALL_COLUMNS = ("status", "result")


class _Call(NamedTuple):
    state: State
    text: str = ""
    """The tool's masked result, why there is none, or the approval that it waits for."""


class Steps:
    """Takes one step as `caller`, who carries the workflow, step and run ids."""

    def __init__(self, caller: Caller, values: Values) -> None:
        self._caller = caller
        self._session = Session(caller)
        self._values = values

    def take(self, step: Step, waiting: Result | None) -> Result:
        """Take the step, or go on with the result that was left `waiting`."""
        match step:
            case QueryStep() | TemplateStep():
                return self._read(step)
            case ReshapeStep():
                return self._reshape(step)
            case AskStep():
                return self._ask(step)
            case ReportStep():
                return self._report(step)
        assert isinstance(step, ToolStep)
        return self._tool(step, waiting)

    def _read(self, step: QueryStep | TemplateStep) -> Result:
        sql, arguments = self._session.sql, self._values.fill(step.arguments)
        if isinstance(step, QueryStep):
            table = sql.query(step.connection, step.query, step.rules, arguments=arguments)
        else:
            table = sql.template(step.connection, step.template, arguments, step.rules)
        if table.truncated:
            raise InputRefused(
                f"the result has more than {len(table.rows):,} rows, and later steps would miss "
                f"the rest; narrow the query, or raise max_rows for {step.connection}"
            )
        return Result(step.id, step.kind, "done", table.columns, table.rows, notes=table.warnings)

    def _reshape(self, step: ReshapeStep) -> Result:
        where = self._values.fill(step.model_dump()["where"])
        reshaped = Reshaping(step, where, self._masking)(*map(self._values.table, step.tables))
        table = admitted(self._caller, reshaped)
        return Result(step.id, step.kind, "done", table.columns, table.rows)

    def _masking(self, cell: str) -> Literal["token", "opaque"] | None:
        token = self._caller.gate.screens.syntax.read(cell)
        if STARS in cell or (token and token.kind == DERIVED.name):
            return "opaque"
        return "token" if token or read_hash(cell) else None

    def _ask(self, step: AskStep) -> Result:
        chosen = self._model(step)
        answers = [self._answer(chosen, step.ask, values) for values in self._repeats(step)]
        if not step.for_each:
            return Result(step.id, step.kind, text=answers[0])
        table = self._values.table(step.for_each)
        rows = [(*row, answer) for row, answer in zip(table.rows, answers, strict=True)]
        return Result(step.id, step.kind, "done", [*table.columns, step.id], rows)

    def _model(self, step: AskStep) -> Route:
        models, may_use = self._caller.policy.models, self._caller.identity.may_use
        name = step.model or next((n for n, m in models.items() if may_use(m.roles)), None)
        if name is None:
            raise PolicyError("there is no model to ask; add one under models:")
        return route(models, may_use, name)

    def _answer(self, chosen: Route, question: str, values: Values) -> str:
        request = Entrance(self._caller, "model_request", typed=True)
        # A table was masked by its rules, which say what passes. The rest is masked as typed.
        parts, words = [], ""
        for written in BRACES.split(question):
            if table := values.whole_table(written):
                entrance = _as_it_stands(request, table)
                rows = markdown(Table(entrance.names, entrance.rows(table.rows)))
                parts += [*request.texts([words]), f"\n\n{rows}\n\n"]
                words = ""
            else:
                words += values.text(written)
        text = "".join([*parts, *request.texts([words])]).strip()
        prompt = build_prompt(request.admit(text, model=chosen.name))
        reply = Entrance(self._caller, "model_reply", typed=True)
        [answer] = reply.texts([asyncio.run(_completion(chosen, prompt))])
        return reply.admit(answer, model=chosen.name).text

    def _report(self, step: ReportStep) -> Result:
        values = self._values
        content: list[Masked | str] = [
            admitted(self._caller, table)
            if (table := values.whole_table(each))
            else values.text(each)
            for each in step.parts
        ]
        path = self._session.files.report(
            values.text(step.report),
            content,
            title=step.title and values.text(step.title),
            chart=step.chart and Chart(step.chart.type, step.chart.x, step.chart.y),
        )
        return Result(step.id, step.kind, file=path.name)

    def _tool(self, step: ToolStep, waiting: Result | None) -> Result:
        if waiting:
            calls = [_Call(*row[-2:]) for row in waiting.rows]
            calls = [self._call(step, c.text) if c.state == "waiting" else c for c in calls]
            rows = [row[:-2] for row in waiting.rows]
            columns = (waiting.columns or ())[:-2]
        else:
            # All are filled first, so that a wrong reference stops the step before any call.
            filled = [values.json(step.arguments) for values in self._repeats(step)]
            calls = [self._call(step, row, arguments) for row, arguments in enumerate(filled)]
            table = self._values.table(step.for_each) if step.for_each else Table((), [()])
            columns, rows = table.columns, list(table.rows)
        states = {call.state for call in calls}
        order: tuple[State, ...] = ("waiting", "failed", "done", "rejected")
        state = next((each for each in order if each in states), "done")
        if not step.for_each and state != "waiting":
            return Result(step.id, step.kind, state, text=calls[0].text)
        return Result(
            step.id,
            step.kind,
            state,
            [*columns, *CALL_COLUMNS],
            [(*row, *call) for row, call in zip(rows, calls, strict=True)],
            held=[call.text for call in calls if call.state == "waiting"],
        )

    def _call(self, step: ToolStep, which: int | str, arguments: Any = None) -> _Call:
        """Make the call for a row, or resume the one that an approval holds."""
        tools, caller = self._session.tools, self._caller
        try:
            if isinstance(which, str):
                return _Call("done", tools.resume(which).text)
            key = f"{caller.run}:{step.id}:{which}"
            return _Call("done", tools.call(step.tool, arguments, key=key).text)
        except ApprovalRequired as held:
            return _Call("waiting", held.id)
        except GarimError as error:
            refused = isinstance(error, ApprovalError) and isinstance(which, str)
            rejected = refused and tools.approvals.get(str(which)).state == "rejected"
            return _Call("rejected" if rejected else "failed", str(error))

    def _repeats(self, step: RepeatedStep) -> Iterator[Values]:
        if not step.for_each:
            yield self._values
            return
        columns, rows = self._values.table(step.for_each)
        if len(rows) > MAX_REPEATS:
            raise InputRefused(f"for_each takes at most {MAX_REPEATS:,} rows; narrow the table")
        yield from (replace(self._values, row=Table(columns, [row])) for row in rows)


def admitted(caller: Caller, table: Table) -> MaskedTable:
    """Bring a table of this run's tokens through the entrance again."""
    entrance = _as_it_stands(Entrance(caller, "table", typed=True), table)
    return entrance.admit(entrance.rows(table.rows))


def _as_it_stands(entrance: Entrance, table: Table) -> TableEntrance:
    return TableEntrance(entrance, [Column(name, ()) for name in table.columns], RuleSet([]))


async def _completion(chosen: Route, prompt: Prompt) -> str:
    from garim.formats.providers.turns import Message, Usage
    from garim.sources.providers import Providers

    request = prompt.to_anthropic()
    messages = [Message(each["role"], each["content"]) for each in request["messages"]]
    async with Providers() as providers:
        parts = [part async for part in providers.chat(chosen, request["system"], messages)]
    if any(isinstance(part, Usage) and part.truncated for part in parts):
        raise InputRefused("the model's answer was cut off at its length limit; ask for less")
    return "".join(part for part in parts if isinstance(part, str))
