"""How many values the audit counts in any stretch of time, without reading the stretch.

Running totals are kept every few hundred rows, so a sum is a difference of two and the rows at
either end. They are worked out in the background or when first needed, off the data's path.
"""

from collections import Counter
from itertools import pairwise

import orjson
from sqlalchemy import BigInteger, Column, Table, Text

from garim.store.audit_search import END, Filter, bounds, extent, numbers, users
from garim.store.database import Database, Transaction
from garim.store.schema import metadata
from garim.store.store import Store

Table(
    "audit_totals",
    metadata,
    Column("user_id", Text, primary_key=True),
    Column("seq", BigInteger, primary_key=True),
    Column("totals", Text, nullable=False),
)
"""Under the empty id, the totals are everyone's."""

STRIDE = 100
_STRIDES_AT_ONCE = 200
type _Totals = Counter[str]
"""By path, action and kind, with a space between them."""


def totals(database: Database, wanted: Filter) -> dict[tuple[str, str, str], int]:
    """Return how many values the matching rows count, by path, action and kind.

    A row's counts are not by customer, so `wanted.subjects` has no part in it.
    """
    user = wanted.user or ""
    while _extend(database, user):
        pass
    with database.read(snapshot=True) as transaction:
        low, high = bounds(transaction, wanted)
        first, last = (_kept(transaction, user, low, high, order) for order in ("ASC", "DESC"))
        if first and last:
            counted = last[1] - first[1] + _counted(transaction, user, low, first[0])
            counted += _counted(transaction, user, last[0] + 1, high)
        else:
            counted = _counted(transaction, user, low, high)
    found, asked = {}, (wanted.path, wanted.action, wanted.kind)
    for key, count in counted.items():
        path, action, kind = key.split(" ", 2)
        if all(a in (None, part) for a, part in zip(asked, (path, action, kind), strict=True)):
            found[path, action, kind] = count
    return found


def catch_up(database: Database) -> bool:
    """Extend everyone's running totals by a batch of rows, and say whether more may be left."""
    behind = [user for user in ("", *users(database)) if _extend(database, user)]
    return bool(behind)


def intact(transaction: Transaction) -> bool:
    """Say whether each running total is the one before it plus the rows between the two."""
    rows = extent(transaction)
    sql = "SELECT seq, totals FROM audit_totals WHERE user_id = ? AND seq >= ? ORDER BY seq"
    for (user,) in transaction.run("SELECT DISTINCT user_id FROM audit_totals"):
        kept = transaction.run(sql, (user, rows.start))
        try:
            if kept and kept[-1][0] >= rows.stop:
                return False
            for (after, earlier), (through, later) in pairwise(kept):
                expected = _counted(transaction, user, after + 1, through)
                expected.update(orjson.loads(earlier))
                if expected != Counter(orjson.loads(later)):
                    return False
        except TypeError, ValueError:  # An edit left something that is no total.
            return False
    return True


def _extend(database: Database, user: str) -> bool:
    with database.read(snapshot=True) as transaction:
        start, running = _kept(transaction, user, 0, END, "DESC") or (0, Counter())
        seqs = numbers(transaction, user or None, start + 1, END, STRIDE * _STRIDES_AT_ONCE)
        kept = []
        for end in range(STRIDE, len(seqs) + 1, STRIDE):
            running.update(_sum(transaction, seqs[end - STRIDE : end]))
            kept.append((user, seqs[end - 1], orjson.dumps(running).decode()))
    if kept:
        with database.write(durable=False) as transaction:
            transaction.lock("audit totals")
            if (_kept(transaction, user, 0, END, "DESC") or (0,))[0] == start:
                transaction.insert("audit_totals", "user_id, seq, totals", kept)
    return len(kept) == _STRIDES_AT_ONCE


def purge(store: Store) -> int:
    """Delete the totals of rows that have gone. They are not records, so they count as none."""
    with store.database.write(durable=False) as transaction:
        transaction.run("DELETE FROM audit_totals WHERE seq < ?", (extent(transaction).start,))
    return 0


def _kept(
    transaction: Transaction, user: str, low: int, high: int, order: str
) -> tuple[int, _Totals] | None:
    """Return the first or the last totals in a range, and the row that they run through."""
    found = transaction.run(
        "SELECT seq, totals FROM audit_totals WHERE user_id = ? AND seq BETWEEN ? AND ? "
        f"ORDER BY seq {order} LIMIT 1",
        (user, max(low, extent(transaction).start), high),
    )
    return (found[0][0], Counter(orjson.loads(found[0][1]))) if found else None


def _counted(transaction: Transaction, user: str, low: int, high: int) -> _Totals:
    return _sum(transaction, numbers(transaction, user or None, low, high, END))


def _sum(transaction: Transaction, seqs: list[int]) -> _Totals:
    counted: _Totals = Counter()
    sql = "SELECT path, action, counts, detail FROM audit WHERE seq IN (?)"
    for path, action, counts, detail in transaction.among(sql, seqs):
        for kind, count in orjson.loads(counts).items():
            counted[f"{path} {action} {kind}"] += count
        if action == "restored":  # The exit also masks what its reader may not see.
            for kind, count in orjson.loads(detail).get("masked", {}).items():
                counted[f"{path} masked {kind}"] += count
    return counted
