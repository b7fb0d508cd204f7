"""Looks a database over and proposes its rules. No sampled value leaves this module."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from garim.columns.matching import folded
from garim.columns.suggest.rules import Proposal, Sampled, propose, reconciled
from garim.errors import QueryFailed
from garim.gate.queries.link import Link, Snapshot
from garim.gate.screens import Screens
from garim.policy.connections import Connection
from garim.policy.model import Policy
from garim.sql.schema import Relation

SAMPLE_ROWS = 200


class Surveyed(NamedTuple):
    """`match` names the column and nothing else."""

    table: str
    match: str
    proposal: Proposal


def survey(url: str) -> list[Surveyed]:
    """A proposal for every column that needs a rule."""
    link = Link("", Screens(Policy(connections={"": Connection.model_construct(url=url)}), ()))
    try:
        snapshot = link.snapshot()
        return proposals(snapshot, snapshot.governed())
    finally:
        link.database.close()


def proposals(snapshot: Snapshot, relations: Iterable[Relation]) -> list[Surveyed]:
    """One for each column, in order."""
    columns: list[tuple[list[str], str]] = []
    alone: list[Proposal] = []
    for relation in relations:
        shared = len(snapshot.schema.called(relation.name)) > 1
        table = [relation.schema, relation.name] if shared else [relation.name]
        columns += [(table, field.name) for field in relation.fields]
        alone += _proposed(snapshot, relation)
    together = reconciled([name for _, name in columns], alone)
    return [
        Surveyed(".".join(table), _match([*table, name]), proposal)
        for (table, name), proposal in zip(columns, together, strict=True)
    ]


def _proposed(snapshot: Snapshot, relation: Relation) -> Iterator[Proposal]:
    found = propose(relation.name, _sample(snapshot, relation))
    masked = {f.name for f, each in zip(relation.fields, found, strict=True) if each.mode != "pass"}
    for field, proposal in zip(relation.fields, found, strict=True):
        computed = proposal.mode == "pass" and not masked.isdisjoint(field.reads)
        yield Proposal("full", "computed from a masked column") if computed else proposal


def _sample(snapshot: Snapshot, relation: Relation) -> list[Sampled]:
    dialect, link = snapshot.schema.dialect, snapshot.link
    names = ", ".join(dialect.quote(field.name) for field in relation.fields)
    try:
        with link.database.reading(link.connection.timeout_seconds) as reader:
            select = f"SELECT {names} FROM {relation.sql(dialect)}"
            rows = reader.fetch(dialect.first_rows(select, SAMPLE_ROWS))
    except QueryFailed:
        rows = []  # With no values to go by, a column passes only on its name or its type.
    return [
        Sampled(f.name, f.type, [row[i] for row in rows]) for i, f in enumerate(relation.fields)
    ]


def _match(parts: list[str]) -> str:
    """A name that would be read as a wildcard, a path or a regex is written as an exact regex."""
    if not any(set(part) & set("*?./") for part in parts):
        return ".".join(parts)
    name = folded(".".join(parts[-2:]))
    return "/^" + "".join(f"\\{c}" if c.isascii() and not c.isalnum() else c for c in name) + "$/"
