"""One key for every spelling of a value, so that one value has one token.

Two different values never share a key: what is not wholly in its kind's shape is its own key.
"""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from garim.detect.fold import fold
from garim.detect.formatted import birthdates, emails, spelled
from garim.detect.formatted.checks import is_day
from garim.detect.lazy import lazy

_SAID = lazy(f"{'|'.join(spelled.DIGITS)}|다시|에")
_GROUPED = lazy(r"(?:\(?\+)?\(?[0-9]+(?:[-.·/_, ()]{1,3}[0-9]+)*")
_NOT_A_GROUPING = lazy(r"[0-9]+\.[0-9]{1,2}$|.*-.*[/,]")  # An amount, or a list.
_SEPARATORS = str.maketrans("", "", "-.·/_, ()")
_STORED_AS_FLOAT = lazy(r"([0-9]{9,})\.0")
_MOBILE = "1[016-9][0-9]{7,8}"
_KOREAN_PHONE = lazy(
    rf"(?:(?:\+|00[12]?)?820?|0?)({_MOBILE})|(?:\+820?|0)(2[0-9]{{7,8}}|[3-7][0-9]{{8,10}})"
)
_AMERICAN_PHONE = lazy(r"(?:\+?1)?([2-9][0-9]{9})")
_EMAIL = lazy(rf"[{emails.LETTERS}._%+'-]+@[{emails.LETTERS}_-]+(?:\.[{emails.LETTERS}_-]+)+")
_AT, _DOT = lazy(emails.AT), lazy(emails.DOT)
_KOREAN_WORD = lazy("|".join(emails.KOREAN_WORDS))
_YEAR_FIRST = lazy(
    r"(\d{4})(?: ?[-./년 ] ?(\d\d?) ?[-./월 ] ?(\d\d?) ?[.일]?|(\d\d)(\d\d))"
    r"(?:[ T]00:00(?::00(?:\.0+)?)?)?",
    re.ASCII,
)
_DAY = r"(\d\d?)(?:st|nd|rd|th)?"
_MONTH_NAMED = lazy(
    rf"(?:{_DAY}[ -](?:of )?)?([a-z]{{3}})[a-z]*\.?(?(1)| {_DAY}),?[ -](\d{{4}})", re.ASCII
)
_KOREAN_NAME = lazy(r"[가-힣](?: *[가-힣]){1,4}")


def canonical(kind: str, value: str) -> str:
    """Return the key that every spelling of `value` shares."""
    rule = _RULES.get(kind)
    return (rule and rule.key(fold(value).text.strip())) or value


def canonical_many(kind: str, values: Sequence[str]) -> list[str]:
    """Return `canonical` of each value, at the cost of one match for each in its usual spelling."""
    rule = _RULES.get(kind)
    if not rule:
        return list(values)
    is_usual, dropped = re.compile(rule.usual).fullmatch, rule.dropped
    if dropped:
        return [v.replace(dropped, "") if is_usual(v) else canonical(kind, v) for v in values]
    return [v if is_usual(v) else canonical(kind, v) for v in values]


def _number(value: str) -> str | None:
    if stored := _STORED_AS_FLOAT.fullmatch(value):
        return stored[1]
    written = _SAID.sub(lambda said: spelled.DIGITS.get(said[0], " "), value)
    if not _GROUPED.fullmatch(written) or _NOT_A_GROUPING.match(written):
        return None
    digits = written.translate(_SEPARATORS)
    return digits if len(digits) > 6 else None


def _phone(value: str) -> str | None:
    digits = _number(value) or ""
    if korean := _KOREAN_PHONE.fullmatch(digits):
        return f"0{korean[1] or korean[2]}"
    american = _AMERICAN_PHONE.fullmatch(digits)
    return american[1] if american else digits


def _code(value: str) -> str | None:
    code = value.replace(" ", "").replace("-", "").upper()
    return code if code.isalnum() and any(map(str.isdigit, code)) else None


def _email(value: str) -> str | None:
    address = value.lower()
    if not _EMAIL.fullmatch(address):
        local, _, domain = _DOT.sub(".", _AT.sub("@", address)).partition("@")
        domain = _KOREAN_WORD.sub(lambda word: emails.KOREAN_WORDS[word[0]], domain)
        address = f"{local}@{domain}"
    return address if _EMAIL.fullmatch(address) else None


def _birthdate(value: str) -> str | None:
    """Two-digit years and `01/02/1990` are ambiguous, so they keep their own spelling."""
    if date := _YEAR_FIRST.fullmatch(value):
        year, month, day = (int(part) for part in date.groups() if part)
    elif (date := _MONTH_NAMED.fullmatch(value.lower())) and date[2] in birthdates.MONTHS:
        year, day = int(date[4]), int(date[1] or date[3])
        month = birthdates.MONTHS.index(date[2]) + 1
    else:
        return None
    return f"{year:04}-{month:02}-{day:02}" if is_day(month, day) else None


def _person(value: str) -> str:
    return value.replace(" ", "") if _KOREAN_NAME.fullmatch(value) else _words(value)


def _words(value: str) -> str:
    return " ".join(value.split())


class _Rule(NamedTuple):
    """`key` takes folded text. A value that matches `usual` is its key once `dropped` is gone."""

    key: Callable[[str], str | None]
    usual: str
    dropped: str = ""


_NUMBER = _Rule(_number, "[0-9]{7,}+|[0-9]{3,}+(?:-[0-9]{2,}+){2,}+|[0-9]{6}-[0-9]{7}", "-")
_CODE = _Rule(_code, "[0-9A-Z가-힣]++")
_RULES = {
    "person": _Rule(_person, "[가-힣]++|[A-Za-z]++(?: [A-Za-z]++)*+"),
    "address": _Rule(_words, "[!-~가-힣]++(?: [!-~가-힣]++)*+"),
    "phone": _Rule(_phone, "0[1-7][0-9]?-?[0-9]{3,4}-?[0-9]{4}", "-"),
    "email": _Rule(_email, r"[a-z0-9._+-]++@[a-z0-9-]++(?:\.[a-z0-9-]++)++"),
    "birthdate": _Rule(_birthdate, "[0-9]{4}-[0-9]{2}-[0-9]{2}"),
    "ip": _Rule(str.lower, "[0-9.]++"),
    **dict.fromkeys(("rrn", "foreigner_id", "account", "card", "ssn"), _NUMBER),
    **dict.fromkeys(("passport", "driver_license", "plate", "iban"), _CODE),
}
