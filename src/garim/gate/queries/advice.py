"""Which columns to write rules for, found without asking the database."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from garim.columns.rules import Column, RuleSet, Source
from garim.columns.suggest.rules import Proposal, Sampled, propose
from garim.gate.queries.link import Link
from garim.sql.mentions import Mention, mentions
from garim.store.audit_rows import Row
from garim.store.audit_search import Filter, page

if TYPE_CHECKING:
    from garim.gate.gate import Gate

RECENT_QUERIES = 30
_PAGE = 200
_PAGES = 100


class Suggestion(NamedTuple):
    """`match` is what a rule would name. For an alias, `of` lists the columns it is made of.

    `rule` is the match of the rule that covers it now, if any. `queries` counts where it was seen.
    """

    match: str
    proposal: Proposal
    rule: str | None
    of: tuple[str, ...] | None
    queries: int


def from_text(link: Link, sql: str) -> list[Suggestion]:
    return _suggestions(link, mentions(sql, link.database.dialect))


def from_audit(gate: Gate, link: Link) -> list[Suggestion]:
    """From the connection's last successful queries, most used first."""
    found: list[Mention] = []
    for row in islice(_successful(gate, link.name), RECENT_QUERIES):
        detail = row.event.detail
        read = [
            Mention(name.rpartition(".")[2], name.rpartition(".")[0]) for name in detail["read"]
        ]
        stored = {each.name.casefold() for each in read}
        names = (column["name"] for column in detail["columns"])
        aliases = [n for n in names if n.isidentifier() and n.casefold() not in stored]
        found += dict.fromkeys([*read, *(Mention(name, None, ()) for name in aliases)])
    return _suggestions(link, found)


def _successful(gate: Gate, connection: str) -> Iterator[Row]:
    after = None
    for _ in range(_PAGES):
        rows = page(gate.store.database, Filter(action="read"), _PAGE, after)
        for row in rows:
            event = row.event
            if event.path in ("query", "template") and event.detail.get("connection") == connection:
                yield row
        if len(rows) < _PAGE:
            return
        after = rows[-1].seq


def _suggestions(link: Link, found: Iterable[Mention]) -> list[Suggestion]:
    rules = RuleSet([link.layer], link.screens.policy.regexes)
    suggestions = []
    for mention, count in Counter(found).most_common():
        sources = () if mention.of is not None else (Source(mention.table, mention.name),)
        rule = rules.decide(Column(mention.name, sources)).rule
        [proposal] = propose(mention.table or "", [Sampled(mention.name)])
        suggestions.append(
            Suggestion(str(mention), proposal, rule.match if rule else None, mention.of, count)
        )
    return suggestions
