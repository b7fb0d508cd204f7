"""How each engine is opened, made read-only, limited in time and given parameters."""

import re
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

lazy from pymysql.cursors import SSCursor  # type: ignore[import-untyped]

from garim.sources.databases.sqlite_files import SqliteFile
from garim.sql.dialects import Dialect
lazy from garim.sources.databases.pools import pool

_MYSQL_MODES = frozenset({"ONLY_FULL_GROUP_BY", "ALLOW_INVALID_DATES"})
"""The modes that are kept. Others change how text is read, even where a string ends."""


def opener(
    url: str, dialect: Dialect, password_file: Path | None
) -> tuple[Callable[[], Any], Callable[[], None]]:
    """A function that lends a DB-API connection until its `close`, and one that ends them all."""
    if dialect.name == "sqlite":
        file = SqliteFile(Path(re.sub(r"^[\w+]+:///?(?:file:)?|\?\w+=.*", "", url)))
        return file.open, file.close
    engine = pool(url, dialect, password_file)
    return engine.raw_connection, engine.dispose


def begin(connection: Any, dialect: Dialect, seconds: float) -> None:
    """Start a transaction in which the database itself refuses a write and stops in time."""
    milliseconds = max(1, round(seconds * 1000))
    statements: list[str] = []
    match dialect.name:
        case "sqlite":
            deadline = time.monotonic() + seconds
            connection.set_progress_handler(lambda: time.monotonic() > deadline, 20_000)
            statements = ["BEGIN"]
        case "postgres":
            statements = [
                "SET TRANSACTION READ ONLY; SET LOCAL standard_conforming_strings = on; "
                f"SET LOCAL statement_timeout = {milliseconds}; SET LOCAL cursor_tuple_fraction = 1"
            ]
        case "mysql":
            limit = f"max_execution_time = {milliseconds}"
            if "MariaDB" in connection.get_server_info():
                limit = f"max_statement_time = {milliseconds / 1000}"
            if connection.info.get("limit") != limit:
                # For the session, since DDL would end a single transaction and then run.
                statements = ["SET SESSION TRANSACTION READ ONLY"]
                statements += [f"SET SESSION sql_mode = {_mysql_mode(connection)}, {limit}"]
                connection.info["limit"] = limit
            statements += ["START TRANSACTION READ ONLY"]
        case "oracle":
            connection.driver_connection.call_timeout = milliseconds
            statements = ["SET TRANSACTION READ ONLY"]
        case "tsql":
            # It has no read-only transaction: this one is rolled back. Use a reader's login.
            connection.driver_connection._conn.query_timeout = max(1, round(seconds))
            statements = ["SET NOCOUNT ON"]
    cursor = connection.cursor()
    for statement in statements:
        cursor.execute(statement)
    cursor.close()


def _mysql_mode(connection: Any) -> str:
    cursor = connection.cursor()
    cursor.execute("SELECT @@sql_mode")
    kept = _MYSQL_MODES.intersection(cursor.fetchone()[0].split(","))
    # Otherwise `digit - 7` fails for an unsigned digit below 7, and so tells of it.
    return f"'{','.join([*sorted(kept), 'NO_UNSIGNED_SUBTRACTION'])}'"


class Result:
    """Fetched as it is read, so that the whole is never held."""

    def __init__(self, connection: Any, dialect: Dialect) -> None:
        self._connection = connection
        self._engine = dialect.name
        self._cursor: Any = None

    def execute(self, sql: str, parameters: object) -> None:
        if self._engine == "mysql":
            self._cursor = self._connection.cursor(SSCursor)
        else:
            self._cursor = self._connection.cursor()
        # Three round trips fewer than the driver's own named cursor.
        declare = "DECLARE garim NO SCROLL CURSOR FOR " if self._engine == "postgres" else ""
        self._cursor.execute(declare + sql, parameters)

    def fetch(self, count: int) -> Sequence[tuple[Any, ...]]:
        if self._engine == "postgres":
            self._cursor.execute(f"FETCH {count} FROM garim")
        rows: Sequence[tuple[Any, ...]] = self._cursor.fetchmany(count)
        return rows

    @property
    def width(self) -> int:
        return len(self._cursor.description or ())

    def close(self) -> None:
        unread = self._cursor._result if self._engine == "mysql" else None
        if unread is not None and unread.unbuffered_active:
            # Closing the cursor would read every remaining row first.
            unread.unbuffered_active = False
            self._cursor.connection = None
            self._connection.invalidate()
        else:
            self._cursor.close()


def statement(
    pieces: Sequence[str | int], values: Sequence[object], dialect: Dialect
) -> tuple[str, Any]:
    """The arguments of `execute`. A number among the `pieces` stands for that one of `values`."""
    marker = {"sqlite": "?{1}", "oracle": ":p{0}", "tsql": "@p{0}"}.get(dialect.name, "%(p{0})s")
    percent = "%%" if "%" in marker else "%"
    sql = "".join(
        piece.replace("%", percent) if isinstance(piece, str) else marker.format(piece, piece + 1)
        for piece in pieces
    )
    if dialect.name == "sqlite":
        return sql, values
    if dialect.name != "tsql":
        return sql, {f"p{number}": value for number, value in enumerate(values)}
    # The driver would paste the values into the text; this procedure binds them.
    types = {bool: "bit", int: "bigint", float: "float"}
    declared = ", ".join(
        f"@p{n} {types.get(type(v), 'nvarchar(4000)')}" for n, v in enumerate(values)
    )
    return f"EXEC sp_executesql %s, %s{', %s' * len(values)}", (sql, declared, *values)
