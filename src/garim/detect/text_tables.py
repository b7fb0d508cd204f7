"""The cells under a heading, in a table written as text (Markdown, CSV, TSV)."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from garim.detect.lazy import lazy

_WIDEST = 200
_REST_OF_HEADER = lazy(rf"(?=[\w ]*+[*\"]*+ *+[,|\t\r\n])[^\n\0]{{0,{_WIDEST}}}+\n")
_NOT_A_HEADER = lazy(r"\d{3}|[다요]\.|:")
_CELLS = {
    "|": r"(?:\\\||[^|\n\0])*+",
    "\t": r"[^\t\n\0]*+",
    ",": r'(?: ?"(?:[^"\n\0]|"")*+"|[^,\n\0]*+)',
}


class Column(NamedTuple):
    """`row` matches one row, with the column's cell as its group. The rows start at `first`."""

    row: re.Pattern[str]
    first: int
    header: str
    delimiter: str

    def rows(self, text: str) -> Iterator[re.Match[str]]:
        """Yield each row, up to the first line that is not one."""
        start = self.first
        while match := self.row.match(text, start):
            yield match
            start = match.end()

    def is_aligned(self, row: re.Match[str]) -> bool:
        """Say whether a row has as many cells as the header, so that its cell is the right one."""
        return row[0].count(self.delimiter) == self.header.count(self.delimiter)


def column_at(text: str, index: int) -> Column | None:
    """Return the column whose heading holds `index`, if that line is a table's header."""
    rest = _REST_OF_HEADER.match(text, index, index + _WIDEST + 1)
    if not rest:
        return None
    before = text[max(0, index - _WIDEST) : index].rpartition("\n")[2].rpartition("\0")[2]
    header = before + rest[0]
    delimiter = next((mark for mark in _CELLS if mark in header), None)
    if not delimiter or _NOT_A_HEADER.search(header):
        return None
    cell, mark = _CELLS[delimiter], re.escape(delimiter)
    earlier = f"(?:{cell}{mark}){{{before.count(delimiter)}}}"
    row = re.compile(rf"(?=[^\n\0]*{mark}){earlier}({cell})[^\n\0]*\n?")
    return Column(row, rest.end(), header, delimiter)
