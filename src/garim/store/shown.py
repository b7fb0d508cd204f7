"""The table and column names that each conversation was shown."""

from collections.abc import Collection

from garim.store.database import Database
from garim.store.store import Store


def shown_names(database: Database, owner: str, conversation: str) -> set[str]:
    sql = "SELECT name FROM shown_names WHERE owner = ? AND conversation = ?"
    with database.read() as transaction:
        return {row[0] for row in transaction.run(sql, (owner, conversation))}


def not_shown(
    database: Database, owner: str, conversation: str, names: Collection[str]
) -> set[str]:
    """Return those of `names` that are not noted, however many others are."""
    sql = "SELECT name FROM shown_names WHERE name IN (?) AND owner = ? AND conversation = ?"
    with database.read() as transaction:
        noted = transaction.among(sql, list(names), owner, conversation)
    return set(names).difference(row[0] for row in noted)


def remember_names(
    database: Database, owner: str, conversation: str, names: Collection[str]
) -> None:
    """Note that the names were shown. They reach the disk with the read's audit row."""
    if new := not_shown(database, owner, conversation, names):
        sql = "INSERT INTO shown_names VALUES (?, ?, ?) ON CONFLICT DO NOTHING"
        with database.write(durable=False) as transaction:
            for name in sorted(new):
                transaction.run(sql, (owner, conversation, name))


def erase_owner(store: Store, owner: str) -> int:
    with store.database.write() as transaction:
        return len(transaction.run("DELETE FROM shown_names WHERE owner = ? RETURNING 1", (owner,)))
