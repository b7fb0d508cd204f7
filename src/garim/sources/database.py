"""Reading a database: read-only, limited in time, and with no value in any error."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from sqlalchemy import make_url
from sqlalchemy.exc import ArgumentError, DBAPIError

from garim.errors import PolicyError, QueryFailed
from garim.sources import catalog, drivers
from garim.sources.failures import failure
from garim.sql.dialects import BY_BACKEND, Dialect
from garim.sql.schema import Relation, Schema

T = TypeVar("T")
Row = tuple[Any, ...]


class Statement(NamedTuple):
    """SQL in `pieces`, where a number stands for the bound value at that place in `values`."""

    pieces: Sequence[str | int]
    values: Sequence[object] = ()


def dialect_of(url: str) -> Dialect:
    scheme = url.partition("://")[0].partition("+")[0]
    if scheme not in BY_BACKEND:
        raise PolicyError(f"a database url starts with one of: {', '.join(BY_BACKEND)}")
    return BY_BACKEND[scheme]


def _password(file: Path) -> str:
    with suppress(OSError, UnicodeError):
        return file.read_text("utf-8-sig").rstrip("\r\n")
    raise PolicyError(f"password_file {file} is missing, or cannot be read as UTF-8")


class Database:
    """One URL. Safe across threads."""

    def __init__(self, url: str, password_file: Path | None = None) -> None:
        self.dialect = dialect_of(url)
        parsed = None
        with suppress(ArgumentError, ValueError):  # Their text may hold the password.
            parsed = make_url(url)
        if parsed is None:
            raise PolicyError("the database url is not valid; write engine://user@host:port/name")
        if password_file is not None:
            parsed = parsed.set(password=_password(password_file))
        self._open, self.close = drivers.opener(parsed, self.dialect)

    def attempt(self, action: Callable[..., T], *arguments: object) -> T:
        """Call the driver. Whatever it raises comes out as `QueryFailed`, with nothing chained."""
        try:
            return action(*arguments)
        except Exception as error:
            cause = error.orig if isinstance(error, DBAPIError) and error.orig else error
            failed = failure(cause, self.dialect.name)
        raise failed

    @contextmanager
    def reading(self, seconds: float) -> Iterator["Reader"]:
        """A read-only transaction, which is never committed."""
        connection = self.attempt(self._open)
        reader = Reader(self, connection, seconds)
        try:
            self.attempt(drivers.begin, connection, self.dialect, seconds)
            yield reader
        finally:
            reader.finish()
            with suppress(QueryFailed):
                self.attempt(connection.close)

    def schema(self, seconds: float) -> Schema:
        with self.reading(seconds) as reader:
            relations = catalog.all_relations(reader.fetch, self.dialect, QueryFailed)
            return Schema(self.dialect, relations, catalog.search_path(reader.fetch, self.dialect))


class Reader:
    """One transaction, with at most one result being streamed."""

    def __init__(self, database: Database, connection: Any, seconds: float) -> None:
        self.dialect = database.dialect
        self._database = database
        self._connection = connection
        self._seconds = seconds
        self._cursor: Any = None

    def fetch(self, statement: str | Statement) -> list[Row]:
        """Every row of a small result."""
        return self._database.attempt(self._fetch, statement)

    def _fetch(self, statement: str | Statement) -> list[Row]:
        statement = Statement([statement]) if isinstance(statement, str) else statement
        cursor = self._connection.cursor()
        try:
            cursor.execute(*drivers.statement(*statement, self.dialect))
            return list(cursor.fetchall())
        finally:
            cursor.close()

    def start(self, statement: Statement) -> int:
        """Begin a result that `take` reads, and return its number of columns."""
        attempt = self._database.attempt
        self._cursor = attempt(drivers.streaming_cursor, self._connection, self.dialect)
        attempt(self._cursor.execute, *drivers.statement(*statement, self.dialect))
        return len(self._cursor.description or ())

    def take(self, count: int) -> list[Row]:
        return list(self._database.attempt(self._cursor.fetchmany, count))

    def finish(self) -> None:
        if self._cursor is not None:
            with suppress(QueryFailed):
                self._database.attempt(
                    drivers.abandon, self._connection, self._cursor, self.dialect
                )
            self._cursor = None

    def still_defines(self, relations: Collection[Relation]) -> bool:
        """Ask after `start`, whose locks keep the answer true until the transaction ends."""
        if self._cursor is not None and self.dialect.name in ("mysql", "tsql"):
            # Their protocol carries one result at a time.
            with self._database.reading(self._seconds) as other:
                return other.still_defines(relations)
        if self.dialect.name != "sqlite":
            return self._defines(relations)
        [(version,)] = self.fetch("PRAGMA schema_version")
        if self._connection.verified[0] != version:
            self._connection.verified = (version, set())
        verified = self._connection.verified[1]
        if not verified.issuperset(relations) and self._defines(relations):
            verified.update(relations)
        return bool(verified.issuperset(relations))

    def _defines(self, relations: Collection[Relation]) -> bool:
        places = {(relation.schema, relation.name) for relation in relations}
        return set(catalog.relations_named(self.fetch, self.dialect, places)) == set(relations)
