"""A SQLite stand-in for each schema of a connection: the real columns, and made-up rows."""

import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import closing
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
from garim.sql.dialects import SQLITE
from garim.sql.schema import Field, Relation

NEW_TABLE = Source("drill_added_later", "drill_unruled")
NEW_VALUE = unusual(None, FIRST_SERIAL)
_SECONDS = 10


@dataclass
class Mirror:
    """`name` is the connection's, with the schema if it has several. `entry` is the real one."""

    name: str
    entry: Connection
    schema: str
    file: Path
    tables: dict[str, list[Planting]] = field(default_factory=dict)
    views: list[str] = field(default_factory=list)
    templates: dict[str, str] = field(default_factory=dict)
    row_scope: dict[str, str] = field(default_factory=dict)

    @property
    def columns(self) -> list[Planting]:
        return [column for columns in self.tables.values() for column in columns]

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
        mirrors = {}
        for schema in schemas:
            name = link.name if len(schemas) == 1 else f"{link.name}.{schema}"
            mirror = mirrors[folded(schema)] = Mirror(
                name, link.connection, schema, next(self._files)
            )
            own = [each for each in relations if each.schema == schema]
            with closing(sqlite3.connect(mirror.file, isolation_level=None)) as database:
                database.execute("PRAGMA synchronous = OFF")
                for relation in filter(governed.__contains__, own):
                    self._add_table(database, mirror, snapshot, relation)
                database.execute(
                    f"CREATE TABLE {NEW_TABLE.table} AS SELECT ? AS {NEW_TABLE.column}", [NEW_VALUE]
                )
                self._add_views(database, mirror, snapshot, [r for r in own if r not in governed])
        self._add_templates(mirrors, snapshot)
        return list(mirrors.values())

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
                translated = translation.condition(limit, snapshot.schema.dialect)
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
        self,
        database: sqlite3.Connection,
        mirror: Mirror,
        snapshot: Snapshot,
        views: list[Relation],
    ) -> None:
        # SQLite looks into a view only when it is read, so they can be made in any order.
        for view in views:
            names = ", ".join(SQLITE.quote(column.name) for column in view.fields)
            try:
                query = translation.unfiltered(view.definition or "", snapshot.schema.dialect)
                database.execute(f"CREATE VIEW {SQLITE.quote(view.name)} ({names}) AS {query}")
                mirror.views.append(view.name)
            except (GarimError, sqlite3.Error) as error:
                self._left_out("view", mirror, view.name, error)

    def _add_templates(self, mirrors: dict[str, Mirror], snapshot: Snapshot) -> None:
        dialect, first = snapshot.schema.dialect, next(iter(mirrors.values()))
        for name, template in snapshot.link.connection.templates.items():
            try:
                snapshot.plan(template.sql, (Layer.of(f"template:{name}", template),), False)
                named = translation.schemas_in(template.sql, dialect)
                if len(named) > 1:
                    raise GarimError("it reads several schemas")
                mirror = mirrors.get(min(named), first) if named else first
                mirror.templates[name] = translation.unfiltered(template.sql, dialect)
            except GarimError as error:
                self._left_out("template", first, name, error)

    def _left_out(self, path: str, mirror: Mirror, name: str, error: Exception) -> None:
        self._report.not_exercised(path, f"{mirror.name}: {name}", f"it has no stand-in: {error}")


def _declared(column: Field) -> str:
    """No type is given, so that SQLite keeps each cell as it is planted."""
    computed = " || ' ' || ".join(map(SQLITE.quote, column.reads))
    return SQLITE.quote(column.name) + (f" GENERATED ALWAYS AS ({computed})" if computed else "")
