"""Reading a name dictionary from a file."""

import csv
import io
import re
from collections.abc import Iterator
from pathlib import Path

from garim.errors import DetectorError
from garim.formats.encoding import encoding_of

MAX_BYTES = 512 * 2**20
_SEPARATOR = re.compile(r"[\t;|]|,(?! )|(?<=[가-힣]{3}),|, (?=\d)")
"""What parts columns. A comma and a space may stand inside one name, as in `Doe, Jane`."""


def file_version(file: Path) -> tuple[int, int, int]:
    """Return something that changes whenever the file does."""
    status = file.stat()
    return status.st_mtime_ns, status.st_size, status.st_ino


def read_text(file: Path) -> str:
    """Return a text file's contents in whichever encoding it was saved, or raise ValueError."""
    if file.stat().st_size > MAX_BYTES:
        raise ValueError(f"is larger than {MAX_BYTES // 2**20} MB")
    data = file.read_bytes()
    encoding = encoding_of(data) if data else "utf-8"
    if encoding is None:
        raise ValueError("is not text in UTF-8, UTF-16 or CP949; save it as UTF-8")
    return data.decode(encoding).removeprefix("\ufeff")


def read_names(file: Path) -> Iterator[str]:
    """Yield one name a line, as an editor or a spreadsheet saves a single column."""
    count = 0
    lines = io.StringIO(read_text(file), newline=None)
    for number, line in enumerate(lines, 1):
        name = line.strip().strip(",;").strip()
        if name.startswith('"'):
            name, *more = next(csv.reader([name]))
        else:
            more = _SEPARATOR.findall(name)
        if any(more):
            raise DetectorError(f"line {number} has several columns; keep one name a line")
        if name:
            count += 1
            yield name
    if not count:
        raise DetectorError("it holds no name")
