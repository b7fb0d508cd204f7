"""Reading the audit back. A page reads about a page's worth of rows, however long the audit is."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from garim.store.audit_rows import BULK_TAG, COLUMNS, Row, facet_tag, kinds_of, microseconds
from garim.store.database import Database, Transaction

END = 2**62
SUBJECTS_MARK = b""
"""Its entry in `audit_subjects` is the last row whose values that index holds."""
_BATCH = 500


@dataclass(frozen=True)
class Filter:
    """Every field that is set must hold. `subjects` are references, of which any may match."""

    since: datetime | None = None
    until: datetime | None = None
    user: str | None = None
    path: str | None = None
    action: str | None = None
    kind: str | None = None
    subjects: tuple[bytes, ...] | None = None
    conversation: str | None = None
    """No index has it, so it reads every row that the other fields let through."""


def page(
    database: Database, wanted: Filter, limit: int, after: int | None = None, newest: bool = True
) -> list[Row]:
    """Return up to `limit` rows that follow row `after`, newest or oldest first."""
    with database.read() as transaction:
        search = _Search(transaction, wanted, newest, subjects_indexed(transaction))
        return search.page(limit, after)


def rows(database: Database, wanted: Filter, after: int | None = None) -> Iterator[Row]:
    """Yield every matching row after row `after`, oldest first, in bounded memory.

    It uses no index that is built in the background, so it is what an export reads.
    """
    while True:
        with database.read() as transaction:
            found = _Search(transaction, wanted, False, 0).page(_BATCH, after)
        yield from found
        if len(found) < _BATCH:
            return
        after = found[-1].seq


def users(database: Database) -> list[str]:
    """Return everyone who has a row, by skipping through the index from one to the next."""
    found = [""]
    with database.read() as transaction:
        while tag := _next_tag(transaction, facet_tag(found[-1]) + b"\xff", facet_tag()):
            found.append(tag.split(b"\0")[1].decode())
    return found[1:]


def bounds(transaction: Transaction, wanted: Filter) -> tuple[int, int]:
    """Turn the times into the first and last row number, which every index is ordered by."""

    def first_from(at: datetime) -> int:
        sql = "SELECT seq FROM audit WHERE at >= ? ORDER BY at, seq LIMIT 1"
        found = transaction.run(sql, (microseconds(at),))
        return found[0][0] if found else END

    return (
        first_from(wanted.since) if wanted.since else 0,
        first_from(wanted.until) - 1 if wanted.until else END,
    )


def extent(transaction: Transaction) -> range:
    """Return the numbers of the rows that the audit holds."""
    [(first, last)] = transaction.run(
        "SELECT (SELECT min(seq) FROM audit), (SELECT max(seq) FROM audit)"
    )
    return range(first, last + 1) if first else range(END, END)


def subjects_indexed(transaction: Transaction) -> int:
    sql = "SELECT max(seq) FROM audit_subjects WHERE reference = ?"
    return transaction.run(sql, (SUBJECTS_MARK,))[0][0] or 0


def numbers(
    transaction: Transaction, user: str | None, low: int, high: int, limit: int
) -> list[int]:
    """Return the numbers of the first rows in a range: one user's, or everyone's."""
    return _Search(transaction, Filter(user=user), False, 0).numbers(low, high, limit)


def _next_tag(transaction: Transaction, after: bytes, start: bytes) -> bytes:
    sql = "SELECT tag FROM audit_tags WHERE tag > ? AND tag < ? ORDER BY tag LIMIT 1"
    found = transaction.run(sql, (after, start + b"\xff"))
    return found[0][0] if found else b""


type _Lead = tuple[str, tuple[object, ...], int]
"""SQL that gives candidates' numbers in index order, its parameters, and the row it starts at."""


class _Search:
    """`indexed` is the row up to which `audit_subjects` is used."""

    def __init__(
        self, transaction: Transaction, wanted: Filter, newest: bool, indexed: int
    ) -> None:
        self._transaction = transaction
        self._wanted = wanted
        self._newest = newest
        self._leads = list(self._find_leads(indexed))

    def page(self, limit: int, after: int | None) -> list[Row]:
        low, high = bounds(self._transaction, self._wanted)
        found: list[Row] = []
        size = limit
        while len(found) < limit:
            if after is not None and self._newest:
                high = min(high, after - 1)
            elif after is not None:
                low = max(low, after + 1)
            seqs = self.numbers(low, high, size)
            stored = self._transaction.among(f"SELECT {COLUMNS} FROM audit WHERE seq IN (?)", seqs)
            stored.sort(key=lambda row: row[0], reverse=self._newest)
            found += filter(self._fits, map(Row.of, stored))
            if len(seqs) < size:
                break
            after, size = seqs[-1], max(size, min(2 * size, _BATCH))
        return found[:limit]

    def numbers(self, low: int, high: int, limit: int) -> list[int]:
        """Merge the leads. Once the page is full, a lead is read only as far as the page goes."""
        found: list[int] = []
        order = "DESC" if self._newest else "ASC"
        for sql, parameters, start in self._leads:
            bounded = f"{sql} AND seq BETWEEN ? AND ? ORDER BY seq {order} LIMIT ?"
            more = self._transaction.run(bounded, (*parameters, max(low, start), high, limit))
            found = sorted({*found, *(row[0] for row in more)}, reverse=self._newest)[:limit]
            if len(found) == limit:
                low, high = (found[-1], high) if self._newest else (low, found[-1])
        return found

    def _find_leads(self, indexed: int) -> Iterator[_Lead]:
        wanted, tagged = self._wanted, "SELECT seq FROM audit_tags WHERE tag = ?"
        if wanted.subjects is not None:
            for subject in wanted.subjects:
                yield tagged, (subject,), 0
                if indexed:
                    bulk = "SELECT seq FROM audit_subjects WHERE reference = ? AND seq <= ?"
                    yield bulk, (subject, indexed), 0
            if wanted.subjects:
                holds = "pg_catalog.position" if self._transaction.postgresql else "instr"
                any_of = " OR ".join([f"{holds}(subjects, ?) > 0"] * len(wanted.subjects))
                joined = "SELECT seq FROM audit_tags JOIN audit USING (seq) WHERE tag = ?"
                yield f"{joined} AND ({any_of})", (BULK_TAG, *wanted.subjects), indexed + 1
        elif wanted.user or wanted.kind or wanted.path or wanted.action:
            yield from ((tagged, (facet,), 0) for facet in self._facets())
        elif wanted.conversation:
            yield "SELECT seq FROM audit WHERE conversation = ?", (wanted.conversation,), 0
        else:
            yield "SELECT seq FROM audit WHERE TRUE", (), 0

    def _facets(self) -> Iterator[bytes]:
        """Yield the tag of each path and action that occurs with the wanted user and kind."""
        wanted = self._wanted
        tag = start = facet_tag(wanted.user or "", wanted.kind or "", *filter(None, [wanted.path]))
        ending = f"\0{wanted.action}\0".encode() if wanted.action else b""
        while tag := _next_tag(self._transaction, tag, start):
            if tag.endswith(ending):
                yield tag

    def _fits(self, row: Row) -> bool:
        wanted, event = self._wanted, row.event
        return (
            wanted.user in (None, event.actor.user_id)
            and wanted.conversation in (None, event.actor.conversation)
            and wanted.path in (None, event.path)
            and wanted.action in (None, event.action)
            and (wanted.kind is None or wanted.kind in kinds_of(event))
        )
