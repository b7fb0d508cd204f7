"""Reading a name dictionary from a file."""

import csv
import io
import re
from collections.abc import Iterator
from pathlib import Path

from garim.errors import DetectorError
from garim.sources.text_files import read_text

_SEPARATOR = re.compile(r"[\t;|]|,(?! )|(?<=[가-힣]{3}),|, (?=\d)")
"""What parts columns. A comma and a space may stand inside one name, as in `Doe, Jane`."""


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
