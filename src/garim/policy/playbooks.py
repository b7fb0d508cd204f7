"""The `playbooks:` section."""

import re
from collections.abc import Iterator
from datetime import UTC, date, datetime
from typing import Annotated, Any, ClassVar, Literal, Self
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import BeforeValidator, Discriminator, Field, Tag, field_validator, model_validator

from garim.policy.fields import ConnectionName, Section, did_you_mean, one_of
from garim.policy.playbooks_references import DATES, ROW, references
from garim.policy.rules import Rule

Plain = bool | int | float | date | str | None
Names = Annotated[tuple[str, ...], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)]
"""A list, or one name alone."""

_TOTAL = re.compile(r"(sum|mean|min|max|count|distinct)\((.+)\)|count(?:\(\))?")


class Step(Section):
    """One step. The key called `kind` says what it does, and `id` names its result."""

    kind: ClassVar[str]
    gives_table: ClassVar[bool] = False
    id: str

    @field_validator("id")
    @classmethod
    def _is_a_name(cls, id: str) -> str:
        if not re.fullmatch(r"[^\W\d]\w{0,59}", id):
            raise ValueError("an id has up to 60 letters, digits and _, and starts with a letter")
        return id

    @property
    def tables(self) -> tuple[str, ...]:
        """The earlier steps that it reads as tables."""
        return ()

    @property
    def texts(self) -> object:
        """Whatever may hold `{{ references }}`."""
        return None


class TableStep(Step):
    """A step whose result is a table."""

    gives_table = True
    stop_if_empty: bool = False


class ReadStep(TableStep):
    """Its rules lie under the connection's and the template's, and can only add masking."""

    connection: ConnectionName
    rules: tuple[Rule, ...] = ()
    arguments: dict[str, Any] = Field(default_factory=dict)

    @property
    def texts(self) -> object:
        return self.arguments


class QueryStep(ReadStep):
    """Run one statement. `arguments` fill its `:name`s."""

    kind = "query"
    query: str

    @field_validator("query")
    @classmethod
    def _takes_no_reference(cls, sql: str) -> str:
        if references(sql):
            raise ValueError("SQL takes no {{ }}; write :name, and give it under arguments:")
        return sql


class TemplateStep(ReadStep):
    """Run one of the connection's templates."""

    kind = "template"
    template: str


class Range(Section):
    """Both ends count as inside."""

    min: Plain = None
    max: Plain = None


class ReshapeStep(TableStep):
    """Rearrange an earlier table. The keys apply in the order in which they stand here."""

    kind = "reshape"
    reshape: str
    join: str | None = None
    on: Names = ()
    where: dict[str, Plain | tuple[Plain, ...] | Range] = Field(default_factory=dict)
    group_by: Names = ()
    totals: dict[str, str] = Field(default_factory=dict)
    pivot: str | None = None
    sort: Names = ()
    limit: int | None = Field(None, ge=1)
    columns: Annotated[
        dict[str, str],
        BeforeValidator(lambda v: {each: each for each in v} if isinstance(v, list) else v),
    ] = Field(default_factory=dict)
    """The columns to keep, and what each is to be called."""

    @property
    def tables(self) -> tuple[str, ...]:
        return (self.reshape, self.join) if self.join else (self.reshape,)

    @property
    def texts(self) -> object:
        return self.model_dump(include={"where"})

    @property
    def measures(self) -> dict[str, tuple[str, str | None]]:
        """Each total's function, and the column that it reads."""
        matches = {name: _TOTAL.fullmatch(total.strip()) for name, total in self.totals.items()}
        return {name: (m[1] or "count", m[2] and m[2].strip()) for name, m in matches.items() if m}

    @model_validator(mode="after")
    def _applies_as_written(self) -> Self:
        if wrong := self.totals.keys() - self.measures.keys():
            raise ValueError(
                f"the total {min(wrong)} is not valid; write count, or one of sum, mean, min, "
                "max, count and distinct with a column, as in sum(premium)"
            )
        if bool(self.join) != bool(self.on):
            raise ValueError("join and on go together; give both")
        if self.pivot and len(self.totals) != 1:
            raise ValueError("pivot needs exactly one entry under totals")
        if self.totals.keys() & set(self.group_by):
            raise ValueError("a total has the name of a group_by column; call it something else")
        return self


class RepeatedStep(Step):
    """With `for_each`, it is done once for each row of that table, which is `{{ row.column }}`."""

    for_each: str | None = None

    @property
    def tables(self) -> tuple[str, ...]:
        return (self.for_each,) if self.for_each else ()


class AskStep(RepeatedStep):
    """Ask a model. With `for_each`, the result is that table with a column for the answers."""

    kind = "ask"
    ask: str = Field(min_length=1)
    model: Annotated[str, one_of("models")] | None = None

    @property
    def texts(self) -> object:
        return self.ask


class ChartSettings(Section):
    """A chart of a report's first table."""

    type: Literal["column", "bar", "line", "area", "pie"] = "column"
    x: str | None = None
    y: Names = ()


class ReportStep(Step):
    """Write the earlier results that `content` names into a file."""

    kind = "report"
    report: str
    content: Names = Field(min_length=1)
    title: str | None = None
    chart: ChartSettings | None = None

    @field_validator("report")
    @classmethod
    def _can_be_written(cls, name: str) -> str:
        if not name.lower().endswith((".xlsx", ".csv", ".docx")):
            raise ValueError("a report's name ends in .xlsx, .csv or .docx")
        return name

    @property
    def texts(self) -> object:
        return [self.report, self.title, *self.parts]

    @property
    def parts(self) -> list[str]:
        """`content` as references."""
        return [name if references(name) else f"{{{{ {name} }}}}" for name in self.content]


class ToolStep(RepeatedStep):
    """Call a tool, with its approval. With `for_each`, each call is approved on its own."""

    kind = "tool"
    tool: str
    arguments: dict[str, Any] = Field(default_factory=dict)

    @property
    def texts(self) -> object:
        return self.arguments


KINDS = ("query", "template", "reshape", "ask", "report", "tool")


def _kind_of(step: object) -> str | None:
    if isinstance(step, Step):
        return f"[{step.kind}]"
    found = [kind for kind in KINDS if isinstance(step, dict) and kind in step]
    # In brackets, so that the tag is left out of the place that an error names.
    return f"[{found[0]}]" if len(found) == 1 else None


AnyStep = Annotated[
    Annotated[QueryStep, Tag("[query]")]
    | Annotated[TemplateStep, Tag("[template]")]
    | Annotated[ReshapeStep, Tag("[reshape]")]
    | Annotated[AskStep, Tag("[ask]")]
    | Annotated[ReportStep, Tag("[report]")]
    | Annotated[ToolStep, Tag("[tool]")],
    Discriminator(
        _kind_of,
        custom_error_type="step_kind",
        custom_error_message=f"a step has exactly one of the keys {', '.join(KINDS)}",
    ),
]


class Playbook(Section):
    """Steps that run as their owner or, if there is none, as whoever starts them."""

    title: str | None = None
    owner: Annotated[str, one_of("users")] | None = None
    schedule: str | None = None
    timezone: str | None = None
    """Of the schedule and of `{{ today }}`. The default is the machine's."""
    late_minutes: int = Field(60, ge=1, le=1_000_000)
    """How long after its time a scheduled run may still start."""
    steps: tuple[AnyStep, ...] = Field(min_length=1)

    def local(self, moment: datetime) -> datetime:
        """Return `moment` as the playbook's clock shows it."""
        return moment.astimezone(ZoneInfo(self.timezone) if self.timezone else None)

    def times(self, start: datetime, *, back: bool = False) -> Iterator[datetime]:
        """Yield the scheduled times after `start`, or going `back` before it."""
        from cronsim import CronSim

        if self.schedule:
            # The machine's zone is known only as an offset, so its times are counted without one.
            local = self.local(start) if self.timezone else self.local(start).replace(tzinfo=None)
            yield from (each.astimezone(UTC) for each in CronSim(self.schedule, local, back))

    @field_validator("steps", mode="before")
    @classmethod
    def _numbered(cls, steps: object) -> object:
        if not isinstance(steps, list):
            return steps
        return [
            {"id": f"step{number}", **step} if isinstance(step, dict) else step
            for number, step in enumerate(steps, 1)
        ]

    @field_validator("schedule")
    @classmethod
    def _is_cron(cls, schedule: str | None) -> str | None:
        from cronsim import CronSim, CronSimError

        if schedule is not None:
            try:
                if len(schedule.split()) != 5:
                    raise CronSimError("Wrong number of fields")
                CronSim(schedule, datetime.now(UTC))
            except CronSimError as error:
                raise ValueError(
                    f"not a cron schedule ({str(error).lower()}); give minute, hour, day, month "
                    'and weekday, as in "0 9 * * 1-5"'
                ) from None
        return schedule

    @field_validator("timezone")
    @classmethod
    def _is_zone(cls, name: str | None) -> str | None:
        try:
            return name and ZoneInfo(name).key
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise ValueError("unknown time zone; write one such as Asia/Seoul") from None

    @model_validator(mode="after")
    def _can_run(self) -> Self:
        if self.schedule and not self.owner:
            raise ValueError("a scheduled playbook runs as its owner; add owner:")
        earlier: dict[str, Step] = {}
        for step in self.steps:
            if step.id in (*earlier, ROW, *DATES):
                raise ValueError(f"the id {step.id} is taken; give the step another")
            if problem := next(_problems(step, earlier), None):
                raise ValueError(f"step {step.id}: {problem}")
            earlier[step.id] = step
        return self


def _problems(step: Step, earlier: dict[str, Step]) -> Iterator[str]:
    tables = [
        name
        for name, each in earlier.items()
        if each.gives_table or (isinstance(each, RepeatedStep) and each.for_each)
    ]
    for name in step.tables:
        if name not in tables:
            yield f'"{name}" is not an earlier step that gives a table{did_you_mean(name, tables)}'
    for written, reference in references(step.texts).items():
        if reference is None:
            yield f"{written} is not a reference; write {{{{ step }}}} or {{{{ step.column }}}}"
        elif reference.name == ROW:
            if not (isinstance(step, RepeatedStep) and step.for_each and reference.column):
                yield f"{written} needs for_each: and a column, as in {{{{ row.email }}}}"
        elif reference.name not in (*earlier, *DATES):
            mend = did_you_mean(reference.name, [*earlier, *DATES])
            yield f'"{reference.name}" is not an earlier step{mend}'
        elif reference.column and reference.name not in tables:
            yield f"{written} names a column, and {reference.name} is not a table"
        elif reference.shift and reference.name not in DATES:
            yield f"{written}: only {' and '.join(DATES)} can be counted from"
