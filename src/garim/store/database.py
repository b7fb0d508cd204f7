"""Transactions on the store, which is SQLite or PostgreSQL."""

import os
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from garim.errors import StoreError
from garim.store.migrations import migrate
from garim.store.sqlite import Sqlite
from garim.store.transaction import Engine, Mode, Transaction
lazy from garim.store.postgresql import Postgresql

__all__ = ["Database", "Transaction"]

_SQLITE = re.compile(r"sqlite[\w+]*:///(?!:memory:|file:)((?:.*/)?[^?/]+)")
_POSTGRESQL = re.compile(r"postgresql[\w+]*://")


class Database:
    """Safe across threads and processes. Any failure is a `StoreError`."""

    def __init__(self, url: str) -> None:
        self.postgresql = _POSTGRESQL.match(url) is not None
        self._url = url
        self._process = os.getpid()
        self._engine = _engine(url)
        self._inherited: list[Engine] = []
        """A parent process's connections, which must be neither used nor closed."""
        migrate(self)

    def read(self, snapshot: bool = False) -> AbstractContextManager[Transaction]:
        """Read what is committed. With `snapshot`, every statement sees the same state."""
        return self._transaction("snapshot" if snapshot else "read")

    def write(self, durable: bool = True) -> AbstractContextManager[Transaction]:
        """Commit on leaving the block, or roll back. Never start one inside another.

        Both engines keep one ordered log, so a write that is not `durable` reaches the disk with
        the next one that is. That is how a call costs one sync: its audit row's.
        """
        return self._transaction("durable" if durable else "write")

    def scrub(self) -> None:
        """Drop the copies of deleted rows that SQLite's log still holds."""
        if not self.postgresql:
            with self.read() as transaction:
                transaction.run("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        if self._process == os.getpid():
            self._engine.close()

    @contextmanager
    def _transaction(self, mode: Mode) -> Iterator[Transaction]:
        if self._process != os.getpid():
            self._inherited.append(self._engine)
            self._engine, self._process = _engine(self._url), os.getpid()
        engine = self._engine
        try:
            transaction = engine.connect()
            try:
                transaction.begin(mode)
                yield transaction
                transaction.commit()
            finally:
                transaction.close()
        except engine.failures as error:
            cause = str(getattr(error, "orig", None) or error).partition("\n")[0]
            raise StoreError(f"the store cannot be used ({cause}), so nothing moved") from None
        for callback in transaction.on_commit:
            callback()


def _engine(url: str) -> Engine:
    try:
        if sqlite := _SQLITE.fullmatch(url):
            return Sqlite(Path(sqlite[1]))
        if _POSTGRESQL.match(url):
            return Postgresql(url)
    except ImportError:
        raise StoreError("a PostgreSQL store needs the postgresql extra; install it") from None
    except OSError as error:
        raise StoreError(f"cannot create the store {error.filename}: {error.strerror}") from None
    except ValueError:
        pass
    raise StoreError("store: is neither sqlite:///FILE, with no options, nor a postgresql:// URL")
