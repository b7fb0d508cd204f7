"""Tables written as text (Markdown, CSV, TSV), where a value's label is its column's heading."""

import re
from collections.abc import Iterator

from garim.detect.formatted import birthdates, codes
from garim.detect.formatted.cue import Cue
from garim.detect.formatted.numbers import read_labelled
from garim.detect.lazy import lazy
from garim.detect.span import Span

# Only kinds whose values often need a label: a stream holds back a table with such a heading.
_HEADINGS = {
    "birthdate": "생년월일 생일 출생일 출생일자 birth birthday birth_date birth_dt dob",
    "account": "계좌 계좌_번호 account_number account_no acct_no bank_account",
    "passport": "여권 여권_번호 passport passport_number passport_no",
    "driver_license": "면허_번호 license_number license_no",
    "ssn": "ssn",
}
_KINDS = {
    heading.replace("_", joiner): kind
    for kind, headings in _HEADINGS.items()
    for heading in headings.split()
    for joiner in ("", " ", "_")
}
_STEMS = {heading[:2] if heading > "가" else heading[:4] for heading in _KINDS}
_CLOSINGS = (",", "|", "  ", " |", "\t", "\n", "\r", '",', '"\n', '"\r', "**")
_INITIALS = "".join(sorted({stem[0] for stem in _STEMS}))
_CLOSING = "|".join(map(re.escape, _CLOSINGS))
_HEADING = lazy(f"(?=[{_INITIALS}])({'|'.join(_KINDS)})(?:{_CLOSING})", re.IGNORECASE | re.ASCII)
_WIDEST = 200
_REST_OF_HEADER = lazy(rf"[^\n\0]{{0,{_WIDEST}}}+\n")
_NOT_A_HEADER = lazy(r"\d{3}|[다요]\.|:")
_CELLS = {
    "|": r"(?:\\\||[^|\n\0])*+",
    "\t": r"[^\t\n\0]*+",
    ",": r'(?: ?"(?:[^"\n\0]|"")*+"|[^,\n\0]*+)',
}
_Column = tuple[str, re.Pattern[str], int]


def unfinished_from(text: str) -> int:
    """Return where the rows start of a labelled table that more text could continue."""
    lowered = text.lower()
    if not any(stem in lowered for stem in _STEMS):
        return len(text)
    for heading in _HEADING.finditer(text):
        if column := _column(text, heading.start()):
            _, row, first = column
            end = max((match.end() for match in _rows(text, row, first)), default=first)
            if "\n" not in text[end:]:
                return first
    return len(text)


def _column(text: str, start: int) -> _Column | None:
    """Return the kind that a heading names, a pattern for a row, and where the rows start."""
    heading = _HEADING.match(text, start)
    rest = _REST_OF_HEADER.match(text, start)
    if not heading or not rest:
        return None
    before = text[max(0, start - _WIDEST) : start].rpartition("\n")[2].rpartition("\0")[2]
    header = before + rest[0]
    delimiter = next((mark for mark in _CELLS if mark in header), None)
    if not delimiter or _NOT_A_HEADER.search(header) or before.endswith("발"):
        return None
    cell, mark = _CELLS[delimiter], re.escape(delimiter)
    earlier = f"(?:{cell}{mark}){{{before.count(delimiter)}}}"
    row = re.compile(rf"(?=[^\n\0]*{mark}){earlier}({cell})[^\n\0]*\n?")
    return _KINDS[heading[1].lower()], row, rest.end()


def _rows(text: str, row: re.Pattern[str], start: int) -> Iterator[re.Match[str]]:
    """Yield each row, up to the end of the table or to a header that takes the column over."""
    while match := row.match(text, start):
        heading = _HEADING.search(text, match.start(1), match.end(1) + 1)
        if heading and _column(text, heading.start()):
            return
        yield match
        start = match.end()


def _read_column(text: str, start: int, end: int) -> list[Span]:
    column = _column(text, start)
    if not column:
        return []
    kind, row, first = column
    return [
        Span(match.start(1) + span.start, match.start(1) + span.end, span.kind)
        for match in _rows(text, row, first)
        for span in _in_cell(match[1], kind)
    ]


def _in_cell(cell: str, kind: str) -> list[Span]:
    if kind == "birthdate":
        return [Span(*date.span(), kind) for date in birthdates.DATE.finditer(cell)]
    spans = read_labelled(cell, kind)
    if kind in ("passport", "driver_license"):
        spans += [Span(*number.span(), kind) for number in codes.DOCUMENT.finditer(cell)]
    return spans


CUES = (Cue([heading + closing for heading in _KINDS for closing in _CLOSINGS], _read_column),)
