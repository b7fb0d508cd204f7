"""The index by customer of rows that concern many. It is built later, off the path data takes.

Until a row is in it, a search looks through the row itself.
"""

from collections.abc import Iterator
from itertools import batched, takewhile

from sqlalchemy import BigInteger, Column, LargeBinary, Table

from garim.store.audit_rows import BULK_TAG, split_subjects
from garim.store.audit_search import END, SUBJECTS_MARK, extent, subjects_indexed
from garim.store.database import Database, Transaction
from garim.store.schema import metadata
from garim.store.store import Store

Table(
    "audit_subjects",
    metadata,
    Column("reference", LargeBinary, primary_key=True),
    Column("seq", BigInteger, primary_key=True),
    sqlite_with_rowid=False,
)

_BATCH = 200_000
_PER_WRITE = 5000
"""Entries in one transaction, so that an audit row never waits long for its turn."""


def catch_up(database: Database) -> bool:
    """Index a batch of rows, and say whether there were any. It is safe to interrupt."""
    entries: set[tuple[bytes, int]] = set()
    with database.read() as transaction:
        for through, references in _bulk_rows(transaction, subjects_indexed(transaction)):
            entries.update((reference, through) for reference in references)
            if len(entries) >= _BATCH:
                break
    ordered = [*sorted(entries), (SUBJECTS_MARK, through)] if entries else []
    for part in batched(ordered, _PER_WRITE, strict=False):
        values = ", ".join(["(?, ?)"] * len(part))
        with database.write(durable=False) as transaction:
            transaction.run(
                f"INSERT INTO audit_subjects VALUES {values} ON CONFLICT DO NOTHING",
                [*entry for entry in part],
            )
    return bool(entries)


def intact(transaction: Transaction) -> bool:
    """Say whether the index holds just what the rows do, as far as it claims to reach."""
    rows, indexed = extent(transaction), subjects_indexed(transaction)
    if not isinstance(indexed, int) or indexed >= rows.stop:
        return False
    balance = sum(
        hash((reference, seq))
        for seq, references in takewhile(lambda row: row[0] <= indexed, _bulk_rows(transaction, 0))
        for reference in references
    )
    sql = (
        "SELECT reference, seq FROM audit_subjects WHERE (reference, seq) > (?, ?) "
        f"AND seq BETWEEN ? AND ? ORDER BY reference, seq LIMIT {_PER_WRITE}"
    )
    entries = [(SUBJECTS_MARK, END)]
    while entries := transaction.run(sql, (*entries[-1], rows.start, indexed)):
        balance -= sum(map(hash, entries))
    return balance == 0


def purge(store: Store) -> int:
    """Delete the entries of rows that have gone. They are not records, so they count as none."""
    gone = "seq < coalesce((SELECT min(seq) FROM audit), seq + 1)"
    with store.database.read() as transaction:
        sql = f"SELECT 1 FROM audit_subjects WHERE reference = ? AND {gone} LIMIT 1"
        if not transaction.run(sql, (SUBJECTS_MARK,)):  # Not even one whole batch has gone.
            return 0
    with store.database.write(durable=False) as transaction:
        transaction.run(f"DELETE FROM audit_subjects WHERE {gone}")
    return 0


def _bulk_rows(transaction: Transaction, after: int) -> Iterator[tuple[int, set[bytes]]]:
    """Yield them one at a time, since a single row may concern a million values."""
    sql = (
        "SELECT seq, subjects FROM audit_tags JOIN audit USING (seq) WHERE tag = ? AND seq > ? "
        "ORDER BY seq LIMIT 1"
    )
    while found := transaction.run(sql, (BULK_TAG, after)):
        after, subjects = found[0]
        yield after, set(split_subjects(subjects))
