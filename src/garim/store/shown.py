"""The table and column names that each conversation was shown."""

from collections.abc import Collection

from garim.store.database import Database


def shown_names(database: Database, owner: str, conversation: str) -> set[str]:
    sql = "SELECT name FROM shown_names WHERE owner = ? AND conversation = ?"
    with database.read() as transaction:
        return {row[0] for row in transaction.run(sql, (owner, conversation))}


def remember_names(
    database: Database, owner: str, conversation: str, names: Collection[str]
) -> None:
    """Note that the names were shown. They reach the disk with the read's audit row."""
    if new := set(names) - shown_names(database, owner, conversation):
        sql = "INSERT INTO shown_names VALUES (?, ?, ?) ON CONFLICT DO NOTHING"
        with database.write(durable=False) as transaction:
            for name in sorted(new):
                transaction.run(sql, (owner, conversation, name))
