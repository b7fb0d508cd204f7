"""What the proxy remembers between requests: encrypted, and gone no later than its tokens."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import orjson
from sqlalchemy import Column, Integer, Table, Text

from garim.store.schema import metadata, sealed_column
from garim.store.vault import today

if TYPE_CHECKING:
    from garim.store.store import Store

replay = Table(
    "replay",
    metadata,
    Column("key", Text, primary_key=True),
    Column("owner", Text, nullable=False),
    Column("written_on", Integer, nullable=False),
    sealed_column("value"),
)


class Remembered(NamedTuple):
    """`value` is anything that JSON can hold."""

    owner: str
    value: Any


def key_of(store: Store, *parts: str | bytes) -> str:
    """Return a key from which the parts cannot be told."""
    return store.digest("replay", *parts)[:18].hex()


def recall(store: Store, keys: Sequence[str]) -> dict[str, Remembered]:
    """Return what has not expired."""
    if not keys:
        return {}
    sql = "SELECT key, owner, value FROM replay WHERE key IN (?) AND written_on >= ?"
    with store.database.read() as transaction:
        rows = transaction.among(sql, keys, today() - store.vault.days)
    column = replay.c.value
    return {
        key: Remembered(owner, orjson.loads(store.unseal(column, (key,), sealed)))
        for key, owner, sealed in rows
    }


def remember(store: Store, owner: str, values: Mapping[str, object]) -> None:
    """Write or overwrite. It reaches the disk with the next audit row."""
    if not values:
        return
    sql = (
        "INSERT INTO replay (key, owner, written_on, value) VALUES (?, ?, ?, ?) ON CONFLICT (key) "
        "DO UPDATE SET written_on = excluded.written_on, value = excluded.value "
        "WHERE replay.owner = excluded.owner"
    )
    rows = [
        (key, owner, today(), store.seal(replay.c.value, (key,), orjson.dumps(values[key])))
        for key in sorted(values)
    ]
    with store.database.write(durable=False) as transaction:
        for row in rows:
            transaction.run(sql, row)


def purge(store: Store) -> int:
    return _delete(store, "written_on < ?", today() - store.vault.days)


def erase_owner(store: Store, owner: str) -> int:
    return _delete(store, "owner = ?", owner)


def _delete(store: Store, condition: str, parameter: object) -> int:
    with store.database.write() as transaction:
        sql = f"DELETE FROM replay WHERE {condition} RETURNING 1"
        return len(transaction.run(sql, (parameter,)))
