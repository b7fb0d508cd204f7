"""Tables written as text (Markdown, CSV, TSV), where a value's label is its column's heading."""

import re
from collections.abc import Iterator

from garim.detect.formatted import birthdates, codes
from garim.detect.formatted.cue import Cue
from garim.detect.formatted.labels import label_before
from garim.detect.formatted.numbers import read_labelled
from garim.detect.span import Span

# Only kinds that can need a label. A stream holds back a table that has one of these headings.
_HEADINGS = (
    *birthdates.LABELS,
    "계좌",
    "account",
    "여권",
    "passport",
    "면허",
    "license",
    "ssn",
    "주민",
)
_HEADING = re.compile("|".join(map(re.escape, _HEADINGS)), re.IGNORECASE)
_WIDEST = 400
_REST_OF_HEADER = re.compile(rf"[^\n\0,|\t]{{0,20}}+(?:[,|\t][^\n\0]{{0,{_WIDEST}}}+)?\n")
_NOT_A_HEADER = re.compile(r"\d{3}|[다요]\.|:")
_CELLS = {
    "|": r"(?:\\\||[^|\n\0])*+",
    "\t": r"[^\t\n\0]*+",
    ",": r'(?: ?"(?:[^"\n\0]|"")*+"|[^,\n\0]*+)',
}
_LINE = re.compile(r"[^\n\0]*")


def unfinished_from(text: str) -> int:
    """Return where the rows start of a labelled table that more text could continue."""
    for heading in _HEADING.finditer(text):
        if column := _column(text, *heading.span()):
            _, row, first = column
            last = max((line_end for _, line_end in _rows(text, row, first)), default=first - 1)
            if "\n" not in text[last + 1 :]:
                return first
    return len(text)


def _column(text: str, start: int, end: int) -> tuple[str, re.Pattern[str], int] | None:
    """Return the kind that a heading names, a pattern for its cell, and where the rows start."""
    rest = _REST_OF_HEADER.match(text, end)
    if not rest:
        return None
    before = text[max(0, start - _WIDEST) : start]
    before = before[max(before.rfind("\n"), before.rfind("\0")) + 1 :]
    header = before + text[start : rest.end()]
    delimiter = next((mark for mark in _CELLS if mark in header), None)
    if not delimiter or len(before) == _WIDEST or _NOT_A_HEADER.search(header):
        return None
    heading = before.rpartition(delimiter)[2] + text[start : rest.end()].partition(delimiter)[0]
    if len(heading := heading.strip()) > 24:
        return None
    is_birth = text[start:end].lower() in birthdates.LABELS and "발생" not in heading
    kind = "birthdate" if is_birth else label_before(heading, len(heading))
    cell, mark = _CELLS[delimiter], re.escape(delimiter)
    row = re.compile(rf"(?=[^\n\0]*{mark})(?:{cell}{mark}){{{before.count(delimiter)}}}({cell})")
    return (kind, row, rest.end()) if kind else None


def _rows(text: str, row: re.Pattern[str], start: int) -> Iterator[tuple[re.Match[str], int]]:
    """Yield each row's match and the end of its line, up to the table's end or its next header."""
    while (match := row.match(text, start)) and (line := _LINE.match(text, start)):
        if (
            _HEADING.search(match[1])
            and _REST_OF_HEADER.match(text, match.start(1))
            and not _NOT_A_HEADER.search(line[0])
        ):
            return
        yield match, line.end()
        if not text.startswith("\n", line.end()):
            return
        start = line.end() + 1


def _read_column(text: str, start: int, end: int) -> list[Span]:
    column = _column(text, start, end)
    if not column:
        return []
    kind, row, first = column
    return [
        Span(match.start(1) + span.start, match.start(1) + span.end, span.kind)
        for match, _ in _rows(text, row, first)
        for span in _in_cell(match[1], kind)
    ]


def _in_cell(cell: str, kind: str) -> list[Span]:
    if kind == "birthdate":
        return [Span(*date.span(), kind) for date in birthdates.DATE.finditer(cell)]
    spans = read_labelled(cell, kind)
    if kind in ("passport", "driver_license"):
        spans += [Span(*number.span(), kind) for number in codes.DOCUMENT.finditer(cell)]
    return spans


CUES = (Cue(_HEADINGS, _read_column),)
