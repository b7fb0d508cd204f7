"""Held calls. A row changes state only by compare-and-set, together with its audit row."""

import secrets
import time
from collections.abc import Collection, Iterator
from typing import Any, Literal, NamedTuple

import orjson
from sqlalchemy import Boolean, Column, Float, Index, LargeBinary, Table, Text, select

from garim.errors import InputRefused
from garim.store.audit_rows import Event
from garim.store.schema import metadata, sealed_column
from garim.store.store import Store
from garim.tokens.hashes import REFERENCE_BYTES

State = Literal[
    "pending", "approved", "sending", "sent", "failed", "unknown", "rejected", "expired"
]

MAX_PENDING = 2000
"""For one user: room for all the calls of a playbook's step, and as many again."""
_LONGEST_SEND_SECONDS = 15 * 60
_KEPT_SECONDS = 7 * 24 * 3600
# Consonants alone, so that no detector on the way takes an id for a number or a word.
_ID_LETTERS = "bcdfghjkmnpqrstvwxz"

approvals = Table(
    "approvals",
    metadata,
    Column("id", Text, primary_key=True),
    *(Column(name, Text, nullable=False) for name in ("owner", "tool", "state")),
    Column("fingerprint", LargeBinary, nullable=False),
    Column("answering", Boolean, nullable=False),
    *(Column(name, Float, nullable=False) for name in ("requested_at", "expires_at", "changed_at")),
    sealed_column("facts"),
    sealed_column("call", nullable=True),
    sealed_column("outcome", nullable=True),
    Index("approvals_fingerprint", "fingerprint"),
    Index("approvals_state", "state", "owner"),
)
_LIGHT = [column for column in approvals.c if column.name not in ("call", "outcome")]


class Held(NamedTuple):
    """A row without its content. `facts` says who asked and who decided."""

    id: str
    owner: str
    tool: str
    state: State
    fingerprint: bytes
    answering: bool
    """Whether the same call, made again, is answered from this row."""
    requested_at: float
    expires_at: float
    facts: dict[str, Any]

    @property
    def is_over(self) -> bool:
        """Whether the call may be asked for anew. One that may have gone waits out its time."""
        if self.state in ("sending", "unknown"):
            return self.expires_at <= time.time()
        return self.state not in ("pending", "approved")


def new_id() -> str:
    return "".join(secrets.choice(_ID_LETTERS) for _ in range(12))


def add(store: Store, held: Held, call: bytes, subjects: bytes, event: Event) -> str:
    """Keep a call and return its id, or the id of the same call if another thread was first.

    `subjects` are the references of the values in it, end to end.
    """
    row = held._asdict() | {
        "changed_at": held.requested_at,
        "facts": store.seal(approvals.c.facts, (held.id,), orjson.dumps(held.facts)),
        "call": store.seal(approvals.c.call, (held.id,), subjects.hex().encode() + b" " + call),
    }
    with store.database.write() as transaction:
        transaction.lock(f"approvals {held.owner}")
        sql = "SELECT id, fingerprint FROM approvals WHERE owner = ? AND state = 'pending'"
        pending = transaction.run(f"{sql} AND expires_at > ?", (held.owner, held.requested_at))
        for id, fingerprint in pending:
            if fingerprint == held.fingerprint:
                return str(id)
        if len(pending) >= MAX_PENDING:
            raise InputRefused(f"{MAX_PENDING} calls await approval already; decide those first")
        transaction.core.execute(approvals.insert().values(row))
        store.audit.append_within(transaction, event)
    return held.id


def move(
    store: Store,
    id: str,
    old: State,
    new: State,
    events: Collection[Event],
    *,
    facts: dict[str, Any] | None = None,
    outcome: bytes | None = None,
) -> bool:
    """Change the state if it is still `old`, and say whether this was the one to do it."""
    now = time.time()
    values: dict[str, Any] = {"state": new, "changed_at": now}
    if facts is not None:
        values["facts"] = store.seal(approvals.c.facts, (id,), orjson.dumps(facts))
    if outcome is not None:
        values["outcome"] = store.seal(approvals.c.outcome, (id,), outcome)
    update = approvals.update().where(approvals.c.id == id, approvals.c.state == old)
    if old != "sending":
        update = update.where(approvals.c.expires_at > now)
    with store.database.write() as transaction:
        moved = transaction.core.execute(update.values(values)).rowcount == 1
        for event in events if moved else ():
            store.audit.append_within(transaction, event)
    return moved


def retire(store: Store, ids: Collection[str]) -> None:
    """Make the same call a new request from now on."""
    with store.database.write() as transaction:
        update = approvals.update().where(approvals.c.id.in_(ids))
        transaction.core.execute(update.values(answering=False))


def get(store: Store, id: str) -> Held | None:
    return next(_rows(store, approvals.c.id == id), None)


def of_call(store: Store, fingerprint: bytes) -> list[Held]:
    """Return every request for one call, newest first."""
    return list(_rows(store, approvals.c.fingerprint == fingerprint))


def in_states(store: Store, states: Collection[str] | None, owner: str | None) -> Iterator[Held]:
    """Yield rows newest first. None means any state, or any owner."""
    owned = [] if owner is None else [approvals.c.owner == owner]
    if states is None:
        return _rows(store, *owned)
    lapsing = {"expired": ("pending", "approved"), "unknown": ("sending",)}
    stored = [*states, *(each for state in states for each in lapsing.get(state, ()))]
    found = _rows(store, approvals.c.state.in_(stored), *owned)
    return (row for row in found if row.state in states)


def pending_of(store: Store, owner: str) -> set[str]:
    """Return the ids of a user's calls that await a decision."""
    sql = "SELECT id FROM approvals WHERE owner = ? AND state = 'pending' AND expires_at > ?"
    with store.database.read() as transaction:
        return {id for (id,) in transaction.run(sql, (owner, time.time()))}


def call_of(store: Store, id: str) -> bytes | None:
    """Return the frozen call, unless it has been purged."""
    return _content(store, id, "call").partition(b" ")[2] or None


def outcome_of(store: Store, id: str) -> bytes | None:
    return _content(store, id, "outcome") or None


def forget_erased(store: Store) -> int:
    """Delete each frozen call that holds a value which has left the vault. It is never sent."""
    with store.database.read() as transaction:
        ids = [id for (id,) in transaction.run("SELECT id FROM approvals WHERE call IS NOT NULL")]
    count = 0
    for id in ids:
        joined = bytes.fromhex(_content(store, id, "call").partition(b" ")[0].decode())
        held = {joined[at : at + REFERENCE_BYTES] for at in range(0, len(joined), REFERENCE_BYTES)}
        with store.database.write() as transaction:
            sql = "SELECT DISTINCT reference FROM vault WHERE reference IN (?)"
            if len(transaction.among(sql, list(held))) < len(held):
                update = approvals.update().where(approvals.c.id == id)
                transaction.core.execute(update.values(call=None, expires_at=time.time()))
                count += 1
    return count


def purge(store: Store) -> int:
    """Delete the content of expired calls, and a week later their rows."""
    now, expires_at = time.time(), approvals.c.expires_at
    expired = approvals.update().where(expires_at < now, approvals.c.call.is_not(None))
    with store.database.write() as transaction:
        count = transaction.core.execute(expired.values(call=None)).rowcount
        transaction.core.execute(approvals.delete().where(expires_at < now - _KEPT_SECONDS))
    return count


def erase_owner(store: Store, owner: str) -> int:
    with store.database.write() as transaction:
        delete = approvals.delete().where(approvals.c.owner == owner)
        return transaction.core.execute(delete).rowcount


def _content(store: Store, id: str, part: Literal["call", "outcome"]) -> bytes:
    with store.database.read() as transaction:
        sealed = transaction.core.scalar(select(approvals.c[part]).where(approvals.c.id == id))
    return b"" if sealed is None else store.unseal(approvals.c[part], (id,), sealed)


def _rows(store: Store, *conditions: Any) -> Iterator[Held]:
    query = select(*_LIGHT).where(*conditions).order_by(approvals.c.requested_at.desc())
    with store.database.read() as transaction:
        rows = transaction.core.execute(query).all()
    now = time.time()
    for row in (each._asdict() for each in rows):
        changed_at = row.pop("changed_at")
        if row["state"] in ("pending", "approved") and row["expires_at"] <= now:
            row["state"] = "expired"
        elif row["state"] == "sending" and changed_at < now - _LONGEST_SEND_SECONDS:
            row["state"] = "unknown"
        row["facts"] = orjson.loads(store.unseal(approvals.c.facts, (row["id"],), row["facts"]))
        yield Held(**row)
