"""The index by customer of rows that concern many. It is built later, off the path data takes.

Until a row is in it, a search looks through the row itself.
"""

from typing import TYPE_CHECKING

from sqlalchemy import BigInteger, Column, LargeBinary, Table

from garim.store.audit_rows import BULK_TAG, split_subjects
from garim.store.audit_search import SUBJECTS_MARK, subjects_indexed
from garim.store.database import Database
from garim.store.schema import metadata

if TYPE_CHECKING:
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
    sql = (
        "SELECT seq, subjects FROM audit_tags JOIN audit USING (seq) WHERE tag = ? AND seq > ? "
        "ORDER BY seq LIMIT 1"
    )
    with database.read() as transaction:
        through = subjects_indexed(transaction)
        while len(entries) < _BATCH and (found := transaction.run(sql, (BULK_TAG, through))):
            through, subjects = found[0]
            entries.update((reference, through) for reference in split_subjects(subjects))
    ordered = [*sorted(entries), (SUBJECTS_MARK, through)] if entries else []
    for start in range(0, len(ordered), _PER_WRITE):
        part = ordered[start : start + _PER_WRITE]
        values = ", ".join(["(?, ?)"] * len(part))
        with database.write(durable=False) as transaction:
            transaction.run(
                f"INSERT INTO audit_subjects VALUES {values} ON CONFLICT DO NOTHING",
                [field for entry in part for field in entry],
            )
    return bool(entries)


def purge(store: "Store") -> int:
    """Delete the entries of rows that have gone. They are not records, so they count as none."""
    gone = "seq < coalesce((SELECT min(seq) FROM audit), seq + 1)"
    with store.database.read() as transaction:
        sql = f"SELECT 1 FROM audit_subjects WHERE reference = ? AND {gone} LIMIT 1"
        if not transaction.run(sql, (SUBJECTS_MARK,)):  # Not even one whole batch has gone.
            return 0
    with store.database.write(durable=False) as transaction:
        transaction.run(f"DELETE FROM audit_subjects WHERE {gone}")
    return 0
