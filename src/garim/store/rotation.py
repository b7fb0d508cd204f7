"""Encrypting every sealed column anew, under the newest key."""

from sqlalchemy import Column, func, select

from garim.store.schema import metadata
from garim.store.store import Store, store_modules


def reseal_columns(store: Store) -> int:
    """Return how many values were not yet under the newest key."""
    store_modules()  # so that every table is declared
    columns = [c for table in metadata.sorted_tables for c in table.c if c.info.get("sealed")]
    return sum(_reseal(store, column) for column in columns)


def _reseal(store: Store, column: Column[bytes]) -> int:
    key_columns = list(column.table.primary_key)
    stale = func.substr(column, 1, len(store.keys.header)) != store.keys.header
    with store.database.read() as transaction:
        keys = [tuple(r) for r in transaction.core.execute(select(*key_columns).where(stale))]
    for key in keys:
        row = [c == value for c, value in zip(key_columns, key, strict=True)]
        with store.database.write(durable=key is keys[-1]) as transaction:
            sealed = transaction.core.scalar(select(column).where(*row).with_for_update())
            if sealed is not None:
                resealed = store.seal(column, key, store.unseal(column, key, sealed))
                update = column.table.update().where(*row).values({column: resealed})
                transaction.core.execute(update)
    return len(keys)
