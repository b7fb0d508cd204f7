"""Dates of birth. A date alone is never one: the words beside it have to say so."""

import re

from garim.detect.formatted.checks import is_day
from garim.detect.formatted.cue import Cue
from garim.detect.formatted.labels import FIELD_ENDS
from garim.detect.lazy import lazy
from garim.detect.span import Span

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")

_MONTH = rf"(?:{'|'.join(MONTHS)})[a-z]{{0,6}}\.?"
_YEAR = r"(?:19|20)[0-9]{2}"
_DAY = r"[0-3]?[0-9](?:st|nd|rd|th)?"
_DATES = (
    rf"(?:{_YEAR}|[0-9]{{2}}) ?[년年][도생]? ?(?:[음양]력 ?)?[01]?[0-9] ?[월月]"
    r"(?: ?[0-3]?[0-9] ?[일日])?",
    rf"(?:{_YEAR}|[0-9]{{2}}) ?[-./] ?[01]?[0-9] ?[-./] ?[0-3]?[0-9]",
    rf"[0-3]?[0-9][-./][0-3]?[0-9][-./](?:{_YEAR}|[0-9]{{2}})",
    rf"{_YEAR} [01][0-9] [0-3][0-9]",
    r"(?:19|20)?[0-9]{2}[01][0-9][0-3][0-9]",
    rf"{_MONTH} {_DAY},? {_YEAR}",
    rf"{_DAY}[ -](?:of )?{_MONTH},?[ -]{_YEAR}",
)
_SAID = "[일이삼사오육유칠팔구십시백천공]"
_SAID_DATE = rf"{_SAID}{{2,8}} ?년 ?{_SAID}{{1,2}} ?월 ?{_SAID}{{1,3}} ?일"
_DATE = rf"(?<![0-9a-z])(?:{'|'.join(_DATES)})(?:(?<![0-9])|(?![0-9]|-[0-9*]))"
DATE = lazy(_DATE, re.IGNORECASE)
_AFTER_LABEL = lazy(
    rf"((?:[^0-9\0]{{0,8}}+[68] ?자리)?+[^0-9\0]{{0,32}}+(?=[0-9])"
    rf"|(?=[^0-9\0]{{4,32}}+[0-9])[^0-9\0]*?)({_DATE})",
    re.IGNORECASE,
)
_SAID_AFTER_LABEL = lazy(rf"([^0-9\0]{{0,32}}?(?<![가-힣]))({_SAID_DATE})")
_SAID_BEFORE_SUFFIX = lazy(rf"{_SAID_DATE}\Z")
_NEXT_IN_LIST = lazy(rf"(?:, |에서 | → | -> | 및 )({_DATE})", re.IGNORECASE)
_MOST_LISTED = 5
_BEFORE_SUFFIX = lazy(rf"({_DATE})\.?(?: ?에)? ?\Z", re.IGNORECASE)
# Words that hand the date to something else: 생일 쿠폰 발급일, "birthday party on".
_ANOTHER_DATE = lazy(
    r"[가-힣](?<![월생동])일(?:[시은이]|(?![가-힣]))|(?<!^)일자|날짜|기간|쿠폰|파티|선물|행사|신고"
    r"|(?i:party|since|until|expir|issue|joined|created|updated|died|hire|start)"
    # The sentence ends, and what follows is not the next speaker's answer.
    r"|[다요][.!?](?!\r?\n[^\n:]{1,8}: [^\n]{0,12}\Z)|[a-z]{2}\. [A-Z]"
    f"|{FIELD_ENDS}"
)
_YEAR_NEARBY = lazy(r"\D{1,18}+(?!0)\d\d")
_AFTER_NAME = lazy(
    r"(?: ?(?:고객님?|님|씨))?(?: ?\((?:[MF남여][,/] ?)?"
    r"(?=19[2-9]|20[01]\d\D|[3-9]\d{5}[,)]|[3-9]\d\.)"
    r"|(?:이?고요|이?요|입니다|이?고|,| /| \||)(?: {1,12}|[\t,|/]|</td>\s{0,8}<td>|\", ?\")"
    rf"(?=19[2-9]\d[-./\d]|[3-9]\d{{5}}(?![\d,.]\d|[\d원]| 원)))({_DATE})"
)
_EVENT = lazy(
    r"\.?\)? ?(?:[~-]\d|자\b|부터|에\b"
    r"|입사|퇴사|입학|졸업|가입|등록|사망|취임|임용|계약|작성|선고|취득|혼인)"
)
_DIGIT = lazy("[0-9]")
_NOT_A_LABEL = lazy(r"(?<=[발재회])생|(?<=[a-z])(?:dob|born)|(?i:dob|born)[a-z]")


def _birthdate(match: re.Match[str], group: int) -> list[Span]:
    date = match[group]
    if date.isdigit() and not is_day(int(date[-4:-2]), int(date[-2:])):
        return []
    return [Span(*match.span(group), "birthdate")]


def _after(text: str, start: int, end: int) -> list[Span]:
    if _NOT_A_LABEL.match(text, start):
        return []
    said = _SAID_AFTER_LABEL.match(text, end) if "년" in text[end : end + 42] else None
    match = said or _AFTER_LABEL.match(text, end)
    if not match or _ANOTHER_DATE.search(match[1]):
        return []
    spans = _birthdate(match, 2)
    for _ in range(_MOST_LISTED):
        if not (match := _NEXT_IN_LIST.match(text, match.end())):
            break
        spans += _birthdate(match, 1)
    return spans


def _before(text: str, start: int, end: int) -> list[Span]:
    digit = _DIGIT.search(text, max(0, start - 20), start)
    match = _BEFORE_SUFFIX.search(text, digit.start(), start) if digit else None
    return _birthdate(match, 1) if match else []


def _before_sex(text: str, start: int, end: int) -> list[Span]:
    """`1992-08-17, 남, 서울`. In a list of fields, a recent date may be anything."""
    return [
        date for date in _before(text, start, end) if text.startswith(("19", "200"), date.start)
    ]


def _born_on(text: str, start: int, end: int) -> list[Span]:
    """`1990년 1월 1일생`, but not `1월 1일 생산`."""
    if "가" <= text[end : end + 1] <= "힣" and text[end] not in "이입인으은의과을임":
        return []
    return _before(text, end - 1, end)


def _said_born_on(text: str, start: int, end: int) -> list[Span]:
    """`사십팔년 삼월 이일생`, as a transcript has it."""
    date = _SAID_BEFORE_SUFFIX.search(text, max(0, start - 20), start + 1)
    return [Span(*date.span(), "birthdate")] if date else []


def after_names(text: str, names: list[Span]) -> list[Span]:
    """Return the old dates that stand right after any of `names`."""
    spans = []
    for _, end, _ in names:
        if _YEAR_NEARBY.match(text, end):  # Most names stop here, before a costly pattern compiles.
            date = _AFTER_NAME.match(text, end)
            if date and not _EVENT.match(text, date.end()):
                spans += _birthdate(date, 1)
    return spans


def _after_sex_or_age(text: str, start: int, end: int) -> list[Span]:
    """`(남, 1985.03.02)` and `39세(1985.03.02)`."""
    date = DATE.match(text, end + text.startswith(" ", end))
    return _birthdate(date, 0) if date else []


_SEX_OR_AGE = (
    "남)",
    "여)",
    "남성)",
    "여성)",
    "만 00세",
    "만00세",
    "00세)",
)

CUES = (
    Cue(["0세(", "0세 ("], _after_sex_or_age),
    Cue([f"{mark}{said}" for mark in ("(", ", ", "/", "/ ") for said in _SEX_OR_AGE], _before),
    Cue(
        [f"({sex}{mark}" for sex in ("남", "여", "남성", "여성") for mark in ",/"],
        _after_sex_or_age,
    ),
    Cue(
        [
            "생년",
            "생 년 월 일",
            "생일",
            "출생",
            "생신",
            "태어",
            "birth",
            "brth",
            "brdt",
            "bthdt",
            "born",
            "dob",
            "d.o.b",
            "bday",
            "b-day",
        ],
        _after,
    ),
    Cue([f"{mark}{sex}{mark}" for mark in (", ", " / ") for sex in "남여"], _before_sex),
    Cue(["출생", "태어"], _before),
    Cue([f"0{last}{gap}생" for last in ("", "일", "월", ".") for gap in ("", " ")], _born_on),
    Cue(["일생"], _said_born_on),
    Cue(["0生", "0日生", "0일生", "0.生"], _born_on),
)

FORMS = (
    f"{_SAID_DATE}생?",
    rf"(?:{'|'.join(_DATES)})\.?(?: ?에)? ?(?:출생|태어|생|生|[(,/] ?(?:[남여]성?(?:\)|, | / )"
    r"|(?:만 ?)?\d\d세\)))",
)
