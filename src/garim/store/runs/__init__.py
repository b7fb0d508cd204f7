"""Playbook runs. A change of state is one conditional update, so replicas cannot both make it."""

from collections.abc import Collection
from dataclasses import asdict, replace
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Any

import orjson
from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    ColumnElement,
    Index,
    Integer,
    Table,
    Text,
    func,
    select,
)

from garim.store.audit_rows import Event, microseconds
from garim.store.database import Transaction
from garim.store.runs.rows import OPEN, Result, Run, State
from garim.store.schema import metadata, sealed_column

if TYPE_CHECKING:
    from garim.store.store import Store

runs = Table(
    "runs",
    metadata,
    Column("id", Text, primary_key=True),
    *(Column(name, Text, nullable=False) for name in ("playbook", "owner", "state")),
    *(Column(name, BigInteger, nullable=False) for name in ("started_at", "changed_at")),
    Column("unread", Boolean, nullable=False),
    sealed_column("body"),
    *(Index(f"runs_{name}", name, "started_at") for name in ("playbook", "owner", "state")),
)
steps = Table(
    "run_steps",
    metadata,
    Column("run", Text, primary_key=True),
    Column("position", Integer, primary_key=True),
    sealed_column("result"),
)
schedules = Table(
    "schedules",
    metadata,
    Column("playbook", Text, primary_key=True),
    Column("schedule", Text, nullable=False),
    Column("through", BigInteger, nullable=False),
)
"""Every scheduled time up to `through` has been dealt with."""

_TIMES = ("started_at", "changed_at")


class Runs:
    """A write that takes an `event` commits with its audit row."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def add(self, run: Run, event: Event, due: datetime | None = None) -> bool:
        """Record a new run. Of those who add one for the same `due` time, one alone succeeds."""
        with self._store.database.write() as transaction:
            if due is not None:
                behind = (
                    schedules.c.playbook == run.playbook,
                    schedules.c.through < microseconds(due),
                )
                claim = schedules.update().where(*behind).values(through=microseconds(due))
                if not transaction.core.execute(claim).rowcount:
                    return False
            transaction.core.execute(runs.insert().values(self._stored(run)))
            self._store.audit.append_within(transaction, event)
        return True

    def move(self, run: Run, event: Event | None = None, **changes: Any) -> Run | None:
        """Change a run, or return None if someone else has moved it since it was read."""
        moved = replace(run, changed_at=datetime.now(UTC), **changes)
        if moved.state not in OPEN:
            moved = replace(moved, source=None, approvals=())
        same = [runs.c.id == run.id, runs.c.state == run.state]
        if run.state != "running":  # It may have left this state and come back.
            same.append(runs.c.changed_at == microseconds(run.changed_at))
        with self._store.database.write() as transaction:
            update = runs.update().where(*same).values(self._stored(moved))
            if not transaction.core.execute(update).rowcount:
                return None
            if event:
                self._store.audit.append_within(transaction, event)
        return moved

    def keep(self, run: Run, position: int, result: Result) -> bool:
        """Store a step's result, and say whether the run is still running."""
        sealed = self._store.seal(steps.c.result, (run.id, position), result.to_bytes())
        with self._store.database.write() as transaction:
            transaction.run(
                "INSERT INTO run_steps VALUES (?, ?, ?) "
                "ON CONFLICT (run, position) DO UPDATE SET result = excluded.result",
                (run.id, position, sealed),
            )
            return _touched(transaction, run)

    def touch(self, run: Run) -> None:
        """Show that the run is still being worked on."""
        with self._store.database.write(durable=False) as transaction:
            _touched(transaction, run)

    def get(self, id: str) -> Run | None:
        return next(iter(self._select(runs.c.id == id)), None) if id.isalnum() else None

    def find(
        self,
        *,
        owner: str | None = None,
        playbook: str | None = None,
        states: Collection[State] | None = None,
        before: datetime | None = None,
        limit: int | None = None,
    ) -> list[Run]:
        """Return the runs that fit all that is given, newest first."""
        given = {"owner": owner, "playbook": playbook}
        where = [runs.c[name] == value for name, value in given.items() if value is not None]
        where += [runs.c.state.in_(states)] if states else []
        where += [runs.c.started_at < microseconds(before)] if before else []
        return self._select(*where, limit=limit)

    def results(self, run: Run) -> list[Result]:
        query = select(steps).where(steps.c.run == run.id).order_by(steps.c.position)
        with self._store.database.read() as transaction:
            stored = transaction.core.execute(query).all()
        return [Result.of(self._store.unseal(steps.c.result, row[:2], row[2])) for row in stored]

    def unread(self, owner: str) -> int:
        query = select(func.count()).where(runs.c.owner == owner, runs.c.unread)
        with self._store.database.read() as transaction:
            return transaction.core.scalar(query) or 0

    def news(self, owner: str, limit: int) -> list[Run]:
        """Return the runs that have something to tell, unread ones first."""
        told = (runs.c.owner == owner, runs.c.state.not_in(("queued", "running")))
        return self._select(*told, limit=limit, order=("unread", "changed_at"))

    def mark_read(self, owner: str, id: str | None = None) -> None:
        where = [runs.c.owner == owner, runs.c.unread, *([runs.c.id == id] if id else [])]
        with self._store.database.write(durable=False) as transaction:
            transaction.core.execute(runs.update().where(*where).values(unread=False))

    def scheduled(self, wanted: dict[str, str], now: datetime) -> dict[str, datetime]:
        """Return how far each of the `wanted` schedules is done. A new one starts from `now`."""
        with self._store.database.read() as transaction:
            known = {row[0]: row[1:] for row in transaction.core.execute(select(schedules))}
        new = {name: each for name, each in wanted.items() if known.get(name, ("",))[0] != each}
        if new or known.keys() - wanted.keys():
            with self._store.database.write() as transaction:
                gone = schedules.c.playbook.in_(known.keys() - wanted.keys())
                transaction.core.execute(schedules.delete().where(gone))
                for name, schedule in new.items():
                    transaction.run(
                        "INSERT INTO schedules VALUES (?, ?, ?) ON CONFLICT (playbook) DO UPDATE "
                        "SET schedule = excluded.schedule, through = excluded.through "
                        "WHERE schedules.schedule <> excluded.schedule",
                        (name, schedule, microseconds(now)),
                    )
        return {name: now if name in new else _time(known[name][1]) for name in wanted}

    def _select(
        self,
        *where: ColumnElement[bool],
        limit: int | None = None,
        order: tuple[str, ...] = ("started_at",),
    ) -> list[Run]:
        query = select(runs).where(*where).order_by(*(runs.c[name].desc() for name in order))
        with self._store.database.read() as transaction:
            return [
                self._run(row._asdict()) for row in transaction.core.execute(query.limit(limit))
            ]

    def _run(self, row: dict[str, Any]) -> Run:
        body = orjson.loads(self._store.unseal(runs.c.body, (row["id"],), row.pop("body")))
        return Run(**body, **{**row, **{name: _time(row[name]) for name in _TIMES}})

    def _stored(self, run: Run) -> dict[str, Any]:
        body = asdict(run)
        row = {column.name: body.pop(column.name) for column in runs.c if column.name in body}
        sealed = self._store.seal(runs.c.body, (run.id,), orjson.dumps(body))
        return {**row, **{name: microseconds(row[name]) for name in _TIMES}, "body": sealed}


def purge(store: Store) -> int:
    """Delete the runs that ended as long ago as their tokens last."""
    old = datetime.now(UTC) - timedelta(days=store.vault.days)
    return _delete(store, runs.c.changed_at < microseconds(old), runs.c.state.not_in(OPEN))


def erase_owner(store: Store, owner: str) -> int:
    return _delete(store, runs.c.owner == owner)


def _delete(store: Store, *where: ColumnElement[bool]) -> int:
    with store.database.write() as transaction:
        ids = select(runs.c.id).where(*where)
        transaction.core.execute(steps.delete().where(steps.c.run.in_(ids)))
        return transaction.core.execute(runs.delete().where(*where)).rowcount


def _touched(transaction: Transaction, run: Run) -> bool:
    running = runs.update().where(runs.c.id == run.id, runs.c.state == "running")
    now = microseconds(datetime.now(UTC))
    return bool(transaction.core.execute(running.values(changed_at=now)).rowcount)


def _time(stored: int) -> datetime:
    return datetime.fromtimestamp(0, UTC) + timedelta(microseconds=stored)
