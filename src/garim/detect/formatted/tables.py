"""Tables written as text, where a value's label is its column's heading."""

import re
from collections.abc import Iterator

from garim.detect.formatted import birthdates, codes
from garim.detect.formatted.cue import Cue
from garim.detect.formatted.labels import OTHER
from garim.detect.formatted.numbers import read_labelled
from garim.detect.lazy import lazy
from garim.detect.span import Span
from garim.detect.text_tables import Column, column_at

# Only where the label often decides: a stream holds back a table with such a heading.
_HEADINGS = {
    "birthdate": """생년월일 생일 출생일 출생일자 birth birthday birth_date birth_dt birth_ymd
        brth_dt brdt dob""",
    "account": "계좌 계좌_번호 account_number account_no acct_no bank_account",
    "passport": "여권 여권_번호 passport passport_number passport_no",
    "driver_license": "면허_번호 license_number license_no",
    "card": "카드_번호 card_number card_no",
    "ssn": "ssn",
    # An export drops a phone's first zero. Answers are full of 연락처 tables, which should flow.
    "phone": "mbl_no hp_no tel_no phone_no",
    OTHER: """주문_번호 송장_번호 증권_번호 접수_번호 계약_번호 order_number order_no
        tracking_number""",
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
_LOOKALIKES = ("account", "card")


def unfinished_from(text: str) -> int:
    """Return where the rows start of a labelled table that more text could continue."""
    lowered = text.lower()
    if not any(stem in lowered for stem in _STEMS):
        return len(text)
    for heading in _HEADING.finditer(text):
        if column := _column(text, heading.start()):
            end = max((row.end() for row in _rows(text, column[1])), default=column[1].first)
            if "\n" not in text[end:]:
                return column[1].first
    return len(text)


def without_other_numbers(text: str, headings: list[int], spans: list[Span]) -> list[Span]:
    """Drop the accounts and cards that fill a cell under one of `OTHER_HEADINGS`, by its start."""
    cells = set()
    for _, column in filter(None, (_column(text, start) for start in headings)):
        for row in filter(column.is_aligned, _rows(text, column)):
            value = row[1].strip(' "\r')
            start = row.start(1) + row[1].index(value)
            cells.add((start, start + len(value)))
    return [span for span in spans if span.kind not in _LOOKALIKES or span[:2] not in cells]


def _column(text: str, start: int) -> tuple[str, Column] | None:
    """Return the kind that the heading at `start` names, and its column."""
    heading = _HEADING.match(text, start)
    column = column_at(text, start) if heading and text[start - 1 : start] != "발" else None
    return (_KINDS[heading[1].lower()], column) if heading and column else None


def _rows(text: str, column: Column) -> Iterator[re.Match[str]]:
    """Yield each row, up to the end of the table or to a header that takes the column over."""
    for row in column.rows(text):
        heading = _HEADING.search(text, row.start(1), row.end(1) + 1)
        if heading and _column(text, heading.start()):
            return
        yield row


def _read_column(text: str, start: int, end: int) -> list[Span]:
    labelled = _column(text, start)
    if not labelled:
        return []
    kind, column = labelled
    return [
        Span(row.start(1) + span.start, row.start(1) + span.end, span.kind)
        for row in _rows(text, column)
        for span in _in_cell(row[1], kind)
    ]


def _in_cell(cell: str, kind: str) -> list[Span]:
    if kind == "birthdate":
        return [Span(*date.span(), kind) for date in birthdates.DATE.finditer(cell)]
    spans = read_labelled(cell, kind)
    if kind in ("passport", "driver_license"):
        spans += [Span(*number.span(), kind) for number in codes.DOCUMENT.finditer(cell)]
    return spans


_CLOSED = {heading + closing: kind for heading, kind in _KINDS.items() for closing in _CLOSINGS}
OTHER_HEADINGS = [heading for heading, kind in _CLOSED.items() if kind == OTHER]
CUES = (Cue([heading for heading, kind in _CLOSED.items() if kind != OTHER], _read_column),)
