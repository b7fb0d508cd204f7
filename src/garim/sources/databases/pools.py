"""Pools of connections to a server. Only these need SQLAlchemy, which is slow to import."""

from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import URL, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError

from garim.errors import PolicyError
from garim.sql.dialects import Dialect
lazy from garim.sources.databases.postgresql_dates import read_every_date

_CONNECT_SECONDS = 10


class _Driver(NamedTuple):
    """`backend` is SQLAlchemy's name, and that of the extra that installs the `module`."""

    backend: str
    module: str
    options: dict[str, object]


_DRIVERS = {
    "postgres": _Driver(
        "postgresql",
        "psycopg",
        {"connect_timeout": _CONNECT_SECONDS, "client_encoding": "utf8", "prepare_threshold": None},
    ),
    "mysql": _Driver(
        "mysql", "pymysql", {"connect_timeout": _CONNECT_SECONDS, "charset": "utf8mb4"}
    ),
    "tsql": _Driver("mssql", "pymssql", {"login_timeout": _CONNECT_SECONDS}),
    "oracle": _Driver("oracle", "oracledb", {}),
}


def pool(url: str, dialect: Dialect, password_file: Path | None) -> Engine:
    """Nothing is connected to yet."""
    parts, (backend, module, options) = _parsed(url), _DRIVERS[dialect.name]
    if password_file is not None:
        parts = parts.set(password=_password(password_file))
    if find_spec(module) is None:
        raise PolicyError(f"this database needs {module}; install Garim with its [{backend}] extra")
    if dialect.name == "mysql" and not parts.database:
        raise PolicyError("the url names no database; write mysql://user@host/database")
    parts = parts.set(drivername=f"{backend}+{module}")
    engine = create_engine(parts, connect_args=options, max_overflow=-1)
    if dialect.name == "postgres":
        event.listen(engine, "connect", read_every_date)
    return engine


def without_password(url: str) -> tuple[str, str | None]:
    """The URL with its password taken out, and that password."""
    parts = _parsed(url)
    password = parts.password or "".join(parts.normalized_query.get("password", ()))
    kept = parts._replace(password=None).difference_update_query(["password"])
    return (kept.render_as_string(), password) if password else (url, None)


def _parsed(url: str) -> URL:
    with suppress(ArgumentError, ValueError):  # Their text may hold the password.
        return make_url(url)
    raise PolicyError("the database url is not valid; write engine://user@host:port/name")


def _password(file: Path) -> str:
    with suppress(OSError, UnicodeError):
        return file.read_text("utf-8-sig").rstrip("\r\n")
    raise PolicyError(f"password_file {file} is missing, or cannot be read as UTF-8")
