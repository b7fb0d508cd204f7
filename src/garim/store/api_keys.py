"""API keys. Only a keyed digest is stored, bound to the key's owner."""

import hmac
import re
import secrets
import time
from datetime import UTC, datetime
from typing import NamedTuple

from sqlalchemy import BigInteger, Column, LargeBinary, Table, Text

from garim.store.audit_rows import Event
from garim.store.schema import metadata
from garim.store.store import Store

Table(
    "api_keys",
    metadata,
    Column("id", Text, primary_key=True),
    Column("owner", Text, nullable=False),
    Column("digest", LargeBinary, nullable=False),
    Column("created_at", BigInteger, nullable=False),
)

PREFIX = "garim_"
_KEY = re.compile(rf"{PREFIX}([0-9a-f]{{12}})_[0-9a-f]{{48}}")


class KeyInfo(NamedTuple):
    """A key as it is listed. Its `id` is not secret."""

    id: str
    owner: str
    created: datetime


def new_key_id() -> str:
    return secrets.token_hex(6)


def create(store: Store, id: str, owner: str, event: Event) -> str:
    """Return a new key, which cannot be shown again."""
    key = f"{PREFIX}{id}_{secrets.token_hex(24)}"
    with store.database.write() as transaction:
        row = (id, owner, store.digest("api key", owner, key), int(time.time()))
        transaction.insert("api_keys", "id, owner, digest, created_at", [row])
        store.audit.append_within(transaction, event)
    return key


def owner_of(store: Store, key: str) -> str | None:
    """Return whose key this is, if it is a live one."""
    if not (match := _KEY.fullmatch(key)):
        return None
    with store.database.read() as transaction:
        rows = transaction.run("SELECT owner, digest FROM api_keys WHERE id = ?", (match[1],))
    for owner, digest in rows:
        if hmac.compare_digest(digest, store.digest("api key", owner, key)):
            return str(owner)
    return None


def listed(store: Store, owner: str | None = None) -> list[KeyInfo]:
    with store.database.read() as transaction:
        rows = transaction.run("SELECT id, owner, created_at FROM api_keys ORDER BY created_at, id")
    keys = [KeyInfo(id, who, datetime.fromtimestamp(at, UTC)) for id, who, at in rows]
    return [key for key in keys if owner in (None, key.owner)]


def revoke(store: Store, id: str, event: Event) -> bool:
    """Delete a key, and say whether there was one."""
    with store.database.write() as transaction:
        found = bool(transaction.run("DELETE FROM api_keys WHERE id = ? RETURNING 1", (id,)))
        if found:
            store.audit.append_within(transaction, event)
    return found
