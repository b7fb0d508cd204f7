"""Read-only handles on a SQLite file, kept for as long as the file is the same one."""

import sqlite3
from collections import deque
from contextlib import suppress
from pathlib import Path

from garim.sql.schema import Relation

_KEPT = 8
_LONGEST_CELL = 256 << 20


class Handle(sqlite3.Connection):
    """`close` gives it back. `verified` holds the relations that were seen at a schema version."""

    file: "SqliteFile"
    stamp: object
    verified: tuple[int, set[Relation]]

    def close(self) -> None:
        self.set_progress_handler(None, 0)
        self.rollback()
        if len(self.file.idle) < _KEPT:
            self.file.idle.append(self)
        else:
            self.end()

    def end(self) -> None:
        super().close()


class SqliteFile:
    def __init__(self, path: Path) -> None:
        self._path = path.absolute()
        self.idle: deque[Handle] = deque()

    def open(self) -> Handle:
        stamp = None
        with suppress(OSError):  # Opening it will say what is wrong.
            status = self._path.stat()
            stamp = (status.st_ino, status.st_size, status.st_mtime_ns)
        with suppress(IndexError):
            # A kept handle would go on reading a file that has been replaced.
            while (handle := self.idle.pop()).stamp != stamp:
                handle.end()
            return handle
        handle = Handle(
            f"{self._path.as_uri()}?mode=ro",
            uri=True,
            isolation_level=None,
            check_same_thread=False,
        )
        handle.file, handle.stamp, handle.verified = self, stamp, (-1, set())
        handle.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _LONGEST_CELL)
        handle.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
        handle.execute("PRAGMA query_only = ON")
        return handle

    def close(self) -> None:
        with suppress(IndexError):
            while True:
                self.idle.pop().end()
