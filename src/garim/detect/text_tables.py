"""The cells under a heading, in a table written as text: Markdown, CSV, TSV or lined up."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from garim.detect.lazy import lazy

_WIDEST = 200
_REST_OF_HEADER = lazy(rf"(?=[\w ]*?(?:[*\"]*+ *+[,|\t\r\n]|  ))[^\n\0]{{0,{_WIDEST}}}+\n")
_NOT_A_HEADER = lazy(r"\d{3}|[다요]\.|:")
_HEADER = lazy(
    r"\n[|\"* ]*+[\w/().]{1,24}+(?: \w{1,12}+)?+[\"*]*+(?: ?[,|\t]|  )"
    rf"(?:[^\n\0:.\d]|\d(?!\d\d)|(?<![다요])\.){{1,{_WIDEST}}}+(?=\n)"
)
_HEADING = lazy(r"\w++(?: \w++)?")


class _Layout(NamedTuple):
    """`indent` may open a row, `mark` parts its cells, and `cell` is one of them."""

    mark: re.Pattern[str]
    cell: str
    indent: str = ""


_LAYOUTS = (
    _Layout(lazy(r"\|"), r"(?:\\\||[^|\n\0])*+"),
    _Layout(lazy(r"\t"), r"[^\t\n\0]*+"),
    _Layout(lazy(","), r'(?: ?"(?:[^"\n\0]|"")*+"|[^,\n\0]*+)'),
    _Layout(lazy(r"(?<=\S) {2,}+(?=\S)"), r"(?:[^ \n\0]| (?! ))*+", " *+"),
)


class Column(NamedTuple):
    """`row` matches one row, with the column's cell as its group. The rows start at `first`."""

    row: re.Pattern[str]
    first: int
    header: str
    mark: re.Pattern[str]

    def rows(self, text: str) -> Iterator[re.Match[str]]:
        """Yield each row, up to the first line that is not one."""
        start = self.first
        while match := self.row.match(text, start):
            yield match
            start = match.end()

    def is_aligned(self, row: re.Match[str]) -> bool:
        """Say whether a row has as many cells as the header, so that its cell is the right one."""
        return len(self.mark.findall(row[0])) == len(self.mark.findall(self.header))


def column_at(text: str, index: int) -> Column | None:
    """Return the column whose heading holds `index`, if that line is a table's header."""
    rest = _REST_OF_HEADER.match(text, index, index + _WIDEST + 1)
    if not rest:
        return None
    before = text[max(0, index - _WIDEST) : index].rpartition("\n")[2].rpartition("\0")[2]
    header = before + rest[0]
    layout = next((layout for layout in _LAYOUTS if layout.mark.search(header)), None)
    if not layout or _NOT_A_HEADER.search(header):
        return None
    mark, cell, indent = layout
    place = sum(found.end() <= len(before) for found in mark.finditer(header))
    earlier = f"{indent}(?:{cell}{mark.pattern}){{{place}}}"
    row = re.compile(rf"(?=[^\n\0]*{mark.pattern}){earlier}({cell})[^\n\0]*\n?")
    return Column(row, rest.end(), header, mark)


def headings(text: str) -> list[re.Match[str]]:
    """Return the words of each line that opens as a table's header does."""
    words: list[re.Match[str]] = []
    for line in _HEADER.finditer(f"\n{text}"):
        words += _HEADING.finditer(text, line.start(), line.end() - 1)
    return words
