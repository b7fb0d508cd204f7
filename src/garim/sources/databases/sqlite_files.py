"""Read-only handles on a SQLite file, kept for as long as the file is the same one."""

import sqlite3
from collections import deque
from contextlib import suppress
from pathlib import Path

_KEPT = 8
_LONGEST_CELL = 256 << 20


class Handle(sqlite3.Connection):
    """Like a pooled connection of SQLAlchemy's: `close` gives it back, and `invalidate` ends it."""

    file: SqliteFile
    stamp: object
    info: dict[str, object]

    def close(self) -> None:
        self.set_progress_handler(None, 0)
        self.rollback()
        if len(self.file.idle) < _KEPT:
            self.file.idle.append(self)
        else:
            self.invalidate()

    def invalidate(self) -> None:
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
                handle.invalidate()
            return handle
        handle = Handle(
            f"{self._path.as_uri()}?mode=ro",
            uri=True,
            isolation_level=None,
            check_same_thread=False,
        )
        handle.file, handle.stamp, handle.info = self, stamp, {}
        handle.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _LONGEST_CELL)
        handle.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
        handle.execute("PRAGMA query_only = ON")
        return handle

    def close(self) -> None:
        with suppress(IndexError):
            while True:
                self.idle.pop().invalidate()
