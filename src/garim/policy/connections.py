"""The `connections:` section."""

from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from garim.policy.fields import DatabaseUrl, PolicyPath, RoleName, Section
from garim.policy.rules import Ruled

Seconds = Annotated[float, Field(gt=0, le=2_000_000)]


class Parameter(Section):
    """A template's parameter. `type: text` may be written as `text` alone."""

    type: Literal["text", "integer", "number", "date", "boolean"] = "text"
    description: str = ""
    required: bool = True
    """An optional parameter that is left out is NULL."""

    @model_validator(mode="before")
    @classmethod
    def _type_alone(cls, written: object) -> object:
        return {"type": written} if isinstance(written, str) else written


class Template(Ruled):
    """A named query with its own rules. `:name` in `sql` is a parameter, declared or not."""

    sql: str
    description: str = ""
    parameters: dict[str, Parameter] = Field(default_factory=dict)


class Connection(Ruled):
    """A database, and the rules for what is read from it."""

    url: DatabaseUrl = Field(repr=False)
    password_file: PolicyPath | None = None
    """A file that holds the password alone, so that the URL need not."""
    roles: tuple[RoleName, ...] | None = None
    catalogue: dict[str, str] = Field(default_factory=dict)
    """Business names, by `table` or `table.column`."""
    public: tuple[str, ...] = ()
    """Tables and columns whose names may stay in an answer."""
    templates: dict[str, Template] = Field(default_factory=dict)
    templates_only: bool = False
    row_scope: dict[str, Annotated[str, Field(min_length=1)]] = Field(default_factory=dict)
    """By table, the condition that the caller's rows meet. `:user` is the caller's id, and any
    other `:name` one of the caller's attributes."""
    unscoped_roles: tuple[RoleName, ...] = ()
    functions: tuple[Annotated[str, Field(pattern=r"^[A-Za-z_]\w*$")], ...] = ()
    """Further functions that an administrator vouches read no table."""
    spellings: Literal["any", "usual"] = "any"
    """Which spellings a token in a query finds. `any` scans the column; `usual` uses its index."""
    max_rows: int = Field(10_000, ge=1)
    timeout_seconds: Seconds = 30
    stream_timeout_seconds: Seconds = 3600

    @field_validator("functions")
    @classmethod
    def _any_case(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(name.lower() for name in names)

    @model_validator(mode="after")
    def _applies_as_written(self) -> Self:
        if self.unscoped_roles and not self.row_scope:
            raise ValueError("unscoped_roles has no effect without row_scope; add one")
        return self
