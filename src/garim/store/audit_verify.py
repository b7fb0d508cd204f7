"""Checking the audit's chain for edits, gaps and a cut tail."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from garim.store import audit_subjects, audit_totals
from garim.store.audit import Audit
from garim.store.audit_chain import FOREIGN, START, Link
from garim.store.audit_rows import COLUMNS, Row, tags_of
from garim.store.database import Transaction

_PAGE = 500


@dataclass(frozen=True)
class Verdict:
    """The chain is whole if there are no `problems`."""

    rows: int
    problems: tuple[str, ...]


def verify(audit: Audit) -> Verdict:
    """Walk the whole chain."""
    problems = []
    anchored = audit.anchored()
    with audit.database.read(snapshot=True) as transaction:
        floor, head = (audit.chain.mark(transaction, name) for name in ("floor", "head"))
        if floor is None or head is None:
            problems.append("a mark at one end of the chain is missing or was edited")
        previous, count, tag_sum = floor or START, 0, 0
        for stored in _rows(transaction):
            seq, mac = stored[0], stored[-2]
            if seq > previous.seq + 1:
                problems.append(f"{_span(previous.seq + 1, seq - 1)} missing")
            elif _intact(audit, previous, stored):
                tag_sum += sum(hash((tag, seq)) for tag in tags_of(Row.of(stored).event))
            else:
                problems.append(f"row {seq} was edited")
            previous, count = Link(seq, mac), count + 1
        if head and head.seq > previous.seq:
            problems.append(f"the tail was cut: {_span(previous.seq + 1, head.seq)} missing")
        elif head and head != previous and not problems:
            problems.append(f"the chain's end is marked at row {head.seq}, not at its last row")
        if anchored == FOREIGN:
            problems.append(
                "this key's audit was in another store, which is gone. If the store was replaced "
                f"on purpose, delete {audit.anchor}"
            )
        elif anchored and not problems and not audit.holds(transaction, anchored):
            problems.append(
                f"the tail was cut: row {anchored.seq} was once written, so this store is an "
                "older copy. If it was restored from a backup, run: garim vault restored"
            )
        indexed = transaction.core.exec_driver_sql("SELECT tag, seq FROM audit_tags")
        if not problems and tag_sum != sum(hash(tuple(entry)) for entry in indexed):
            problems.append("the index by kind and customer was edited, so filters may miss rows")
        for table, index in (("audit_subjects", audit_subjects), ("audit_totals", audit_totals)):
            if not problems and not index.intact(transaction):
                problems.append(
                    f"{table} was edited, so the console's search or chart may be wrong; "
                    "empty that table, and it is built again from the rows"
                )
    return Verdict(count, tuple(problems))


def _rows(transaction: Transaction) -> Iterator[Sequence[Any]]:
    sql = f"SELECT {COLUMNS} FROM audit WHERE seq > ? ORDER BY seq LIMIT {_PAGE}"
    after = -(2**63)
    while page := transaction.run(sql, (after,)):
        yield from page
        after = page[-1][0]


def _intact(audit: Audit, previous: Link, stored: Sequence[Any]) -> bool:
    try:
        return bool(audit.chain.mac(previous, stored[:-2], stored[-1]) == stored[-2])
    except TypeError:  # SQLite lets an edit change a field's type
        return False


def _span(first: int, last: int) -> str:
    return f"row {first} is" if first == last else f"rows {first} to {last} are"
