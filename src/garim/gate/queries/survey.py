"""Looks a database over and proposes its rules. No sampled value leaves this module."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from garim.columns.matching import folded
from garim.columns.suggest.rules import Proposal, Sampled, propose
from garim.detect.scanner import detect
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
        return list(proposals(snapshot, snapshot.governed()))
    finally:
        link.database.close()


def proposals(snapshot: Snapshot, relations: Iterable[Relation]) -> Iterator[Surveyed]:
    namesakes = Counter(folded(relation.name) for relation in snapshot.schema.relations)
    for relation in relations:
        table = [relation.schema] * (namesakes[folded(relation.name)] > 1) + [relation.name]
        names = [field.name for field in relation.fields]
        found = dict(
            zip(names, propose(relation.name, _sample(snapshot, relation), detect), strict=True)
        )
        for field in relation.fields:
            proposal = found[field.name]
            if proposal.mode == "pass" and any(found[each].mode != "pass" for each in field.reads):
                proposal = Proposal("full", "computed from a masked column")
            yield Surveyed(".".join(table), _match([*table, field.name]), proposal)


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
