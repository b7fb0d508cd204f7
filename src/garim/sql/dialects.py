"""How each engine spells names and strings, one row each."""

from dataclasses import dataclass
from typing import Literal

type Engine = Literal["sqlite", "postgres", "mysql", "tsql", "oracle"]


@dataclass(frozen=True, slots=True)
class Dialect:
    """`name` is sqlglot's. `unquoted` is the case an unquoted name takes, where case matters."""

    name: Engine
    quotes: str
    text_type: str
    unquoted: Literal["lower", "upper"] | None = None

    def key(self, name: str, quoted: bool = True) -> str:
        """The form in which two spellings of one name are equal."""
        if self.unquoted is None:
            return name.lower()
        if quoted:
            return name
        return name.lower() if self.unquoted == "lower" else name.upper()

    def quote(self, name: str) -> str:
        start, end = self.quotes[0], self.quotes[1]
        return f"{start}{name.replace(end, end + end)}{end}"

    def string(self, text: str) -> str:
        """A string literal, under the session settings that `garim.sources` puts in force."""
        if self.name == "mysql":
            text = text.replace("\\", "\\\\")
        national = "N" if self.name == "tsql" and not text.isascii() else ""
        return national + "'" + text.replace("'", "''") + "'"

    def first_rows(self, select: str, count: int) -> str:
        """`select`, which has no ORDER BY, cut to `count` rows."""
        if self.name in ("tsql", "oracle"):
            order = " ORDER BY (SELECT NULL)" if self.name == "tsql" else ""
            return f"{select}{order} OFFSET 0 ROWS FETCH NEXT {count} ROWS ONLY"
        return f"{select} LIMIT {count}"


# Backquotes, because SQLite reads an unknown name in double quotes as a string.
SQLITE = Dialect("sqlite", "``", "TEXT")
POSTGRES = Dialect("postgres", '""', "TEXT", "lower")
MYSQL = Dialect("mysql", "``", "CHAR")
TSQL = Dialect("tsql", "[]", "NVARCHAR(4000)")
ORACLE = Dialect("oracle", '""', "VARCHAR2(4000)", "upper")

BY_BACKEND = {
    "sqlite": SQLITE,
    "postgresql": POSTGRES,
    "postgres": POSTGRES,
    "mysql": MYSQL,
    "mariadb": MYSQL,
    "mssql": TSQL,
    "oracle": ORACLE,
}
"""By the scheme of a connection's URL."""
