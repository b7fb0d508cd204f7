"""Passwords, logins, one-time links and login attempts. Secrets are kept only as digests."""

import time
from collections.abc import Mapping
from typing import Any, NamedTuple

import orjson
from sqlalchemy import BigInteger, Column, Integer, LargeBinary, Table, Text

from garim.store.database import Transaction
from garim.store.schema import metadata, sealed_column
from garim.store.store import Store

passwords = Table(
    "passwords", metadata, Column("owner", Text, primary_key=True), sealed_column("hash")
)
outside_people = Table(
    "outside_people", metadata, Column("owner", Text, primary_key=True), sealed_column("claims")
)
Table(
    "logins",
    metadata,
    Column("digest", LargeBinary, primary_key=True),
    Column("owner", Text, nullable=False),
    *(Column(name, BigInteger, nullable=False) for name in ("expires", "seen")),
)
Table(
    "invitations",
    metadata,
    Column("owner", Text, primary_key=True),
    Column("digest", LargeBinary, nullable=False),
    Column("expires", BigInteger, nullable=False),
)
Table(
    "login_attempts",
    metadata,
    Column("digest", LargeBinary, primary_key=True),
    Column("attempts", Integer, nullable=False),
    Column("expires", BigInteger, nullable=False),
)


class Login(NamedTuple):
    """A browser that has logged in. Times are seconds since the epoch."""

    owner: str
    expires: int
    seen: int


def now() -> int:
    return int(time.time())


def password_hash(store: Store, owner: str) -> bytes | None:
    with store.database.read() as transaction:
        rows = transaction.run("SELECT hash FROM passwords WHERE owner = ?", (owner,))
    return store.unseal(passwords.c.hash, (owner,), rows[0][0]) if rows else None


def with_password(store: Store) -> set[str]:
    with store.database.read() as transaction:
        return {owner for (owner,) in transaction.run("SELECT owner FROM passwords")}


def set_password(store: Store, transaction: Transaction, owner: str, hashed: bytes) -> None:
    """Replace the password, and end every login and link that came before it."""
    for table in ("passwords", "logins", "invitations"):
        transaction.run(f"DELETE FROM {table} WHERE owner = ?", (owner,))
    sealed = store.seal(passwords.c.hash, (owner,), hashed)
    transaction.run("INSERT INTO passwords VALUES (?, ?)", (owner, sealed))


def add_login(
    store: Store, transaction: Transaction, secret: str, owner: str, seconds: float
) -> None:
    row = (store.digest("login", secret), owner, now() + int(seconds), now())
    transaction.run("INSERT INTO logins VALUES (?, ?, ?, ?)", row)


def find_login(store: Store, secret: str) -> Login | None:
    sql = "SELECT owner, expires, seen FROM logins WHERE digest = ? AND expires > ?"
    with store.database.read() as transaction:
        rows = transaction.run(sql, (store.digest("login", secret), now()))
    return Login(*rows[0]) if rows else None


def touch_login(store: Store, secret: str) -> None:
    with store.database.write(durable=False) as transaction:
        transaction.run(
            "UPDATE logins SET seen = ? WHERE digest = ?", (now(), store.digest("login", secret))
        )


def end_login(store: Store, transaction: Transaction, secret: str) -> None:
    transaction.run("DELETE FROM logins WHERE digest = ?", (store.digest("login", secret),))


def end_logins(transaction: Transaction, owner: str) -> None:
    transaction.run("DELETE FROM logins WHERE owner = ?", (owner,))


def add_invitation(
    store: Store, transaction: Transaction, secret: str, owner: str, seconds: int
) -> None:
    """Replace the owner's one-time link."""
    transaction.run(
        "INSERT INTO invitations VALUES (?, ?, ?) ON CONFLICT (owner) "
        "DO UPDATE SET digest = excluded.digest, expires = excluded.expires",
        (owner, store.digest("invitation", secret), now() + seconds),
    )


def invited(store: Store, transaction: Transaction, secret: str) -> str | None:
    """Return whom a link that is still good is for."""
    sql = "SELECT owner FROM invitations WHERE digest = ? AND expires > ?"
    rows = transaction.run(sql, (store.digest("invitation", secret), now()))
    return rows[0][0] if rows else None


def count_attempt(store: Store, limits: Mapping[bytes, int], seconds: int) -> bool:
    """Count one attempt against every limit, unless one is used up. Say whether it was counted."""
    with store.database.write(durable=False) as transaction:
        transaction.lock("login attempts")
        transaction.run("DELETE FROM login_attempts WHERE expires <= ?", (now(),))
        sql = "SELECT digest, attempts FROM login_attempts WHERE digest IN (?)"
        if any(n >= limits[digest] for digest, n in transaction.among(sql, list(limits))):
            return False
        for digest in limits:
            transaction.run(
                "INSERT INTO login_attempts VALUES (?, 1, ?) ON CONFLICT (digest) "
                "DO UPDATE SET attempts = login_attempts.attempts + 1",
                (digest, now() + seconds),
            )
    return True


def forgive_attempt(store: Store, limits: Mapping[bytes, int]) -> None:
    """Take back an attempt that turned out to be right."""
    with store.database.write(durable=False) as transaction:
        transaction.lock("login attempts")
        sql = "UPDATE login_attempts SET attempts = attempts - 1 WHERE digest IN (?)"
        transaction.among(sql, list(limits))


def remember_claims(
    store: Store, transaction: Transaction, owner: str, claims: Mapping[str, Any]
) -> None:
    transaction.run(
        "INSERT INTO outside_people VALUES (?, ?) ON CONFLICT (owner) "
        "DO UPDATE SET claims = excluded.claims",
        (owner, store.seal(outside_people.c.claims, (owner,), orjson.dumps(claims))),
    )


def remembered_claims(store: Store, owner: str | None = None) -> dict[str, dict[str, Any]]:
    """Return what the provider last said of `owner`, or of everyone."""
    query = outside_people.select()
    if owner is not None:
        query = query.where(outside_people.c.owner == owner)
    with store.database.read() as transaction:
        rows = transaction.core.execute(query).all()
    column = outside_people.c.claims
    return {who: orjson.loads(store.unseal(column, (who,), sealed)) for who, sealed in rows}


def purge(store: Store) -> int:
    """Delete the logins, links and attempts that have expired."""
    tables = ("logins", "invitations", "login_attempts")
    return _delete(store, tables, "expires <= ?", now())


def erase_owner(store: Store, owner: str) -> int:
    tables = ("passwords", "outside_people", "logins", "invitations")
    return _delete(store, tables, "owner = ?", owner)


def _delete(store: Store, tables: tuple[str, ...], condition: str, value: object) -> int:
    with store.database.write() as transaction:
        return sum(
            len(transaction.run(f"DELETE FROM {table} WHERE {condition} RETURNING 1", (value,)))
            for table in tables
        )
