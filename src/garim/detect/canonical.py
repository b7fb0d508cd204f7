"""One key for every spelling of a value, so that one value has one token.

Two different values never share a key: what is not wholly in its kind's shape is its own key.
"""

import re
from collections.abc import Callable, Sequence

from garim.detect.fold import fold
from garim.detect.formatted import birthdates, emails, spelled
from garim.detect.formatted.checks import is_day

_SEPARATORS = str.maketrans("", "", " -.·()/_")
_SAID = re.compile(f"{spelled.SYMBOL}|다시|[에의,]")
_KOREAN_PHONE = re.compile(
    r"(?:(?:\+|00[12]?)?820?|0)(1[016-9]\d{7,8}|2\d{7,8}|[3-7]\d{8,10})|(10\d{8})", re.A
)
_STORED_AS_FLOAT = re.compile(r"(\d{9,})\.0", re.A)
_EMAIL = re.compile(rf"[{emails.LETTERS}._%+'-]+@[{emails.LETTERS}_-]+(?:\.[{emails.LETTERS}_-]+)+")
_AT, _DOT = re.compile(emails.AT), re.compile(emails.DOT)
_KOREAN_WORD = re.compile("|".join(emails.KOREAN_WORDS))
_YEAR_FIRST = re.compile(
    r"(\d{4})(?: ?[-./년 ] ?(\d\d?) ?[-./월 ] ?(\d\d?) ?[.일]?|(\d\d)(\d\d))(?:[ T]00:00(?::00(?:\.0+)?)?)?",
    re.A,
)
_MONTH_NAMED = re.compile(
    r"(?:(\d\d?)(?:st|nd|rd|th)?[ -](?:of )?)?([a-z]{3})[a-z]*\.?(?: (\d\d?)(?:st|nd|rd|th)?)?,?[ -](\d{4})",
    re.A,
)
_KOREAN_NAME = re.compile(r"[가-힣](?: *[가-힣]){1,4}")


def canonical(kind: str, value: str) -> str:
    """Return the key that every spelling of `value` shares."""
    key = _KEYS.get(kind)
    return (key and key(fold(value).text.strip())) or value


def canonical_many(kind: str, values: Sequence[str]) -> list[str]:
    """Return `canonical` of each value."""
    return [canonical(kind, value) for value in values]


def _number(value: str) -> str | None:
    if stored := _STORED_AS_FLOAT.fullmatch(value):
        return stored[1]
    if not value.isascii():
        value = _SAID.sub(
            lambda said: spelled.DIGITS.get(said[0], said[0] if said[0].isdigit() else ""), value
        )
    digits = value.translate(_SEPARATORS)
    return (
        digits
        if len(digits) > 6 and digits.isascii() and digits.removeprefix("+").isdigit()
        else None
    )


def _phone(value: str) -> str | None:
    digits = _number(value)
    korean = _KOREAN_PHONE.fullmatch(digits) if digits else None
    return f"0{korean[1] or korean[2]}" if korean else digits


def _code(value: str) -> str | None:
    code = value.replace(" ", "").replace("-", "").upper()
    return _number(value) or (code if code.isalnum() and any(map(str.isdigit, code)) else None)


def _email(value: str) -> str | None:
    address = value.lower()
    if not _EMAIL.fullmatch(address):
        address = _DOT.sub(".", _AT.sub("@", address))
        address = _KOREAN_WORD.sub(lambda word: emails.KOREAN_WORDS[word[0]], address)
    return address if _EMAIL.fullmatch(address) else None


def _birthdate(value: str) -> str | None:
    """Two-digit years and `01/02/1990` are ambiguous, so they keep their own spelling."""
    if date := _YEAR_FIRST.fullmatch(value):
        year, month, day = (int(part) for part in date.groups() if part)
    elif (date := _MONTH_NAMED.fullmatch(value.lower())) and date[2] in birthdates.MONTHS:
        year, month, day = (
            int(date[4]),
            birthdates.MONTHS.index(date[2]) + 1,
            int(date[1] or date[3] or 0),
        )
    else:
        return None
    return f"{year:04}-{month:02}-{day:02}" if is_day(month, day) else None


def _person(value: str) -> str:
    return value.replace(" ", "") if _KOREAN_NAME.fullmatch(value) else _words(value)


def _words(value: str) -> str:
    return " ".join(value.split())


_KEYS: dict[str, Callable[[str], str | None]] = {
    "person": _person,
    "address": _words,
    "phone": _phone,
    "email": _email,
    "birthdate": _birthdate,
    "ip": str.lower,
    **dict.fromkeys(("rrn", "foreigner_id", "account", "card", "ssn"), _number),
    **dict.fromkeys(("passport", "driver_license", "plate", "iban"), _code),
}
