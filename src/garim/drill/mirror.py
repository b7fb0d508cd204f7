"""A SQLite stand-in for each schema of a connection: the real columns, and made-up rows."""

import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from itertools import count
from pathlib import Path
from typing import Any

from garim.columns.matching import folded
from garim.columns.rules import Layer, Source
from garim.drill import planting, translation
from garim.drill.made_up import FIRST_SERIAL, unusual
from garim.drill.planting import Planting
from garim.drill.report import Report, Verdict
from garim.errors import GarimError
from garim.gate.queries.link import Link, Snapshot
from garim.gate.queries.survey import proposals
from garim.gate.screens import Screens
from garim.policy.connections import Connection
from garim.policy.model import Policy
from garim.sql.dialects import SQLITE, Dialect
from garim.sql.schema import Field, Relation

NEW_TABLE = Source("drill_added_later", "drill_unruled")
NEW_VALUE = unusual(None, FIRST_SERIAL)
_SECONDS = 10


@dataclass
class Mirror:
    """`name` is the connection's, with the schema if it has several. `entry` is the real one."""

    name: str
    connection: str
    entry: Connection
    dialect: Dialect
    schema: str
    file: Path
    tables: dict[str, list[Planting]] = field(default_factory=dict)
    views: list[str] = field(default_factory=list)
    templates: dict[str, str] = field(default_factory=dict)
    row_scope: dict[str, str] = field(default_factory=dict)

    @property
    def columns(self) -> list[Planting]:
        return [*columns for columns in self.tables.values()]

    def written(self) -> dict[str, Any]:
        """Return the stand-in's entry under `connections:`."""
        kept = {"roles", "unknown_column_action", "templates_only", "functions"}
        templates = self.entry.templates
        return self.entry.model_dump(include=kept, exclude_unset=True) | {
            "url": f"sqlite:///{self.file}",
            "timeout_seconds": _SECONDS,
            "rules": translation.rules_within(self.schema, self.entry.rules),
            "row_scope": self.row_scope,
            "templates": {
                name: templates[name].model_dump(include=kept, exclude_unset=True)
                | {
                    "sql": sql,
                    "rules": translation.rules_within(self.schema, templates[name].rules),
                }
                for name, sql in self.templates.items()
            },
        }


def mirror_for(mirrors: Sequence[Mirror], connection: str, sql: str) -> Mirror:
    """Return the stand-in for the schema that a query reads."""
    own = [mirror for mirror in mirrors if mirror.connection == connection]
    if not own:
        raise GarimError(f"{connection} has no stand-in")
    named = translation.schemas_in(sql, own[0].dialect)
    if len(named) > 1:
        raise GarimError("it reads several schemas")
    return next((mirror for mirror in own if folded(mirror.schema) in named), own[0])


def mirror_with(mirrors: Sequence[Mirror], connection: str, template: str) -> Mirror:
    for mirror in mirrors:
        if mirror.connection == connection and template in mirror.templates:
            return mirror
    raise GarimError(f"the template {template} has no stand-in")


@contextmanager
def one_row_each(mirrors: Sequence[Mirror]) -> Iterator[None]:
    """Keep only the rows of amounts and unusual spellings, so that sums and look-ups work."""
    with ExitStack() as stack:
        for mirror in mirrors:
            database, whole = (
                stack.enter_context(closing(sqlite3.connect(file, isolation_level=None)))
                for file in (mirror.file, ":memory:")
            )
            database.execute("PRAGMA synchronous = OFF")
            database.backup(whole)
            stack.callback(whole.backup, database)
            for table in mirror.tables:
                database.execute(f"DELETE FROM {SQLITE.quote(table)} WHERE _rowid_ = 1")
        yield


class Mirrors:
    """Reads each real database's schema and samples. No sampled value is kept or copied."""

    def __init__(
        self, policy: Policy, folder: Path, accepted: Collection[str], report: Report
    ) -> None:
        self._screens = Screens(policy, ())
        self._files = (folder / f"stand-in-{number}.db" for number in count())
        self._accepted = [folded(name) for name in accepted]
        self._report = report
        self._serials = count(FIRST_SERIAL + 1)
        # Plain columns of one name hold the same cells, so that a join on that name finds rows.
        self._plain_serials: dict[str, int] = defaultdict(count().__next__)

    def __iter__(self) -> Iterator[Mirror]:
        for name in self._screens.policy.connections:
            try:
                link = Link(name, self._screens)
                with closing(link.database):
                    yield from self._of(link.snapshot())
            except GarimError as refusal:
                # A database that is left out whole must not look like a clean drill to a script.
                with self._report.check("connection", name) as check:
                    check.note(Verdict.FAULT, f"none of its rules was exercised: {refusal}")

    def _of(self, snapshot: Snapshot) -> list[Mirror]:
        link = snapshot.link
        _ = snapshot.warnings, snapshot.row_scope  # Each raises if it would stop every query.
        relations = [each for each in snapshot.schema.relations if each.root is None]
        governed = set(snapshot.governed())
        present = {each.schema for each in relations} or {"main"}
        schemas = [
            s for s in dict.fromkeys([*snapshot.schema.path, *sorted(present)]) if s in present
        ]
        mirrors = []
        for schema in schemas:
            name = link.name if len(schemas) == 1 else f"{link.name}.{schema}"
            dialect, file = snapshot.schema.dialect, next(self._files)
            mirrors.append(
                mirror := Mirror(name, link.name, link.connection, dialect, schema, file)
            )
            own = [each for each in relations if each.schema == schema]
            with closing(sqlite3.connect(mirror.file, isolation_level=None)) as database:
                database.execute("PRAGMA synchronous = OFF")
                for relation in filter(governed.__contains__, own):
                    self._add_table(database, mirror, snapshot, relation)
                database.execute(
                    f"CREATE TABLE {NEW_TABLE.table} AS SELECT ? AS {NEW_TABLE.column}", [NEW_VALUE]
                )
                self._add_views(database, mirror, [r for r in own if r not in governed])
        self._add_templates(mirrors, snapshot)
        return mirrors

    def _add_table(
        self, database: sqlite3.Connection, mirror: Mirror, snapshot: Snapshot, relation: Relation
    ) -> None:
        columns = list(self._plantings(snapshot, relation))
        table = SQLITE.quote(relation.name)
        try:
            database.execute(f"CREATE TABLE {table} ({', '.join(map(_declared, relation.fields))})")
            database.executemany(
                f"INSERT INTO {table} VALUES ({', '.join('?' * len(columns))})",
                zip(*(column.cells for column in columns), strict=True),
            )
        except sqlite3.Error as error:
            self._left_out("table", mirror, relation.name, error)
            return
        mirror.tables[relation.name] = columns
        if limit := snapshot.row_scope.get((relation.schema, relation.name)):
            try:
                translated = translation.condition(limit, mirror.dialect)
                probe = f"SELECT 1 FROM {table} WHERE {translated}"
                database.execute(probe, translation.parameters(probe))
                mirror.row_scope[relation.name] = translated
            except (GarimError, sqlite3.Error) as error:
                self._left_out("row scope", mirror, relation.name, error)

    def _plantings(self, snapshot: Snapshot, relation: Relation) -> Iterator[Planting]:
        rules, guess_names = snapshot.rules(()), self._screens.policy.guess_names
        for column, found in zip(relation.fields, proposals(snapshot, [relation]), strict=True):
            if column.reads:
                continue
            source = relation.source(column.name)
            decision = rules.for_source(source)
            if planting.is_plain(found.proposal, decision):
                yield planting.plain(source, decision, self._plain_serials[folded(column.name)])
                continue
            serial = next(self._serials)
            planted = planting.personal(source, found.proposal, decision, serial, guess_names)
            names = folded(str(source)), folded(f"{snapshot.link.name}.{source}")
            if any(fnmatchcase(name, accepted) for name in names for accepted in self._accepted):
                planted.allowed.update(dict.fromkeys(planted.values, "accepted with --accept"))
            yield planted

    def _add_views(
        self, database: sqlite3.Connection, mirror: Mirror, views: list[Relation]
    ) -> None:
        # SQLite looks into a view only when it is read, so they can be made in any order.
        for view in views:
            names = ", ".join(SQLITE.quote(column.name) for column in view.fields)
            try:
                query = translation.unfiltered(view.definition or "", mirror.dialect)
                database.execute(f"CREATE VIEW {SQLITE.quote(view.name)} ({names}) AS {query}")
                mirror.views.append(view.name)
            except (GarimError, sqlite3.Error) as error:
                self._left_out("view", mirror, view.name, error)

    def _add_templates(self, mirrors: list[Mirror], snapshot: Snapshot) -> None:
        for name, template in snapshot.link.connection.templates.items():
            try:
                snapshot.plan(template.sql, (Layer.of(f"template:{name}", template),), False)
                mirror = mirror_for(mirrors, snapshot.link.name, template.sql)
                mirror.templates[name] = translation.unfiltered(template.sql, mirror.dialect)
            except GarimError as error:
                self._left_out("template", mirrors[0], name, error)

    def _left_out(self, path: str, mirror: Mirror, name: str, error: Exception) -> None:
        self._report.not_exercised(path, f"{mirror.name}: {name}", f"it has no stand-in: {error}")


def _declared(column: Field) -> str:
    """No type is given, so that SQLite keeps each cell as it is planted."""
    computed = " || ' ' || ".join(map(SQLITE.quote, column.reads))
    return SQLITE.quote(column.name) + (f" GENERATED ALWAYS AS ({computed})" if computed else "")
