"""The console's conversations. A turn holds tokens; what its author typed is kept beside it."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import orjson
from sqlalchemy import BigInteger, Column, Index, Integer, Table, Text

from garim.store.accounts import now
from garim.store.database import Transaction
from garim.store.schema import metadata, sealed_column
from garim.store.store import Store

conversations = Table(
    "conversations",
    metadata,
    Column("id", Text, primary_key=True),
    *(Column(name, Text, nullable=False) for name in ("owner", "assistant")),
    sealed_column("title"),
    *(Column(name, BigInteger, nullable=False) for name in ("updated", "busy_until")),
    Index("conversations_owner", "owner", "updated"),
)
turns = Table(
    "turns",
    metadata,
    Column("conversation", Text, primary_key=True),
    Column("number", Integer, primary_key=True, autoincrement=False),
    sealed_column("body"),
    sealed_column("typed", nullable=True),
)
Table(
    "shares",
    metadata,
    *(Column(name, Text, primary_key=True) for name in ("conversation", "viewer")),
    Index("shares_viewer", "viewer"),
)

_HEADINGS = "SELECT id, owner, assistant, title, updated FROM conversations"


class Heading(NamedTuple):
    """A conversation as it is listed. `updated` is in seconds since the epoch."""

    id: str
    owner: str
    assistant: str
    title: str
    updated: int


class Spelling(NamedTuple):
    """What was typed where a turn has the token at `start`. `reference` is the vault's, in hex."""

    start: int
    text: str
    reference: str


def create(store: Store, id: str, owner: str, assistant: str, title: str) -> None:
    sealed = store.seal(conversations.c.title, (id,), title.encode())
    with store.database.write(durable=False) as transaction:
        row = (id, owner, assistant, sealed, now())
        transaction.run("INSERT INTO conversations VALUES (?, ?, ?, ?, ?, 0)", row)


def find(store: Store, id: str) -> Heading | None:
    return next(iter(_headings(store, "id = ?", id, 1)), None)


def owned_by(store: Store, owner: str, limit: int) -> list[Heading]:
    return _headings(store, "owner = ?", owner, limit)


def shared_with(store: Store, viewer: str, limit: int) -> list[Heading]:
    return _headings(
        store, "id IN (SELECT conversation FROM shares WHERE viewer = ?)", viewer, limit
    )


def viewers(store: Store, id: str) -> set[str]:
    with store.database.read() as transaction:
        rows = transaction.run("SELECT viewer FROM shares WHERE conversation = ?", (id,))
    return {viewer for (viewer,) in rows}


def set_viewers(transaction: Transaction, id: str, people: Collection[str]) -> None:
    transaction.lock(f"conversation {id}")
    transaction.run("DELETE FROM shares WHERE conversation = ?", (id,))
    transaction.insert("shares", "conversation, viewer", [(id, viewer) for viewer in people])


def append(store: Store, id: str, body: bytes, typed: Sequence[Spelling] = ()) -> bool:
    """Add a turn, and say whether the conversation is still there."""
    with store.database.write() as transaction:
        transaction.lock(f"conversation {id}")
        sql = "UPDATE conversations SET updated = ? WHERE id = ? RETURNING 1"
        if not transaction.run(sql, (now(), id)):
            return False
        number = _length(transaction, id)
        sealed = store.seal(turns.c.body, (id, number), body)
        row = (id, number, sealed, _seal_typed(store, (id, number), typed))
        transaction.run("INSERT INTO turns VALUES (?, ?, ?, ?)", row)
    return True


def length(store: Store, id: str) -> int:
    with store.database.read() as transaction:
        return _length(transaction, id)


def read(store: Store, id: str, numbers: range) -> list[tuple[bytes, list[Spelling]]]:
    """Return the body and spellings of each turn in `numbers`, which start at 0."""
    sql = "SELECT number, body, typed FROM turns WHERE conversation = ? AND number BETWEEN ? AND ?"
    with store.database.read() as transaction:
        rows = transaction.run(f"{sql} ORDER BY number", (id, numbers.start, numbers.stop - 1))
    return [
        (store.unseal(turns.c.body, (id, n), body), _unseal_typed(store, (id, n), typed))
        for n, body, typed in rows
    ]


def claim(store: Store, id: str, seconds: int) -> bool:
    """Take the turn to answer, unless someone has it. It lapses if its process dies."""
    sql = "UPDATE conversations SET busy_until = ? WHERE id = ? AND busy_until <= ? RETURNING 1"
    with store.database.write(durable=False) as transaction:
        return bool(transaction.run(sql, (now() + seconds, id, now())))


def hold(store: Store, id: str, seconds: int) -> None:
    """Keep a claim for `seconds` more. With 0, give it up."""
    with store.database.write(durable=False) as transaction:
        sql = "UPDATE conversations SET busy_until = ? WHERE id = ?"
        transaction.run(sql, (now() + seconds, id))


def delete(transaction: Transaction, condition: str, value: object) -> int:
    """Delete the conversations that meet `condition`, with their turns and shares."""
    sql = f"DELETE FROM conversations WHERE {condition} RETURNING id"
    ids = [id for (id,) in transaction.run(sql, (value,))]
    for table in ("turns", "shares"):
        transaction.among(f"DELETE FROM {table} WHERE conversation IN (?)", ids)
    return len(ids)


def purge(store: Store) -> int:
    """Delete conversations that have lain idle as long as the vault keeps a value."""
    with store.database.write() as transaction:
        count = delete(transaction, "updated < ?", now() - store.vault.days * 86_400)
    return count + forget_erased(store)


def erase_owner(store: Store, owner: str) -> int:
    with store.database.write() as transaction:
        transaction.run("DELETE FROM shares WHERE viewer = ?", (owner,))
        return delete(transaction, "owner = ?", owner)


def forget_erased(store: Store) -> int:
    """Drop each spelling whose value has left the vault, and return from how many turns."""
    with store.database.read() as transaction:
        rows = transaction.run(
            "SELECT conversation, number, typed FROM turns WHERE typed IS NOT NULL"
        )
        typed = {(id, n): _unseal_typed(store, (id, n), sealed) for id, n, sealed in rows}
        wanted = {bytes.fromhex(s.reference) for found in typed.values() for s in found}
        sql = "SELECT DISTINCT reference FROM vault WHERE reference IN (?)"
        live = {reference.hex() for (reference,) in transaction.among(sql, list(wanted))}
    kept = {
        key: [spelling for spelling in found if spelling.reference in live]
        for key, found in typed.items()
        if any(spelling.reference not in live for spelling in found)
    }
    with store.database.write() as transaction:
        for key, found in kept.items():
            sql = "UPDATE turns SET typed = ? WHERE conversation = ? AND number = ?"
            transaction.run(sql, (_seal_typed(store, key, found), *key))
    return len(kept)


def _length(transaction: Transaction, id: str) -> int:
    sql = "SELECT coalesce(max(number) + 1, 0) FROM turns WHERE conversation = ?"
    return int(transaction.run(sql, (id,))[0][0])


def _headings(store: Store, condition: str, value: str, limit: int) -> list[Heading]:
    with store.database.read() as transaction:
        sql = f"{_HEADINGS} WHERE {condition} ORDER BY updated DESC, id LIMIT ?"
        rows = transaction.run(sql, (value, limit))
    title = conversations.c.title
    return [
        Heading(id, owner, assistant, store.unseal(title, (id,), sealed).decode(), updated)
        for id, owner, assistant, sealed, updated in rows
    ]


def _seal_typed(store: Store, key: tuple[str, int], typed: Sequence[Spelling]) -> bytes | None:
    return store.seal(turns.c.typed, key, orjson.dumps(list(map(tuple, typed)))) if typed else None


def _unseal_typed(store: Store, key: tuple[str, int], sealed: bytes | None) -> list[Spelling]:
    if sealed is None:
        return []
    return [Spelling(*found) for found in orjson.loads(store.unseal(turns.c.typed, key, sealed))]
