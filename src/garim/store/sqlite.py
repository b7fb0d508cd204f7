"""The store in one SQLite file. SQLAlchemy loads only when a statement needs it."""

import sqlite3
import threading
import time
from collections.abc import Iterable, Sequence
from contextlib import closing
from itertools import chain, islice
from pathlib import Path
from typing import Any

lazy from sqlalchemy import Connection, StaticPool, create_engine, exc

from garim.errors import StoreError
from garim.store.keys import make_private_folder
from garim.store.transaction import BUSY_SECONDS, Mode, Transaction

_LOOKUP_SIZE = 500
_INSERT_SIZE = 50
_IDLE_CONNECTIONS = 16


class Sqlite:
    """Keeps connections open between calls, and queues this process's writers."""

    def __init__(self, file: Path) -> None:
        make_private_folder(file.parent)
        # Closing any descriptor of an open database would drop this process's locks on it.
        if not file.exists():
            file.touch(mode=0o600)
        self.file = file
        self.inode = file.stat().st_ino
        self.failures: tuple[type[Exception], ...] = (sqlite3.Error, OSError)
        self.idle: list[_Connection] = []
        self.writer = threading.Lock()
        """SQLite itself makes a blocked writer sleep and poll."""

    def connect(self) -> Transaction:
        try:
            connection = self.idle.pop()
        except IndexError:
            connection = _Connection(self.file)
        return _Transaction(self, connection)

    def close(self) -> None:
        while self.idle:
            self.idle.pop().close()


class _Connection(sqlite3.Connection):
    """Its transactions end by SQL alone, so that SQLAlchemy can join one that has begun."""

    def __init__(self, file: Path) -> None:
        super().__init__(
            file,
            timeout=BUSY_SECONDS,
            isolation_level=None,
            check_same_thread=False,
            cached_statements=1024,
        )
        self.core: Connection | None = None
        self.synchronous = ""
        self._use_the_log()
        self.execute("PRAGMA secure_delete = ON")
        self.execute("PRAGMA cache_size = -65536")
        # An insert of many rows keeps a journal of its own, which would spill into a file.
        self.execute("PRAGMA temp_store = MEMORY")

    def commit(self) -> None:
        pass

    def rollback(self) -> None:
        pass

    def _use_the_log(self) -> None:
        """This one statement does not wait its turn when processes open a new store at once."""
        deadline = time.monotonic() + BUSY_SECONDS
        while True:
            try:
                self.execute("PRAGMA journal_mode = WAL")
                return
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)


class _Transaction(Transaction):
    def __init__(self, engine: Sqlite, connection: _Connection) -> None:
        super().__init__()
        self._engine = engine
        self._connection = connection
        self._writing = False
        self._committed = False

    @property
    def core(self) -> Connection:
        connection = self._connection
        if connection.core is None:
            self._engine.failures = (sqlite3.Error, OSError, exc.SQLAlchemyError)
            connection.core = create_engine(
                "sqlite://", creator=lambda: connection, poolclass=StaticPool, hide_parameters=True
            ).connect()
        return connection.core

    def run(self, sql: str, parameters: Sequence[object] = ()) -> list[Any]:
        return self._connection.execute(sql, parameters).fetchall()

    def among(self, sql: str, values: Sequence[object], *others: object) -> list[Any]:
        rows = []
        for start in range(0, len(values), _LOOKUP_SIZE):
            part = values[start : start + _LOOKUP_SIZE]
            rows += self.run(sql.replace("(?)", f"(?{',?' * (len(part) - 1)})"), (*part, *others))
        return rows

    def insert(self, table: str, columns: str, rows: Iterable[Sequence[object]]) -> None:
        # Many rows a statement: `executemany` gives up the interpreter's lock for every row.
        width, cells = columns.count(",") + 1, chain.from_iterable(rows)
        marks = f"(?{',?' * (width - 1)}),"
        while part := list(islice(cells, width * _INSERT_SIZE)):
            values = (marks * (len(part) // width))[:-1]
            self._connection.execute(f"INSERT INTO {table} ({columns}) VALUES {values}", part)

    def lock(self, name: str) -> None:
        """SQLite has one writer as it is."""

    def has_table(self, name: str) -> bool:
        return bool(self.run("SELECT 1 FROM sqlite_master WHERE name = ?", (name,)))

    def begin(self, mode: Mode) -> None:
        connection = self._connection
        if mode == "snapshot":
            connection.execute("BEGIN")
        elif mode != "read":
            self._writing = self._engine.writer.acquire(timeout=BUSY_SECONDS)
            if not self._writing:
                raise sqlite3.OperationalError("database is locked")
            synchronous = "FULL" if mode == "durable" else "NORMAL"
            if synchronous != connection.synchronous:
                connection.execute(f"PRAGMA synchronous = {synchronous}")
                connection.synchronous = synchronous
            connection.execute("BEGIN IMMEDIATE")

    def commit(self) -> None:
        if self._writing and self._engine.file.stat().st_ino != self._engine.inode:
            raise StoreError("the store's file was replaced; restart Garim")
        # A write that SQLite has rolled back by itself, as on a full disk, must fail here.
        if self._writing or self._connection.in_transaction:
            self._connection.execute("COMMIT")
        self._committed = True

    def close(self) -> None:
        try:
            if self._committed and len(self._engine.idle) < _IDLE_CONNECTIONS:
                self._engine.idle.append(self._connection)
            else:
                # A statement that is still open would keep a closed connection's locks.
                with closing(self._connection):
                    sqlite3.Connection.rollback(self._connection)
        finally:
            if self._writing:
                self._engine.writer.release()
