"""The store in PostgreSQL, which several replicas can share."""

from collections.abc import Iterable, Sequence
from typing import Any

import sqlalchemy
from sqlalchemy.exc import SQLAlchemyError

from garim.store.transaction import BUSY_SECONDS, Mode, Transaction

# A replica that freezes or vanishes must not keep its locks, nor keep the others waiting for ever.
_WRITE = (
    f"BEGIN; SET LOCAL lock_timeout = '{BUSY_SECONDS}s'; "
    f"SET LOCAL idle_in_transaction_session_timeout = '{2 * BUSY_SECONDS}s'"
)
_BEGIN: dict[Mode, str] = {
    "snapshot": "BEGIN ISOLATION LEVEL REPEATABLE READ",
    "write": f"{_WRITE}; SET LOCAL synchronous_commit = off",
    "durable": f"{_WRITE}; SET LOCAL synchronous_commit = on",
}


class Postgresql:
    """A pool that tests each connection as it is taken, so that a restart costs no call."""

    def __init__(self, url: str) -> None:
        self._pool = sqlalchemy.create_engine(
            sqlalchemy.make_url(url).set(drivername="postgresql+psycopg"),
            isolation_level="AUTOCOMMIT",
            hide_parameters=True,
            pool_pre_ping=True,
            pool_size=8,
            max_overflow=16,
            connect_args={
                "connect_timeout": BUSY_SECONDS,
                "tcp_user_timeout": 1000 * BUSY_SECONDS,
                "keepalives_idle": 5,
                "keepalives_interval": 5,
            },
        )
        driver = self._pool.dialect.loaded_dbapi
        self.failures: tuple[type[Exception], ...] = (SQLAlchemyError, driver.Error, OSError)

    def connect(self) -> Transaction:
        return _Transaction(self._pool.connect())

    def close(self) -> None:
        self._pool.dispose()


class _Transaction(Transaction):
    postgresql = True

    def __init__(self, core: sqlalchemy.Connection) -> None:
        super().__init__()
        self._core = core
        self._cursor: Any = core.connection.cursor()
        self._begun = False

    @property
    def core(self) -> sqlalchemy.Connection:
        return self._core

    def run(self, sql: str, parameters: Sequence[object] = ()) -> list[Any]:
        self._cursor.execute(sql.replace("?", "%s"), parameters)
        return self._cursor.fetchall() if self._cursor.description else []

    def among(self, sql: str, values: Sequence[object], *others: object) -> list[Any]:
        return self.run(sql.replace("IN (?)", "= ANY(?)"), (list(values), *others))

    def insert(self, table: str, columns: str, rows: Iterable[Sequence[object]]) -> None:
        with self._cursor.copy(f"COPY {table} ({columns}) FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)

    def lock(self, name: str) -> None:
        self.run("SELECT pg_advisory_xact_lock(hashtextextended(?, 0))", (f"garim {name}",))

    def has_table(self, name: str) -> bool:
        return self.run("SELECT to_regclass(?)", (name,))[0][0] is not None

    def begin(self, mode: Mode) -> None:
        if mode != "read":
            self._cursor.execute(_BEGIN[mode], prepare=False)
            self._begun = True

    def commit(self) -> None:
        if self._begun:
            self._cursor.execute("COMMIT")

    def close(self) -> None:
        self._core.close()
