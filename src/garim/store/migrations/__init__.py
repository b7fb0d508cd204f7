"""Bringing a store up to this version's schema. Alembic loads only if there is work for it."""

import threading
from pathlib import Path
from typing import TYPE_CHECKING

lazy from alembic import command, config

from garim.errors import StoreError
from garim.store.transaction import Transaction

if TYPE_CHECKING:
    from garim.store.database import Database

_FOLDER = Path(__file__).parent
_ALEMBIC = threading.Lock()
"""Alembic keeps the running migration in module globals."""


def migrate(database: Database) -> None:
    latest = max(path.name.partition("_")[0] for path in _FOLDER.glob("versions/[0-9]*.py"))
    with database.read() as transaction:
        if _revision(transaction) == latest:
            return
    with _ALEMBIC, database.write() as transaction:
        transaction.lock("migrations")
        if _revision(transaction) > latest:
            raise StoreError("the store was written by a newer Garim; upgrade this one")
        settings = config.Config(attributes={"connection": transaction.core})
        settings.set_main_option("script_location", str(_FOLDER).replace("%", "%%"))
        # Inside a transaction that SQLAlchemy knows of, Alembic commits nothing by itself.
        if not transaction.core.in_transaction():
            transaction.core.begin()
        command.upgrade(settings, "head")


def _revision(transaction: Transaction) -> str:
    if not transaction.has_table("alembic_version"):
        return ""
    return "".join(row[0] for row in transaction.run("SELECT version_num FROM alembic_version"))
