"""What each kind of step does. Whatever is kept of one has passed the entrance."""

import asyncio
from typing import Literal

from garim.columns.cells import STARS
from garim.columns.rules import Column, RuleSet
from garim.errors import GarimError, InputRefused, PolicyError
from garim.formats.writing.blocks import Chart, Table
from garim.gate.caller import Caller
from garim.gate.entrance import Entrance
from garim.gate.playbooks.calls import Calls
from garim.gate.playbooks.reshaping import Reshaping
from garim.gate.playbooks.values import Values, markdown
from garim.gate.session import Session
from garim.gate.tables import TableEntrance
from garim.kinds import DERIVED
from garim.masked import Masked, MaskedTable
from garim.policy.fields import did_you_mean
from garim.policy.models import Route, route
from garim.policy.playbooks import Playbook
from garim.policy.playbooks.references import BRACES
from garim.policy.playbooks.steps import (
    AskStep,
    QueryStep,
    ReportStep,
    ReshapeStep,
    Step,
    TemplateStep,
    ToolStep,
)
from garim.prompt import Prompt, build_prompt
from garim.store.runs.rows import Result
from garim.tokens.hashes import read_hash
lazy from garim.formats.providers.turns import Message, Usage
lazy from garim.sources.providers import Providers


class Steps:
    """Takes one step as `caller`, who carries the workflow, step and run ids."""

    def __init__(self, caller: Caller, values: Values) -> None:
        self._caller = caller
        self._session = Session(caller)
        self._values = values

    def take(self, step: Step, waiting: Result | None, patient: bool) -> Result:
        """Take the step, or go on with its `waiting` result. `patient` is as for `Calls`."""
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
        return Calls(self._caller, step, patient).take(self._values, waiting)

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
        chosen = _model(self._caller, step)
        answers = [self._answer(chosen, step.ask, values) for values in self._values.repeats(step)]
        if not step.for_each:
            return Result(step.id, step.kind, text=answers[0])
        table = self._values.table(step.for_each)
        rows = [(*row, answer) for row, answer in zip(table.rows, answers, strict=True)]
        return Result(step.id, step.kind, "done", [*table.columns, step.id], rows)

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
            chart=Chart(**dict(step.chart)) if step.chart else None,
        )
        return Result(step.id, step.kind, file=path.name)


def check_ready(caller: Caller, playbook: Playbook) -> None:
    """Refuse now what would otherwise stop the run after some of it had been sent."""
    for step in playbook.steps:
        try:
            if isinstance(step, QueryStep | TemplateStep):
                names = [each.name for each in Session(caller).sql.templates(step.connection)]
                if isinstance(step, TemplateStep) and step.template not in names:
                    raise PolicyError(f"no such template{did_you_mean(step.template, names)}")
            elif isinstance(step, AskStep):
                _model(caller, step)
            elif isinstance(step, ToolStep) and not caller.gate.toolbox.serves(step.tool):
                raise PolicyError("no such tool; a connector's is written as in mail__send")
        except GarimError as error:
            raise PolicyError(f"step {step.id}: {error}") from None


def _model(caller: Caller, step: AskStep) -> Route:
    models, may_use = caller.policy.models, caller.identity.may_use
    name = step.model or next((name for name, m in models.items() if may_use(m.roles)), None)
    if name is None:
        raise PolicyError("there is no model to ask; add one under models:")
    return route(models, may_use, name)


def admitted(caller: Caller, table: Table) -> MaskedTable:
    """Bring a table of this run's tokens through the entrance again."""
    entrance = _as_it_stands(Entrance(caller, "table", typed=True), table)
    return entrance.admit(entrance.rows(table.rows))


def _as_it_stands(entrance: Entrance, table: Table) -> TableEntrance:
    return TableEntrance(entrance, [Column(name, ()) for name in table.columns], RuleSet([]))


async def _completion(chosen: Route, prompt: Prompt) -> str:
    request = prompt.to_anthropic()
    messages = [Message(each["role"], each["content"]) for each in request["messages"]]
    async with Providers() as providers:
        parts = [part async for part in providers.chat(chosen, request["system"], messages)]
    if any(isinstance(part, Usage) and part.truncated for part in parts):
        raise InputRefused("the model's answer was cut off at its length limit; ask for less")
    return "".join(part for part in parts if isinstance(part, str))
