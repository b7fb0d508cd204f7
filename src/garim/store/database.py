"""Connections and transactions on the store, which is SQLite or PostgreSQL."""

import os
import sqlite3
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any

import sqlalchemy
from sqlalchemy.exc import SQLAlchemyError

from garim.errors import StoreError
from garim.store.keys import make_private_folder

BUSY_SECONDS = 15
_MIGRATIONS = Path(__file__).with_name("migrations")
_LOOKUP_SIZE = 500
_IDLE_CONNECTIONS = 16


class Transaction:
    """`core` takes SQLAlchemy statements. The methods take plain SQL, for the hot paths."""

    def __init__(self, core: sqlalchemy.Connection, postgresql: bool) -> None:
        self._core = core
        self.reusable = not postgresql
        """Whether it can be kept open for the next call, which saves a trip through the pool."""
        self.postgresql = postgresql
        self._cursor: Any = core.connection.cursor()

    @property
    def core(self) -> sqlalchemy.Connection:
        self.reusable = False
        return self._core

    def close(self) -> None:
        """Give the connection back to the pool, which rolls back whatever is left open."""
        self._core.close()

    def run(self, sql: str, parameters: Sequence[object] = ()) -> list[Any]:
        """Run one statement with `?` placeholders and return its rows."""
        self._cursor.execute(sql.replace("?", "%s") if self.postgresql else sql, parameters)
        return self._cursor.fetchall() if self._cursor.description else []

    def among(self, sql: str, values: Sequence[object], *others: object) -> list[Any]:
        """Run a statement whose first placeholder is `IN (?)`, for any number of `values`."""
        if self.postgresql:
            return self.run(sql.replace("IN (?)", "= ANY(?)"), (list(values), *others))
        rows = []
        for start in range(0, len(values), _LOOKUP_SIZE):
            part = values[start : start + _LOOKUP_SIZE]
            rows += self.run(sql.replace("(?)", f"(?{',?' * (len(part) - 1)})"), (*part, *others))
        return rows

    def insert(self, table: str, columns: str, rows: Iterable[Sequence[object]]) -> None:
        """Insert many rows in the engine's fastest way."""
        if self.postgresql:
            with self._cursor.copy(f"COPY {table} ({columns}) FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
        else:
            marks = "?" + ",?" * columns.count(",")
            self._cursor.executemany(f"INSERT INTO {table} ({columns}) VALUES ({marks})", rows)

    def lock(self, name: str) -> None:
        """Hold a named lock until the end of this write. SQLite has one writer as it is."""
        if self.postgresql:
            self.run("SELECT pg_advisory_xact_lock(hashtextextended(?, 0))", (f"garim {name}",))


class Database:
    """Safe across threads and processes. Any failure is a `StoreError`."""

    def __init__(self, url: str) -> None:
        try:
            parsed = sqlalchemy.make_url(url)
            self.postgresql = parsed.get_backend_name() == "postgresql"
            self._file = None if self.postgresql else _private_file(parsed)
            self._engine = _engine(parsed)
        except (SQLAlchemyError, ValueError):
            raise StoreError("store: is not a sqlite:/// or postgresql:// URL") from None
        except ImportError:
            raise StoreError("a PostgreSQL store needs the postgresql extra; install it") from None
        except OSError as error:
            raise StoreError(
                f"cannot create the store {error.filename}: {error.strerror}"
            ) from None
        self._failures = (SQLAlchemyError, self._engine.dialect.loaded_dbapi.Error, OSError)
        self._inode = self._file.stat().st_ino if self._file else None
        self._idle: list[Transaction] = []
        self._inherited: list[object] = []
        self._adopt()
        self._migrate()

    @contextmanager
    def read(self, snapshot: bool = False) -> Iterator[Transaction]:
        """Read what is committed. With `snapshot`, every statement sees the same state."""
        begin = "BEGIN ISOLATION LEVEL REPEATABLE READ" if self.postgresql else "BEGIN"
        with self._transaction((begin,) if snapshot else (), nullcontext()) as transaction:
            yield transaction

    @contextmanager
    def write(self, durable: bool = True) -> Iterator[Transaction]:
        """Commit on leaving the block, or roll back. Never start one inside another.

        Both engines keep one ordered log, so a write that is not `durable` reaches the disk with
        the next one that is. That is how a call costs one sync: its audit row's.
        """
        if self.postgresql:
            begin = ("BEGIN", f"SET LOCAL synchronous_commit = {'on' if durable else 'off'}")
        else:
            begin = (f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}", "BEGIN IMMEDIATE")
        with self._transaction(begin, self._writer()) as transaction:
            yield transaction
            if self._file and self._file.stat().st_ino != self._inode:
                raise StoreError("the store's file was replaced; restart Garim")

    def scrub(self) -> None:
        """Drop the copies of deleted rows that SQLite's log still holds."""
        if not self.postgresql:
            with self.read() as transaction:
                transaction.run("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()
        self._engine.dispose()

    def _adopt(self) -> None:
        """Make the pool this process's own: connections and locks do not survive a fork."""
        self._engine.dispose(close=False)
        self._process = os.getpid()
        self._inherited.append(self._idle)
        self._idle = []
        self._write_lock = threading.Lock()

    @contextmanager
    def _writer(self) -> Iterator[None]:
        """Queue this process's writers, since SQLite makes a blocked one sleep and poll."""
        if self.postgresql:
            yield
        elif self._write_lock.acquire(timeout=BUSY_SECONDS):
            try:
                yield
            finally:
                self._write_lock.release()
        else:
            raise StoreError("the store cannot be used (database is locked), so nothing moved")

    @contextmanager
    def _transaction(
        self, begin: Sequence[str], turn: AbstractContextManager[None]
    ) -> Iterator[Transaction]:
        if self._process != os.getpid():
            self._adopt()
        try:
            with turn:
                transaction, keep = self._connected(), False
                try:
                    for statement in begin:
                        transaction.run(statement)
                    yield transaction
                    if begin:
                        transaction.run("COMMIT")
                    keep = transaction.reusable and len(self._idle) < _IDLE_CONNECTIONS
                finally:
                    if keep:
                        self._idle.append(transaction)
                    else:
                        transaction.close()
        except self._failures as error:
            cause = str(getattr(error, "orig", None) or error).partition("\n")[0]
            raise StoreError(f"the store cannot be used ({cause}), so nothing moved") from None

    def _connected(self) -> Transaction:
        try:
            return self._idle.pop()
        except IndexError:
            pass
        return Transaction(self._engine.connect(), self.postgresql)

    def _migrate(self) -> None:
        latest = max(path.name[:4] for path in _MIGRATIONS.glob("versions/[0-9]*.py"))
        with self.read() as transaction:
            if _revision(transaction) == latest:
                return
        from alembic import command, config

        with _ALEMBIC, self.write() as transaction:
            transaction.lock("migrations")
            if _revision(transaction) > latest:
                raise StoreError("the store was written by a newer Garim; upgrade this one")
            settings = config.Config(attributes={"connection": transaction.core})
            settings.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
            # Inside a transaction that SQLAlchemy knows of, Alembic commits nothing by itself.
            if not transaction.core.in_transaction():
                transaction.core.begin()
            command.upgrade(settings, "head")


_ALEMBIC = threading.Lock()
"""Alembic keeps the running migration in module globals."""


def _revision(transaction: Transaction) -> str:
    if not sqlalchemy.inspect(transaction.core).has_table("alembic_version"):
        return ""
    return "".join(row[0] for row in transaction.run("SELECT version_num FROM alembic_version"))


def _private_file(url: sqlalchemy.URL) -> Path:
    if url.get_backend_name() != "sqlite" or url.database in (None, "", ":memory:"):
        raise ValueError
    file = Path(str(url.database))
    make_private_folder(file.parent)
    # Closing any descriptor of an open database would drop this process's locks on it.
    if not file.exists():
        file.touch(mode=0o600)
    return file


def _engine(url: sqlalchemy.URL) -> sqlalchemy.Engine:
    options: dict[str, Any] = {"isolation_level": "AUTOCOMMIT", "hide_parameters": True}
    if url.get_backend_name() == "postgresql":
        return sqlalchemy.create_engine(
            url.set(drivername="postgresql+psycopg"),
            pool_pre_ping=True,
            pool_size=8,
            max_overflow=16,
            connect_args={"connect_timeout": BUSY_SECONDS},
            **options,
        )
    engine = sqlalchemy.create_engine(
        url, pool_use_lifo=True, max_overflow=-1, connect_args={"timeout": BUSY_SECONDS}, **options
    )
    sqlalchemy.event.listen(engine, "connect", _prepare_sqlite)
    return engine


def _prepare_sqlite(connection: sqlite3.Connection, _: object) -> None:
    deadline = time.monotonic() + BUSY_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            break
        except sqlite3.OperationalError as error:
            # This one statement does not wait its turn when processes open a new store at once.
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
    connection.execute("PRAGMA secure_delete = ON")
    connection.execute("PRAGMA cache_size = -65536")
