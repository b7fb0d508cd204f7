"""What the store asks of a database engine."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import Any, ClassVar, Literal, Protocol

lazy from sqlalchemy import Connection

BUSY_SECONDS = 15

type Mode = Literal["read", "snapshot", "write", "durable"]


class Transaction(ABC):
    """`core` takes SQLAlchemy statements. The methods take plain SQL, for the hot paths."""

    postgresql: ClassVar[bool] = False

    def __init__(self) -> None:
        self.on_commit: list[Callable[[], object]] = []
        """Called once the commit has succeeded."""

    @property
    @abstractmethod
    def core(self) -> Connection:
        """The same transaction, for SQLAlchemy."""

    @abstractmethod
    def run(self, sql: str, parameters: Sequence[object] = ()) -> list[Any]:
        """Run one statement with `?` placeholders and return its rows."""

    @abstractmethod
    def among(self, sql: str, values: Sequence[object], *others: object) -> list[Any]:
        """Run a statement whose first placeholder is `IN (?)`, for any number of `values`."""

    @abstractmethod
    def insert(self, table: str, columns: str, rows: Iterable[Sequence[object]]) -> None:
        """Insert many rows in the engine's fastest way."""

    @abstractmethod
    def lock(self, name: str) -> None:
        """Hold a named lock until the end of this write."""

    @abstractmethod
    def has_table(self, name: str) -> bool:
        """Say whether the store has this table."""

    @abstractmethod
    def begin(self, mode: Mode) -> None:
        """Start. A plain `read` needs no transaction."""

    @abstractmethod
    def commit(self) -> None:
        """Commit whatever `begin` started."""

    @abstractmethod
    def close(self) -> None:
        """Give the connection up, and roll back what was not committed."""


class Engine(Protocol):
    """The connections to one database."""

    failures: tuple[type[Exception], ...]
    """What its transactions raise when the database cannot be used."""

    def connect(self) -> Transaction:
        """Return a transaction that has not begun."""

    def close(self) -> None:
        """Close the idle connections."""
