"""Each list of column rules in the policy, and how it stands against the database's columns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from garim.columns.matching import matcher
from garim.columns.rules import Column, Decision, Layer, RuleSet, Source
from garim.columns.suggest.rules import Proposal, Sampled, propose
from garim.errors import GarimError
from garim.gate.administration import require_admin
from garim.gate.caller import Caller
from garim.gate.queries import advice
from garim.gate.queries.link import Links, Snapshot
from garim.kinds import PERSONAL
from garim.policy.model import Policy
from garim.policy.parse import Location
from garim.policy.playbooks.steps import QueryStep, TemplateStep
from garim.policy.rules import Rule

MAX_HINTS = 60


@dataclass(frozen=True)
class Place:
    """Where one layer of rules stands. `above` are the layers that it cannot loosen.

    `key` names it: a connection, a connection and a template, or a playbook and a step.
    """

    key: dict[str, str]
    location: Location
    connection: str
    layer: Layer
    above: tuple[Layer, ...] = ()
    sql: str | None = None


def places(policy: Policy) -> Iterator[Place]:
    """Yield each connection and its templates, and then each step that reads a database."""
    tops = {name: Layer.of(f"connection:{name}", c) for name, c in policy.connections.items()}
    for name, connection in policy.connections.items():
        at = ("connections", name)
        yield Place({"connection": name}, at, name, tops[name])
        for each, template in connection.templates.items():
            layer = Layer.of(f"template:{each}", template)
            key = {"connection": name, "template": each}
            yield Place(key, (*at, "templates", each), name, layer, (tops[name],), template.sql)
    for name, playbook in policy.playbooks.items():
        for index, step in enumerate(playbook.steps):
            if not isinstance(step, QueryStep | TemplateStep):
                continue
            above, sql = [tops[step.connection]], getattr(step, "query", None)
            templates = policy.connections[step.connection].templates
            if isinstance(step, TemplateStep) and (used := templates.get(step.template)):
                above.append(Layer.of(f"template:{step.template}", used))
                sql = used.sql
            yield Place(
                {"playbook": name, "step": step.id},
                ("playbooks", name, "steps", index),
                step.connection,
                Layer("call", step.rules),
                tuple(above),
                sql,
            )


class Field(NamedTuple):
    """A column of a table or of a query, and what its name and type say that it holds."""

    column: Column
    type: str
    proposal: Proposal


class Hint(NamedTuple):
    """A rule to add. `queries` is how many recent ones read the column."""

    match: str
    proposal: Proposal
    queries: int = 0


@dataclass(frozen=True)
class Survey:
    """The columns that a place's rules can apply to, by table. A query is one unnamed table.

    Only the database's schema is read for it. `problem` says why there are no columns.
    """

    place: Place
    tables: dict[str, Sequence[tuple[Column, str]]] = field(default_factory=dict)
    recent: Sequence[advice.Suggestion] = ()
    problem: str | None = None

    @classmethod
    def of(cls, caller: Caller, place: Place, *, fresh: bool = True) -> Survey:
        """Unless it is to be `fresh`, the schema is as last read, and the audit is not asked."""
        gate = require_admin(caller).gate
        try:
            link = gate.resource(Links, Links).get(place.connection, gate.screens)
            snapshot = link.reread() if fresh else link.snapshot()
            recent = advice.from_audit(gate, link) if fresh and not place.above else []
            return cls(place, dict(_tables(snapshot, place)), recent)
        except GarimError as error:
            return cls(place, problem=str(error))

    @property
    def names(self) -> list[str]:
        """All that a rule could name."""
        return list(dict.fromkeys([*map(str, self._sources), *self._aliases]))

    def unmatched(self, layer: Layer) -> list[Rule]:
        return [] if self.problem else layer.unmatched(set(self._sources), self._aliases)

    def table_for(self, rule: Rule | None, chosen: str | None) -> str | None:
        """Return the chosen table, unless `rule` touches only others."""
        order = sorted(self.tables, key=lambda name: name != chosen)
        touched = (
            name
            for name in order
            if rule
            and any(matcher(rule).matches(s) for c, _ in self.tables[name] for s in c.sources)
        )
        return next(touched, order[0] if order else None)

    def fields(self, table: str) -> list[Field]:
        return [_field(*each) for each in self.tables[table]]

    def hints(self, table: str | None, policy: Policy) -> list[Hint]:
        """Columns that want a rule: first those that recent queries read, then `table`'s."""
        rules = RuleSet([*self.place.above, self.place.layer], policy.regexes)
        read = {each.match: each.queries for each in self.recent}
        wanting = [
            (read.get(str(column.sources[0]), 0), name == table, column, type)
            for name, columns in self.tables.items()
            for column, type in columns
            if column.sources and self._is_open(rules.decide(column))
        ]
        wanting.sort(key=lambda each: each[:2], reverse=True)
        hints = (
            Hint(str(column.sources[0]), _field(column, type).proposal, queries)
            for queries, _, column, type in wanting[:MAX_HINTS]
        )
        # Under another layer a rule can only add masking.
        below = bool(self.place.above)
        return [h for h in hints if not below or (h.proposal.sure and h.proposal.mode != "pass")]

    @property
    def _sources(self) -> list[Source]:
        return [*column.sources for each in self.tables.values() for column, _ in each]

    @property
    def _aliases(self) -> list[str]:
        """A query's rules may also name its outputs."""
        tables = self.tables.values() if self.place.above else ()
        return [column.name for each in tables for column, _ in each]

    def _is_open(self, decision: Decision) -> bool:
        return decision.mode == "pass" if self.place.above else decision.rule is None


def _field(column: Column, type: str) -> Field:
    source = column.sources[0] if column.sources else Source(None, column.name)
    [proposal] = propose(source.table or "", [Sampled(source.column, type)])
    return Field(column, type, proposal)


def lost_patterns(rule: Rule, policy: Policy) -> dict[str, bool]:
    """Return the patterns that a rule needs and cannot use, each with whether it still exists."""
    usable = {*policy.regexes, *(kind.name for kind in PERSONAL)}
    return {name: name in policy.patterns for name in rule.patterns or () if name not in usable}


def _tables(snapshot: Snapshot, place: Place) -> Iterator[tuple[str, list[tuple[Column, str]]]]:
    if place.above:
        if place.sql is not None:
            types = {source: stored.type for source, (_, stored) in snapshot.places.items()}
            plan = snapshot.plan(place.sql, (*place.above[1:], place.layer), False)
            yield (
                "",
                [(c, types.get(c.sources[0], "") if c.sources else "int") for c in plan.columns],
            )
        return
    for relation in snapshot.governed():
        columns = [(Column(f.name, (relation.source(f.name),)), f.type) for f in relation.fields]
        yield snapshot.schema.label(relation), columns
