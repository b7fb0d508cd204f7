"""`garim policy check`: what in a policy looks set and is not applied."""

from collections.abc import Collection, Iterator
from typing import Literal, NamedTuple

from garim.columns.matching import folded
from garim.columns.rules import Layer, Source
from garim.columns.suggest.rules import Proposal
from garim.errors import GarimError, PolicyError
from garim.gate.queries.link import Link, Snapshot
from garim.gate.queries.survey import proposals
from garim.gate.screens import Screens
from garim.policy.fields import did_you_mean
from garim.policy.model import Policy
from garim.sql.mentions import parameters_of

type Location = tuple[str | int, ...]
type Level = Literal["error", "warning", "note"]

_ON_MISSING: dict[str, Level] = {"fail": "error", "warn": "warning", "skip": "note"}


class Finding(NamedTuple):
    """An `error` stops queries. `location` is a place in the policy, for `policy.parse.line_of`.

    A column with no rule comes with its `match` and a `proposal`.
    """

    level: Level
    location: Location
    message: str
    match: str | None = None
    proposal: Proposal | None = None


def check_policy(policy: Policy) -> list[Finding]:
    """Compare a policy, which need not be in force, with its databases."""
    findings = [
        Finding("warning", ("patterns", name), f'pattern "{name}" is switched off')
        for name, pattern in policy.patterns.items()
        if not pattern.enabled
    ]
    screens = Screens(policy, ())
    for name in policy.connections:
        try:
            link = Link(name, screens)
            try:
                findings += _connection(link.snapshot(), ("connections", name))
            finally:
                link.database.close()
        except GarimError as error:
            findings.append(Finding("error", ("connections", name, "url"), f"{name}: {error}"))
    return findings


def _connection(snapshot: Snapshot, at: Location) -> Iterator[Finding]:
    link = snapshot.link
    yield from _rules(snapshot, link.layer, snapshot.places, [], at)
    yield from _names(snapshot, at)
    yield from _row_scope(snapshot, at)
    for name in link.connection.templates:
        yield from _template(snapshot, name, (*at, "templates", name))
    yield from _unruled(snapshot, at)


def _unruled(snapshot: Snapshot, at: Location) -> Iterator[Finding]:
    rules = snapshot.rules(())
    decided = {
        r: [rules.for_source(r.source(f.name)) for f in r.fields] for r in snapshot.governed()
    }
    lacking = [relation for relation, each in decided.items() if not all(d.rule for d in each)]
    decisions = (decision for relation in lacking for decision in decided[relation])
    for decision, (_, match, proposal) in zip(decisions, proposals(snapshot, lacking), strict=True):
        if decision.rule is None:
            exposed = decision.mode == "pass" and proposal.mode != "pass"
            now = {"full": "masked", "drop": "dropped"}.get(decision.mode, "passed")
            message = f"{snapshot.link.name}: {match} has no rule, so it is {now}"
            yield Finding("warning" if exposed else "note", at, message, match, proposal)


def _rules(
    snapshot: Snapshot, layer: Layer, sources: Collection[Source], names: list[str], at: Location
) -> Iterator[Finding]:
    missing = dict(layer.missing(sources, names))
    for index, rule in enumerate(layer.rules):
        if rule in missing:
            yield Finding(_ON_MISSING[rule.on_missing], (*at, "rules", index), missing[rule])
        if problem := snapshot.rules(()).pattern_problem(rule):
            yield Finding("warning", (*at, "rules", index), problem)


def _names(snapshot: Snapshot, at: Location) -> Iterator[Finding]:
    known = {
        name
        for s in snapshot.places
        for name in (f"{s.table}", f"{s.schema}.{s.table}", s.column, str(s), f"{s.schema}.{s}")
    }
    keys, connection = set(map(folded, known)), snapshot.link.connection
    places: list[tuple[Location, str]] = [(("catalogue", key), key) for key in connection.catalogue]
    places += [(("public", index), name) for index, name in enumerate(connection.public)]
    for place, name in places:
        if folded(name) not in keys and "*" not in name:
            message = f'{place[0]}: "{name}" names no table or column{did_you_mean(name, known)}'
            yield Finding("warning", (*at, *place), message)


def _row_scope(snapshot: Snapshot, at: Location) -> Iterator[Finding]:
    try:
        for relation in snapshot.schema.relations:
            if (relation.schema, relation.name) in snapshot.row_scope:
                snapshot.plan(f"SELECT 1 FROM {relation.sql(snapshot.schema.dialect)}", None, True)
    except PolicyError as error:
        yield Finding("error", (*at, "row_scope"), str(error))


def _template(snapshot: Snapshot, name: str, at: Location) -> Iterator[Finding]:
    template = snapshot.link.connection.templates[name]
    layer = Layer.of(f"template:{name}", template)
    try:
        plan = snapshot.plan(template.sql, (layer,), False)
    except GarimError as error:
        yield Finding("error", (*at, "sql"), f"template {name}: {error}")
        return
    sources = {source for column in plan.columns for source in column.sources}
    names = [column.name for column in plan.columns]
    yield from _rules(snapshot, layer, sources, names, at)
    used = parameters_of(template.sql, snapshot.schema.dialect)
    for unused in template.parameters.keys() - used:
        message = f"template {name}: the query has no :{unused}{did_you_mean(unused, used)}"
        yield Finding("warning", (*at, "parameters", unused), message)
