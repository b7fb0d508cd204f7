"""Which column a name means at one place in a query."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from sqlglot import exp

from garim.errors import QueryRefused
from garim.sql.refusals import mention, unknown
from garim.sql.values import Value, computed
from garim.sql.walk import Output, Rows, Walk


class Range(NamedTuple):
    """An item of FROM: the `key` that the caller knows it by, and our `alias` for it."""

    key: str
    alias: str
    outputs: list[Output]


class Readers(NamedTuple):
    """Expressions and queries contain each other; each reaches the other's reader here."""

    value: Callable[[exp.Expr, Scope], Value]
    rows: Callable[[exp.Expr, Scope], Rows]


@dataclass(slots=True)
class Scope:
    walk: Walk
    readers: Readers
    parent: Scope | None = None
    ctes: dict[str, Rows] = field(default_factory=dict)
    ranges: list[Range] = field(default_factory=list)
    columns: list[Output] = field(default_factory=list)
    """What `*` stands for, and what an unqualified name may mean."""
    aliases: dict[str, Value] = field(default_factory=dict)
    windows: dict[str, exp.Expr] = field(default_factory=dict)

    def value(self, node: exp.Expr) -> Value:
        return self.readers.value(node, self)

    def rows(self, node: exp.Expr) -> Rows:
        return self.readers.rows(node, self)

    def inner(self) -> Scope:
        return Scope(self.walk, self.readers, self)

    def key(self, name: exp.Expr) -> str:
        return self.walk.dialect.key(name.name, bool(name.args.get("quoted")))

    def outwards(self) -> Iterator[Scope]:
        scope: Scope | None = self
        while scope is not None:
            yield scope
            scope = scope.parent

    def find_range(self, name: exp.Expr) -> Range | None:
        key = self.key(name)
        for scope in self.outwards():
            if found := [each for each in scope.ranges if each.key == key]:
                if len(found) > 1:
                    table = mention(name, self.walk.schema)
                    raise QueryRefused(f"table {table} appears twice; give each an alias")
                return found[0]
        return None

    def range(self, name: exp.Expr) -> Range:
        if found := self.find_range(name):
            return found
        known = (each.key for scope in self.outwards() for each in scope.ranges)
        raise unknown("table or alias in FROM", name, known, self.walk.schema)

    def find_column(self, name: exp.Expr) -> Output | None:
        key = self.key(name)
        for scope in self.outwards():
            if found := self.pick(name, scope.columns):
                return found
            if key in scope.aliases:
                return Output(name.name, key, scope.aliases[key])
        return None

    def pick(self, name: exp.Expr, among: list[Output]) -> Output | None:
        key = self.key(name)
        found = [each for each in among if each.key == key]
        if len(found) > 1:
            column = mention(name, self.walk.schema)
            raise QueryRefused(f"column {column} is ambiguous; put its table before it")
        if not found:
            return None
        self.walk.read |= found[0].value.sources
        return found[0]

    def column(self, name: exp.Expr, table: exp.Expr | None = None) -> Output:
        if table is not None:
            among = self.range(table).outputs
            found = self.pick(name, among)
        else:
            found = self.find_column(name)
            among = [] if found else [each for s in self.outwards() for each in s.columns]
        if found:
            return found
        if table is None and self.walk.engine == "postgres" and (row := self.find_range(name)):
            return Output(name.name, row.key, self.whole_row(row))
        quoted = name.args.get("quoted") or name.name.startswith(("‘", "’", "“"))
        hint = "Strings take plain single quotes." if quoted else ""
        raise unknown("column", name, (each.name for each in among), self.walk.schema, hint)

    def whole_row(self, row: Range) -> Value:
        # COALESCE keeps `alias.*` as one value, and no column can be mistaken for it.
        value = computed(f"COALESCE({row.alias}.*)", (o.value for o in row.outputs), 0, strict=True)
        self.walk.read |= value.sources
        return value._replace(countable=True, constant=False)
