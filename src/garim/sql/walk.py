"""The state of one analysis."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from sqlglot import exp

from garim.columns.rules import Source
from garim.errors import QueryRefused
from garim.sql.parsing import Parsed
from garim.sql.schema import Relation, Schema
from garim.sql.values import Protection, Value

MARK = "\0"
"""Stands on both sides of a slot's number in written SQL. No query may hold it."""

_MAX_EFFORT = 20_000_000


class Output(NamedTuple):
    """A column of a query or a relation. `key` is the name to look it up by."""

    name: str
    key: str
    value: Value


class Rows(NamedTuple):
    """A query as it will be sent. Each output's `value.sql` is its name in that text."""

    sql: str
    outputs: list[Output]


class Slot(NamedTuple):
    """A place for bound values: a literal's `text`, or a `parameter` or an `attribute` by name.

    With `guards`, it is a list that whole protected columns are looked up in, and only then may
    it hold a token. `wrap` is the SQL around each value; `tidied` says the column is not as stored.
    """

    text: str | None = None
    parameter: str | None = None
    attribute: str | None = None
    guards: frozenset[Protection] = frozenset()
    wrap: tuple[str, str] = ("", "")
    tidied: bool = False
    null_test: bool = False
    in_list: bool = False


@dataclass(frozen=True)
class Setting:
    """Everything but the text that an analysis depends on.

    `row_scope` holds the condition on each limited table, by (schema, name).
    """

    schema: Schema
    protect: Callable[[Source], Protection]
    holds_token: Callable[[str], bool]
    row_scope: Mapping[tuple[str, str], str] = field(default_factory=dict)
    functions: frozenset[str] = frozenset()
    stored: dict[tuple[str, str], list[Output]] = field(default_factory=dict, compare=False)
    """Each table's columns, worked out once."""


class Walk:
    """What the analysis of one statement has gathered so far."""

    def __init__(self, setting: Setting, parsed: Parsed) -> None:
        self.setting = setting
        self.schema = setting.schema
        self.dialect = setting.schema.dialect
        self.engine = self.dialect.name
        self.parsed = parsed
        self.slots: dict[Slot, int] = {}
        self.relations: dict[tuple[str, str], Relation] = {}
        self.read: set[Source] = set()
        self.as_stored: set[str] = set()
        """The SQL of each reference to a protected column that nothing has changed."""
        self.personal: set[int | str] = set()
        """What was compared with a protected column: literals by position, parameters by name."""
        self.inside: list[Relation] = []
        """The views and row scopes being expanded. Their text is an administrator's."""
        self.in_row_scope = False
        self.scoped = 0
        self._names = 0
        self._effort = 0

    def slot(self, slot: Slot) -> str:
        return f"{MARK}{self.slots.setdefault(slot, len(self.slots))}{MARK}"

    def note_personal(self, node: exp.Expr) -> None:
        if not self.inside:
            for each in node.walk():
                if isinstance(each, exp.Placeholder | exp.Parameter):
                    self.personal.add(each.name)
                elif each.name and not isinstance(each, exp.Identifier | exp.Func):
                    self.personal.add(each.meta.get("start", -1))

    def new_name(self) -> str:
        """A name that no other relation in the statement has."""
        self._names += 1
        return f"garim_t{self._names}"

    def spend(self, sql: str) -> None:
        """Bound the work, which aliases and recursion can make exponential in the text."""
        self._effort += len(sql) + 40
        if self._effort > _MAX_EFFORT:
            raise QueryRefused("the query is too complex to check; split it into simpler ones")
