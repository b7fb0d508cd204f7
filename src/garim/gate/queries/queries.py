"""What one caller can ask of the policy's databases."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from garim.columns.cells import cell_text
from garim.columns.matching import folded
from garim.columns.rules import Column, Layer, RuleSet
from garim.errors import AccessDenied, InputRefused, PolicyError, QueryRefused
from garim.gate.caller import Caller
from garim.gate.entrance import Entrance
from garim.gate.queries import advice, reading
from garim.gate.queries.link import Link, Links
from garim.gate.queries.reading import Request
from garim.gate.tables import TableEntrance
from garim.masked import MaskedTable
from garim.policy.connections import Parameter
from garim.policy.fields import did_you_mean
from garim.policy.parse import Rules, parse_rules
from garim.sources.databases.database import dialect_of
from garim.sql.mentions import parameters_of
from garim.sql.schema import Relation, Schema
from garim.store.shown import shown_names

type Arguments = Mapping[str, object] | None

BATCH_ROWS = 10_000
SAMPLE_ROWS = 3


class TemplateInfo(NamedTuple):
    name: str
    description: str
    parameters: dict[str, Parameter]


class Description(NamedTuple):
    """`columns` has a row for each: its name, type, business name, masking, and permitted uses."""

    table: str
    business_name: str | None
    columns: MaskedTable
    sample: MaskedTable


class Queries:
    """Every method checks the caller's roles, and every row goes through `reading`."""

    def __init__(self, caller: Caller) -> None:
        self.caller = caller

    def connections(self) -> list[str]:
        """The connections that the caller may use."""
        may_use = self.caller.identity.may_use
        return [name for name, c in self.caller.policy.connections.items() if may_use(c.roles)]

    def dialect(self, connection: str) -> str:
        """Which SQL to write: `sqlite`, `postgres`, `mysql`, `tsql` or `oracle`."""
        return dialect_of(self._link(connection).connection.url).name

    def query(
        self,
        connection: str,
        sql: str,
        rules: Rules = None,
        *,
        arguments: Arguments = None,
        max_rows: int | None = None,
    ) -> MaskedTable:
        """Run one statement. `arguments` fill its `:name`s; `max_rows` can only lower the cap."""
        link = self._open_link(connection)
        request = self._request(sql, rules, arguments)
        return reading.read(self.caller, link, request, _cap(link, max_rows))

    def stream(
        self, connection: str, sql: str, rules: Rules = None, *, arguments: Arguments = None
    ) -> Iterator[MaskedTable]:
        """Yield the whole result in batches, with no row cap and in bounded memory."""
        link = self._open_link(connection)
        return reading.stream(self.caller, link, self._request(sql, rules, arguments), BATCH_ROWS)

    def templates(self, connection: str) -> list[TemplateInfo]:
        """The connection's templates, with every parameter. The database is not asked."""
        link = self._link(connection)
        return [
            TemplateInfo(
                name,
                template.description,
                {
                    each: template.parameters.get(each) or Parameter()
                    for each in parameters_of(template.sql, link.database.dialect)
                },
            )
            for name, template in link.connection.templates.items()
        ]

    def template(
        self,
        connection: str,
        name: str,
        arguments: Arguments = None,
        rules: Rules = None,
        *,
        max_rows: int | None = None,
    ) -> MaskedTable:
        """Run a template. An argument may be a token, or a list where it stands in `IN (:name)`."""
        link = self._link(connection)
        templates = link.connection.templates
        if name not in templates:
            raise QueryRefused(f"no such template; there are: {', '.join(templates) or 'none'}")
        template = templates[name]
        layers = (Layer.of(f"template:{name}", template), *self._call_layer(rules))
        request = Request(
            template.sql, layers, _named(arguments), template.parameters, "template", name
        )
        return reading.read(self.caller, link, request, _cap(link, max_rows))

    def tables(self, connection: str) -> MaskedTable:
        """A row for each table and view: `table`, `type` and `business_name`."""
        link = self._open_link(connection)
        schema = link.reread().schema
        listed = [relation for relation in schema.relations if relation.root is None]
        rows = [
            (
                schema.label(each),
                "table" if each.definition is None else "view",
                _business_name(link, each),
            )
            for each in listed
        ]
        reading.remember(self.caller, [relation.name for relation in listed])
        about = _about(Entrance(self.caller, "schema", action="read"), "table type business_name")
        return about.admit(about.rows(rows), connection=link.name)

    def describe(self, connection: str, table: str) -> Description:
        """A table's columns, and a few of the caller's rows, masked."""
        link = self._open_link(connection)
        snapshot = link.defining(table)
        relation = _relation(snapshot.schema, table)
        select = f"SELECT * FROM {relation.sql(snapshot.schema.dialect)}"
        request = Request(snapshot.schema.dialect.first_rows(select, SAMPLE_ROWS), path="schema")
        plan, rules = snapshot.plan(request.sql, (), False), snapshot.rules(())
        rows = []
        for field, column in zip(relation.fields, plan.columns, strict=True):
            decision = rules.decide(column)
            if decision.mode != "drop":
                extra = (*decision.rule.allow, *decision.rule.coarse) if decision.rule else ()
                business = _business_name(link, relation, field.name)
                # MySQL spells out an enum's values in its type.
                type = field.type if decision.mode == "pass" else field.type.partition("('")[0]
                allowed = ", ".join(extra) or None
                rows.append((field.name, type, business, decision.mode, decision.kind, allowed))
        entrance = Entrance(self.caller, "schema", action="read")
        about = _about(entrance, "column type business_name masking kind also_allowed")
        masked = about.rows(rows)
        sample = reading.read(self.caller, link, request, SAMPLE_ROWS, entrance)
        reading.remember(self.caller, [f"{relation.name}.{row[0]}" for row in rows])
        label = snapshot.schema.label(relation)
        return Description(label, _business_name(link, relation), about.committed(masked), sample)

    def shown_names(self) -> set[str]:
        """The names that this conversation was shown: `table`, `table.column` or a bare column."""
        caller = self.caller
        if caller.conversation is None:
            return set()
        return shown_names(caller.gate.store.database, caller.identity.id, caller.conversation)

    def suggest(self, connection: str, sql: str | None = None) -> list[advice.Suggestion]:
        """Columns to write rules for: those in `sql`, or else those of the last queries in the
        audit. The database is not asked."""
        link = self._link(connection)
        return (
            advice.from_audit(self.caller.gate, link)
            if sql is None
            else advice.from_text(link, sql)
        )

    def raw_column(self, connection: str, sql: str) -> Iterator[str]:
        """Yield an administrator's query unmasked, within the caller's rows, for a dictionary.

        Roles are not checked: a dictionary protects people from users who cannot query it, too.
        """
        link = self._links.get(connection, self.caller.gate.screens)
        seconds = link.connection.stream_timeout_seconds
        with reading.started(self.caller, link, Request(sql, None), seconds) as running:
            if len(running.plan.columns) != 1:
                raise PolicyError("a dictionary's query selects one column")
            while rows := running.reader.take(BATCH_ROWS):
                yield from (cell_text(cell) for (cell,) in rows if cell is not None)

    @property
    def _links(self) -> Links:
        return self.caller.gate.resource(Links, Links)

    def _link(self, connection: str) -> Link:
        screens = self.caller.gate.screens
        entry = screens.policy.connections.get(connection)
        if entry is None or not self.caller.identity.may_use(entry.roles):
            # One message for both, so that a closed connection cannot be told from none.
            names = ", ".join(self.connections())
            mend = f"this user has: {names}" if names else "add one with: garim init --db NAME=URL"
            raise AccessDenied(f"no such connection; {mend}")
        return self._links.get(connection, screens)

    def _open_link(self, connection: str) -> Link:
        link = self._link(connection)
        if link.connection.templates_only:
            self.caller.record("query", "refused", connection=connection, reason="TemplatesOnly")
            names = ", ".join(link.connection.templates) or "none"
            raise QueryRefused(f"connection {connection} runs templates only; there are: {names}")
        return link

    def _call_layer(self, rules: Rules) -> tuple[Layer, ...]:
        parsed = parse_rules(rules, self.caller.policy)
        return (Layer("call", parsed),) if parsed else ()

    def _request(self, sql: object, rules: Rules, arguments: Arguments) -> Request:
        if not isinstance(sql, str):
            raise InputRefused(f"a query is text, not {type(sql).__name__}")
        return Request(sql, self._call_layer(rules), _named(arguments))


def _about(entrance: Entrance, headings: str) -> TableEntrance:
    """For a table that tells of the schema, and holds none of its cells."""
    return TableEntrance(entrance, [Column(name, ()) for name in headings.split()], RuleSet([]))


def _named(arguments: object) -> Mapping[str, object]:
    if not isinstance(arguments, Mapping | None):
        raise InputRefused("arguments are given by name, as a mapping")
    return arguments or {}


def _cap(link: Link, max_rows: int | None) -> int:
    if max_rows is not None and not (isinstance(max_rows, int) and max_rows >= 1):
        raise InputRefused("max_rows is a whole number, at least 1")
    return min(link.connection.max_rows, max_rows or link.connection.max_rows)


def _relation(schema: Schema, table: str) -> Relation:
    found = schema.called(".".join(part.strip(' "`[]') for part in table.split(".")))
    found = schema.called(table) or found
    if not found:
        mend = did_you_mean(table, [schema.label(each) for each in schema.relations])
        raise QueryRefused(f"no such table{mend or '; list the tables first'}")
    return min(found, key=lambda each: (schema.label(each) != table, len(schema.label(each))))


def _business_name(link: Link, relation: Relation, *column: str) -> str | None:
    keys = ((relation.schema, relation.name, *column), (relation.name, *column), column)
    return next(filter(None, (link.catalogue.get(folded(".".join(key))) for key in keys)), None)
