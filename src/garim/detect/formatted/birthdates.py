"""Dates of birth. A date alone is never one: the words beside it have to say so."""

import re

from garim.detect.formatted.checks import is_day
from garim.detect.formatted.cue import Cue
from garim.detect.span import Span

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?:{'|'.join(MONTHS)})[a-z]{{0,6}}\.?"
_YEAR = r"(?:19|20)\d\d"
DATE = (
    rf"(?<![\d.])(?:(?:{_YEAR}|\d\d) ?년도? ?\d\d? ?월(?: ?\d\d? ?일)?"
    rf"|(?:{_YEAR}|\d\d) ?[-./] ?\d\d? ?[-./] ?\d\d?(?!\d)"
    rf"|\d\d?[-./]\d\d?[-./]{_YEAR}(?!\d)"
    rf"|{_YEAR} \d\d \d\d(?!\d)"
    r"|(?:19|20)?\d\d[01]\d[0-3]\d(?!\d|-[\d*])"
    rf"|(?<![a-z]){_MONTH} \d\d?(?:st|nd|rd|th)?,? {_YEAR}"
    rf"|\d\d?(?:st|nd|rd|th)?[ -](?:of )?{_MONTH},?[ -]{_YEAR})"
)
_DATE = re.compile(DATE, re.I)
_AFTER_LABEL = re.compile(rf"((?:\(\d자리\)|[^\d\0]){{0,28}}?)({DATE})", re.I)
_BEFORE_SUFFIX = re.compile(rf"({DATE})\.?(?: ?에)? ?\Z", re.I)
# Words that hand the date to something else: 생일 쿠폰 발급일, "birthday party on".
_ANOTHER_DATE = re.compile(
    r"[가-힣](?<![월생])일(?:자|시)?(?![가-힣])|[가-힣](?<![월생])일[은이]|일자|날짜|기간|쿠폰|파티|선물|행사|신고|[다요][.!?]|\n\s*\n"
    r"|party|since|until|expir|issue|joined|created|updated|died|\. [A-Z]",
    re.I,
)
_NUMBERS = re.compile(r"\d+")


def date_at(text: str, start: int) -> Span | None:
    """Return the date that starts at `start`, for a caller who knows it to be a birthdate."""
    date = _DATE.match(text, start)
    return _span(date, 0) if date else None


def _span(match: re.Match[str], group: int) -> Span | None:
    numbers = _NUMBERS.findall(match[group])
    if len(numbers) == 1 and not is_day(int(numbers[0][-4:-2]), int(numbers[0][-2:])):
        return None
    return Span(*match.span(group), "birthdate")


def _after(text: str, start: int, end: int) -> Span | None:
    if text[start].isascii() and text[start - 1 : start].islower() and text[start].islower():
        return None
    match = _AFTER_LABEL.match(text, end)
    return _span(match, 2) if match and not _ANOTHER_DATE.search(match[1]) else None


def _before(text: str, start: int, end: int) -> Span | None:
    match = _BEFORE_SUFFIX.search(text, max(0, start - 24), start)
    return _span(match, 1) if match else None


def _born_on(text: str, start: int, end: int) -> Span | None:
    """`1990년 1월 1일생`, but not `1월 1일 생산`."""
    if "가" <= text[end : end + 1] <= "힣" and text[end] not in "이입인으은의과을임":
        return None
    return _before(text, end - 1, end)


CUES = (
    Cue(
        ["생년", "생일", "출생", "생신", "태어", "birth", "born", "dob", "d.o.b", "bday", "b-day"],
        _after,
    ),
    Cue(["출생", "태어"], _before),
    Cue(["생"], _born_on),
)
