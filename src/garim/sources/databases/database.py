"""Reading a database: read-only, limited in time, and with no value in any error."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain
from operator import length_hint
from pathlib import Path
from typing import Any, NamedTuple

from garim.errors import PolicyError, QueryFailed
from garim.sources.databases import catalog, drivers
from garim.sources.databases.failures import TIME_LIMIT, failure
from garim.sql.dialects import BY_BACKEND, Dialect
from garim.sql.schema import Relation, Schema

type Row = tuple[Any, ...]

BATCH_CHARACTERS = 64 << 20
_FIRST_AT_ONCE = 128
_MOST_AT_ONCE = 2048
_REMEMBERED = 256


class Statement(NamedTuple):
    """SQL in `pieces`, where a number stands for the bound value at that place in `values`."""

    pieces: Sequence[str | int]
    values: Sequence[object] = ()


def dialect_of(url: str) -> Dialect:
    scheme = url.partition("://")[0].partition("+")[0]
    if scheme not in BY_BACKEND:
        raise PolicyError(f"a database url starts with one of: {', '.join(BY_BACKEND)}")
    return BY_BACKEND[scheme]


class Database:
    """One URL. Safe across threads."""

    def __init__(self, url: str, password_file: Path | None = None) -> None:
        self.dialect = dialect_of(url)
        self._open, self.close = drivers.opener(url, self.dialect, password_file)

    def attempt[T](self, action: Callable[..., T], *arguments: object) -> T:
        """Call the driver. Whatever it raises comes out as `QueryFailed`, with nothing chained."""
        try:
            return action(*arguments)
        except Exception as error:
            # The pool wraps the driver's own error.
            failed = failure(getattr(error, "orig", None) or error, self.dialect.name)
        raise failed

    @contextmanager
    def reading(self, seconds: float) -> Iterator[Reader]:
        """A read-only transaction, which is never committed."""
        connection = self.attempt(self._begun, seconds)
        reader = Reader(self, connection, seconds)
        try:
            yield reader
        finally:
            reader.finish()
            with suppress(QueryFailed):
                self.attempt(connection.close)

    def _begun(self, seconds: float) -> Any:
        connection = self._open()
        try:
            drivers.begin(connection, self.dialect, seconds)
        except Exception:
            # The server may have dropped the pooled connections. A new one gets one try.
            connection.invalidate()
            self.close()
            connection = self._open()
            drivers.begin(connection, self.dialect, seconds)
        return connection

    def schema(self, seconds: float) -> Schema:
        with self.reading(seconds) as reader:
            relations = catalog.all_relations(reader.fetch, self.dialect)
            return Schema(self.dialect, relations, catalog.search_path(reader.fetch, self.dialect))


class Reader:
    """One transaction, with at most one result being streamed."""

    def __init__(self, database: Database, connection: Any, seconds: float) -> None:
        self.dialect = database.dialect
        self._database = database
        self._connection = connection
        self._seconds = seconds
        self._result: drivers.Result | None = None
        self._ahead: list[Row] = []
        self._deadline = time.monotonic() + seconds
        self._exhausted = False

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
        self._result = drivers.Result(self._connection, self.dialect)
        self._database.attempt(self._result.execute, *drivers.statement(*statement, self.dialect))
        self._read_ahead(_FIRST_AT_ONCE)
        return self._result.width

    def take(self, count: int) -> list[Row]:
        """The next `count` rows; fewer at the end, or once they are too large to hold."""
        size = weighed = 0
        while len(self._ahead) < count and not self._exhausted:
            size += sum(map(length_hint, chain.from_iterable(self._ahead[weighed:])))
            weighed = len(self._ahead)
            if size >= BATCH_CHARACTERS:
                break
            # Few at first, since little is known yet of how wide they are.
            self._read_ahead(min(_MOST_AT_ONCE, max(_FIRST_AT_ONCE, weighed)))
        rows, self._ahead = self._ahead[:count], self._ahead[count:]
        return rows

    def _read_ahead(self, count: int) -> None:
        assert self._result is not None
        if time.monotonic() > self._deadline:  # Some engines time each fetch by itself.
            raise QueryFailed(TIME_LIMIT)
        fetched = self._database.attempt(self._result.fetch, count)
        self._ahead += fetched
        self._exhausted = len(fetched) < count

    def finish(self) -> None:
        if self._result is not None:
            with suppress(QueryFailed):
                self._database.attempt(self._result.close)

    def still_defines(self, relations: tuple[Relation, ...]) -> bool:
        """Ask after `start`, whose locks keep the answer true until the transaction ends."""
        if not relations:
            return True
        if self._result and not self._exhausted and self.dialect.name in ("mysql", "tsql"):
            # Their protocol carries one result at a time.
            with self._database.reading(self._seconds) as other:
                return other.still_defines(relations)
        verified = self._connection.info.setdefault("verified", {})
        stamp = catalog.stamp(self.fetch, self.dialect, relations)
        if stamp is not None and verified.get(relations) == stamp:
            return True
        places = {(relation.schema, relation.name) for relation in relations}
        if set(catalog.relations_named(self.fetch, self.dialect, places)) != set(relations):
            return False
        if len(verified) >= _REMEMBERED:
            verified.clear()
        verified[relations] = stamp
        return True
