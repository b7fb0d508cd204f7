"""What a spreadsheet shows for a number, where that could make it a value to hide."""

import re
from datetime import date, timedelta
from decimal import Decimal

from lxml import etree

_BUILT_IN_DATES = (*range(14, 18), 22, *range(27, 32), 34, 35, 36, *range(50, 59))
"""The ids of the number formats that show a date, Korean ones included."""
_DATE = "yyyy-mm-dd"

_LITERAL = re.compile(r'"([^"]*)"|\\(.)|\[[^\]]*\]|_.|\*.|(.)', re.DOTALL)
_CONDITION = re.compile(r"\[<(=?)(\d+)\]")
_NUMBER = re.compile(r"\d{1,20}(?:\.\d{1,20})?(?:[eE]\+?\d{1,2})?")
_DAY_ZERO = date(1899, 12, 30).toordinal(), date(1904, 1, 1).toordinal()
_LAST_SERIAL = 2_958_465


class NumberFormats:
    """`codes` has, by style number, the formats that show a date or lay digits out."""

    def __init__(self, book: etree._Element, styles: etree._Element | None) -> None:
        settings = book.iterfind("{*}workbookPr")
        self._from_1904 = any(it.get("date1904") in ("1", "true") for it in settings)
        self.codes = {} if styles is None else _codes(styles)
        self.lays_out_digits = bool(set(self.codes.values()) - {_DATE})

    def is_date(self, style: str) -> bool:
        return self.codes.get(style) == _DATE

    def shown(self, stored: str, style: str) -> str:
        if self.is_date(style):
            return shown_date(stored, self._from_1904)
        return shown_digits(stored, self.codes.get(style))


def _codes(styles: etree._Element) -> dict[str, str]:
    by_id = dict.fromkeys(map(str, _BUILT_IN_DATES), _DATE)
    for custom in styles.iterfind("{*}numFmts/{*}numFmt"):
        code = custom.get("formatCode", "")
        if _is_date(code) or _is_digit_mask(code):
            by_id[custom.get("numFmtId", "")] = _DATE if _is_date(code) else code
    used = enumerate(it.get("numFmtId", "") for it in styles.iterfind("{*}cellXfs/{*}xf"))
    return {str(style): by_id[number] for style, number in used if number in by_id}


def _is_date(code: str) -> bool:
    return bool(
        re.search("[yd]", "".join(found[3] or "" for found in _LITERAL.finditer(code.lower())))
    )


def _is_digit_mask(code: str) -> bool:
    """Return whether a format lays digits out, as `000-0000-0000` and `00000000000` do."""
    bare = "".join(found[3] or "" for found in _LITERAL.finditer(code.split(";")[0]))
    return bare.count("0") + bare.count("#") >= 6 and not re.search(r"[,%Ee?/]|\.[0#]+$", bare)


def shown_date(stored: str, from_1904: bool) -> str:
    """Return a count of days as a date, with its time unless that is midnight."""
    if not _NUMBER.fullmatch(stored) or float(stored) > _LAST_SERIAL - 1500:
        return stored
    days, seconds = divmod(round(float(stored) * 86_400), 86_400)
    day = date.fromordinal(_DAY_ZERO[from_1904] + days).isoformat()
    return f"{day} {timedelta(0, seconds)!s:0>8}" if seconds else day


def shown_digits(stored: str, code: str | None = None) -> str:
    """Return a whole number written out in full, through the digit mask `code` if there is one."""
    if not _NUMBER.fullmatch(stored) or (number := Decimal(stored)) != int(number):
        return stored
    digits = str(int(number))
    if code is None:
        return digits
    shown = []
    marks = list(_LITERAL.finditer(_section(code, int(number))))
    first = next((mark for mark in marks if mark[3] in ("0", "#")), None)
    for mark in reversed(marks):
        if mark[3] in ("0", "#"):
            taken = digits if mark is first else digits[-1:]
            shown.append(taken or mark[3].strip("#"))
            digits = digits[: len(digits) - len(taken)]
        else:
            shown.append(mark[1] or mark[2] or mark[3] or "")
    return digits + "".join(reversed(shown))


def _section(code: str, number: int) -> str:
    for section in code.split(";"):
        condition = _CONDITION.search(section)
        if not condition or number < int(condition[2]) + len(condition[1]):
            return section
    return ""
