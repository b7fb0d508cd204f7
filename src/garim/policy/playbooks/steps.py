"""The kinds of step that a playbook is made of."""

import re
from datetime import date
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Discriminator, Field, Tag, field_validator, model_validator

from garim.policy.fields import ConnectionName, Section, one_of
from garim.policy.playbooks.references import references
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
