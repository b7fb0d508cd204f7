"""The layouts of personal numbers, one row each, and how much context each needs."""

import re
from collections.abc import Callable
from enum import Enum
from typing import NamedTuple

from garim.detect.formatted.checks import has_resident_check_digit, passes_luhn


class Needs(Enum):
    NOTHING = "the form says it all"
    NO_OTHER_LABEL = "hidden unless a label, a unit or attached letters say it is something else"
    LABEL = "hidden only beside a label of its kind"


class Layout(NamedTuple):
    """`shape` matches the number with every digit written as 0; `value` matches it as it stands.

    `check` is given the digits alone.
    """

    kind: str
    needs: Needs
    shape: str
    value: str = ""
    check: Callable[[str], bool] | None = None


def _digits(fewest: int, most: int) -> str:
    return f"(?=(?:[^0]*0){{{fewest},{most}}}[^0]*$)"


def _is_not_epoch(digits: str) -> bool:
    return not "14" <= digits[:2] <= "19" or has_resident_check_digit(digits)


_S = "(?: ?[-./_] ?| {1,2})"
_MASKED = "[0*x]"
_AREA = "(?:2|3[1-3]|4[1-4]|5[1-5]|6[1-4]|70|50[2-8]?)"
_MOBILE = "1[016-9]"
_BORN = r"\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])"
_RESIDENT = rf"(?:{_BORN}\D*[1290]|(?=[0-3]){_BORN}\D*[34])"
_FOREIGN = rf"(?:{_BORN}\D*[56]|(?=[0-3]){_BORN}\D*[78])"
_OCTET = r"(?:25[0-5]|2[0-4]\d|[01]?\d?\d)"
_IPV4 = rf"(?!0\.|127\.|255\.)(?:{_OCTET}\.){{3}}{_OCTET}$"
_ISSUER = r"(?:[3-6]|2[2-7]|2131|1800|9[0-9])"
_NOT_A_DATE = r"(?!(?:19|20)\d\d[-.]|(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:[0-3]\d)?[-. ]|97[89]-)"
_KOREAN_PHONE = rf"\(?0{{2,4}}(?:\) ?-?|{_S})0{{3,4}}{_S}0{{4}}"
_ANY_GROUPS = rf"0+(?:{_S}0+)*"
_FREE_PHONE = rf"(?:\(\+?0{{1,4}}\)|\+?0+)(?:{_S}?\(0{{1,4}}\))?(?:{_S}?0)+"

SURE, LIKELY, LABELLED = Needs.NOTHING, Needs.NO_OTHER_LABEL, Needs.LABEL

LAYOUTS = (
    Layout("phone", SURE, _KOREAN_PHONE, rf"\(?0{_MOBILE}\D"),
    Layout("phone", SURE, f"000{_S}0{{7,8}}|0{{6,7}}{_S}0000", f"0{_MOBILE}"),
    Layout("phone", SURE, rf"{_digits(8, 15)}(?=\(?\+)(?=.*0\D+0){_FREE_PHONE}", r"\(?\+(?!\d+\.\d+$)[1-9]"),
    Layout("phone", SURE, r"\+0{11,13}", r"\+82"),
    Layout("ip", LIKELY, r"0{1,3}(?:\.0{1,3}){3}", rf"(?!\d\.\d\.\d\.\d$){_IPV4}"),
    Layout("ip", LABELLED, r"0(?:\.0){3}", _IPV4),
    Layout("rrn", LIKELY, f"0{{6}}{_S}0{_MASKED}{{6}}", _RESIDENT),
    Layout("foreigner_id", LIKELY, f"0{{6}}{_S}0{_MASKED}{{6}}", _FOREIGN),
    Layout("rrn", LIKELY, f"0{{6}}{_S}(?:0[*x]{{3,7}}|[*x]{{6,7}})", _BORN),
    Layout("rrn", LIKELY, "0{13}", _RESIDENT, _is_not_epoch),
    Layout("foreigner_id", LIKELY, "0{13}", _FOREIGN, _is_not_epoch),
    Layout("foreigner_id", LABELLED, f"0{{6}}{_S}?0{{7}}|0{{6}}-0"),
    Layout("rrn", LABELLED, f"{_digits(13, 13)}{_ANY_GROUPS}|0{{6}}-0{_MASKED}{{0,7}}|0{{6,7}}"),
    Layout("phone", SURE, "0{11}", "010"),
    Layout("phone", LIKELY, _KOREAN_PHONE, rf"\(?0{_AREA}\D"),
    Layout("phone", LIKELY, f"0{{9,12}}|0{{2,3}}{_S}0{{7,8}}", rf"0(?:{_MOBILE}|{_AREA})\D*[1-9]\d{{6,7}}$"),
    Layout("phone", LIKELY, f"0{{2,3}}-{_MASKED}{{3,4}}-{_MASKED}{{4}}", f"0(?:{_MOBILE}|{_AREA})-.*\\d"),
    Layout("phone", LIKELY, f"0{{2,5}}{_S}?0{{2,3}}{_S}?0{{3,4}}{_S}?0000", rf"(?:00\d?)?82\D*0?{_MOBILE}"),
    Layout("phone", LIKELY, r"\+0{10,15}", r"\+[1-9]"),
    Layout("phone", LIKELY, rf"(?:0{_S}|000-)?(?:\(000\) ?-?000{_S}|000-000-|000\.000\.)0000", r"(?:(?:00)?1\D+)?\(?[2-9]\d\d\D+\d{3}\D+\d{4}$"),
    Layout("driver_license", LIKELY, "00-00-0{6}-00|00 00 0{6} 00", "1[1-9]|2[0-8]"),
    Layout("ssn", LIKELY, "000-00-0000", "(?!000)"),
    Layout("card", LIKELY, f"0000(?: ?- ?{_MASKED}{{4}}){{3}}", r"(?!(?:19|20)\d\d-(?:19|20|0\d|1[0-2]))"),
    Layout("card", LIKELY, f"0{{14,19}}|0000(?:{_S}0000){{2}}{_S}0{{3,4}}(?:{_S}000)?|0000{_S}0{{6}}{_S}0{{4,5}}", _ISSUER, passes_luhn),
    Layout("card", LIKELY, "0000(?: 0000){3}", r"[3-69](?!\d00 \d\d00)"),
    Layout("card", LIKELY, f"0000 {_MASKED}{{2}}[*x]{{2}} [*x]{{4}} {_MASKED}{{4}}"),
    Layout("card", LABELLED, f"{_digits(12, 19)}{_ANY_GROUPS}|0{{4,8}}[*x]{{4,8}}0{{3,4}}", _NOT_A_DATE),
    Layout("driver_license", LABELLED, f"{_digits(7, 18)}{_ANY_GROUPS}", _NOT_A_DATE),
    Layout("account", LABELLED, f"{_digits(10, 17)}(?:0+(?: ?- ?0+)*|0{{2,}}(?:[ .]0{{2,}}){{2,4}})", r"(?!(?:19|20)\d\d\D[01]?\d\D[0-3]?\d(?!\d))"),
    Layout("account", LABELLED, f"0{{8,9}}|0{{3,6}}(?:-{_MASKED}{{2,7}}){{2,3}}", rf"(?!(?:19|20)(?:{_BORN}$|\d\d-\d\d-\d\d$))"),
    Layout("account", LIKELY, f"{_digits(11, 14)}0{{3,6}}(?:-0{{1,8}}){{2,3}}", _NOT_A_DATE),
    Layout("ssn", LABELLED, f"000{_S}?00{_S}?0000"),
    Layout("passport", LABELLED, "0{8,9}", f"(?!(?:19|20){_BORN}$)"),
    Layout("phone", LABELLED, f"{_digits(7, 15)}{_FREE_PHONE}", rf"(?!1[5-9]\d\d\D*\d{{4}}$|(?:19|20)\d\d\D*[01]?\d\D*[0-3]?\d(?!\d)|\d\d\D[01]?\d\D[0-3]?\d(?!\d)|080|\d+\.\d+$|\d+000$)"),
)  # fmt: skip
"""In order: the first row that fits decides the kind."""

SHAPES = tuple((re.compile(row.shape), row) for row in LAYOUTS)
