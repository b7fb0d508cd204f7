"""Reading the audit back, a page at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import func, literal, or_, select

from garim.store.audit_rows import BULK_TAG, Row, audit, kind_tag, microseconds, tags
from garim.store.database import Database, Transaction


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


def page(
    database: Database, wanted: Filter, limit: int, after: int | None = None, newest: bool = True
) -> list[Row]:
    """Return up to `limit` rows that follow row `after`, newest or oldest first."""
    with database.read() as transaction:
        low, high = _bounds(transaction, wanted)
        if after is not None:
            low, high = (low, min(high, after - 1)) if newest else (max(low, after + 1), high)
        if wanted.subjects is not None:
            leads: list[bytes | None] = [*wanted.subjects, BULK_TAG]
        else:
            leads = [kind_tag(wanted.kind) if wanted.kind else None]
        found: dict[int, Row] = {}
        for lead in leads if wanted.subjects != () else ():
            # Walking one index in order reads a page's worth of rows, however long the audit is.
            seq = audit.c.seq if lead is None else tags.c.seq
            query = select(audit).where(seq.between(low, high))
            if lead is not None:
                query = query.join_from(tags, audit, audit.c.seq == seq).where(tags.c.tag == lead)
            equal = {"user_id": wanted.user, "path": wanted.path, "action": wanted.action}
            query = query.where(*(audit.c[k] == v for k, v in equal.items() if v is not None))
            if wanted.subjects and wanted.kind:
                other = tags.alias()
                same = (other.c.seq == audit.c.seq, other.c.tag == kind_tag(wanted.kind))
                query = query.where(select(literal(1)).where(*same).exists())
            if wanted.subjects and lead is BULK_TAG:
                holds = func.pg_catalog.position if database.postgresql else func.instr
                query = query.where(or_(*(holds(audit.c.subjects, s) > 0 for s in wanted.subjects)))
            query = query.order_by(seq.desc() if newest else seq).limit(limit)
            found |= {stored.seq: Row.of(stored) for stored in transaction.core.execute(query)}
    return [found[seq] for seq in sorted(found, reverse=newest)[:limit]]


def rows(database: Database, wanted: Filter, after: int | None = None) -> Iterator[Row]:
    """Yield every matching row, oldest first, in bounded memory."""
    while found := page(database, wanted, 500, after, newest=False):
        yield from found
        after = found[-1].seq


def _bounds(transaction: Transaction, wanted: Filter) -> tuple[int, int]:
    """Turn the times into row numbers, which every index is ordered by."""
    end = 2**62

    def first_from(at: datetime) -> int:
        sql = "SELECT seq FROM audit WHERE at >= ? ORDER BY at, seq LIMIT 1"
        found = transaction.run(sql, (microseconds(at),))
        return found[0][0] if found else end

    return (
        first_from(wanted.since) if wanted.since else 0,
        first_from(wanted.until) - 1 if wanted.until else end,
    )
