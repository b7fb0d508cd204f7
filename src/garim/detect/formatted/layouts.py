"""The layouts of personal numbers, one row each, and the context that each needs."""

from collections.abc import Callable
from typing import Final, NamedTuple

from garim.detect.formatted.checks import has_resident_check_digit, passes_luhn
from garim.detect.formatted.labels import CODE, OTHER

SURE: frozenset[str] = frozenset()
"""The form says it all."""

STRONG = frozenset([OTHER])
"""Hidden unless the words beside it say it is something else."""

LIKELY = frozenset([OTHER, CODE])
"""As `STRONG`, but it may also be any code: after `회원번호`, or with letters attached."""

LABELLED: Final = None
"""Hidden only beside a label of its kind."""


class Layout(NamedTuple):
    """`shape` matches the number with each digit written as 0, and `value` matches it as it is.

    `unless` holds the labels that rule the row out. `check` is given the digits alone.
    """

    kind: str
    unless: frozenset[str] | None
    shape: str
    value: str = ""
    check: Callable[[bytes], bool] | None = None


def _digits(fewest: int, most: int) -> str:
    return f"(?=(?:[^0]*0){{{fewest},{most}}}[^0]*$)"


def _is_not_a_timestamp(digits: bytes) -> bool:
    """Epoch milliseconds and order numbers that open with a recent date look like this too."""
    recent = b"14" <= digits < b"20" or (b"20" <= digits < b"36" and digits[6] not in b"3478")
    return not recent or has_resident_check_digit(digits)


_S = "(?: ?[-./_] ?| {1,2})"
_M = "[0*x]"
_GROUPS = rf"0+(?:{_S}0+)*"

_AREA = "(?:2|3[1-3]|4[1-4]|5[1-5]|6[1-4]|70|50[2-8]?)"
_MOBILE = "1[016-9]"
_KOREAN_PHONE = rf"\(?0{{2,4}}(?:\) ?-?|{_S})0{{3,4}}{_S}0{{4}}"
_ANY_PHONE = rf"(?:\(\+?0{{1,4}}\)|\+?0)(?:{_S}?(?:0|\(0{{1,4}}\)))+"
_AMERICAN_PHONE = rf"(?:0{_S}|000-)?(?:\(000\) ?-?000{_S}|000-000-|000\.000\.)0000"
_EUROPEAN_PHONE = (
    r"\(0{2,5}\) ?0{3,4}[ -]0{3,4}|0{3,5} 0{3,4} 0{3,4}|0{5} 0{6}|00(?:[ .]00){4}|000 000 00 00"
)
_PHONE_AND_MORE = r"0\d\d?[ .]\d{3,4}[ .]\d{4} \d+$"
_SERVICE_NUMBER = r"1[5-9]\d\d\D*\d{4}$|080"

_BORN = r"\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])"
_RESIDENT = rf"{_BORN}\D*[1290]|(?=[0-3]){_BORN}\D*[34]"
_FOREIGN = rf"{_BORN}\D*[56]|(?=[0-3]){_BORN}\D*[78]"
_DATE = r"(?:19|20)\d\d\D*(?:0[1-9]|1[0-2])\D*[0-3]\d(?!\d)"
_NOT_DATED = r"(?!(?:19|20)\d\d[-.]|(?:19|20)\d\d(?:0[1-9]|1[0-2])[-. ]|97[89]-)"

_OCTET = r"(?:25[0-5]|2[0-4]\d|[01]?\d?\d)"
_IPV4 = rf"(?!0\.|127\.|255\.)(?:{_OCTET}\.){{3}}{_OCTET}$"
_CARD = rf"0{{14,19}}|0000(?:{_S}0000){{2}}{_S}0{{3,4}}(?:{_S}000)?|0000{_S}0{{6}}{_S}0{{4,5}}"

# fmt: off
LAYOUTS = (
    Layout("phone", SURE, _KOREAN_PHONE, rf"\(?0{_MOBILE}\D"),
    Layout("phone", SURE, f"000{_S}0{{7,8}}|0{{6,7}}{_S}0000", f"0{_MOBILE}"),
    Layout("phone", SURE, "0(?:[ .-]0){10}|000(?: 00){4}", r"0\D*1\D*0"),
    Layout("phone", SURE, rf"{_digits(8, 15)}(?=\(?\+0+\D){_ANY_PHONE}",
           r"\(?\+(?!0|\d+\.\d+$|.*\d{4} \d\d?$)"),
    Layout("phone", SURE, r"\+0{11,13}", r"\+82"),
    Layout("phone", SURE, "0{11}", "010"),
    Layout("phone", STRONG, _KOREAN_PHONE, rf"\(?0{_AREA}\D"),
    Layout("phone", STRONG, f"0{{2,3}}-{_M}{{3,4}}-{_M}{{4}}", rf"0(?:{_MOBILE}|{_AREA})-.*\d"),
    Layout("phone", STRONG, f"0{{2,5}}{_S}?0{{2,3}}{_S}?0{{3,4}}{_S}?0000",
           rf"(?:00\d?)?82\D*0?{_MOBILE}\D*\d{{3,4}}\D*\d{{4}}$"),
    Layout("phone", LIKELY, r"\+0{10,15}", r"\+[1-9](?!\d*00000$)"),
    Layout("ip", STRONG, r"0{1,3}(?:\.0{1,3}){3}", rf"(?!\d\.\d\d?\.\d\d?\.\d\d?$){_IPV4}"),
    Layout("ip", LABELLED, r"0(?:\.00?){3}", _IPV4),
    # Companies' registration numbers and dated order numbers open with 11 to 35.
    Layout("rrn", SURE, f"0{{6}}-0{_M}{{6}}", rf"(?=0|3[6-9]|[4-9])(?:{_RESIDENT})"),
    Layout("rrn", STRONG, f"0{{6}}{_S}0{_M}{{6}}", _RESIDENT),
    Layout("foreigner_id", STRONG, f"0{{6}}{_S}0{_M}{{6}}", _FOREIGN),
    Layout("rrn", STRONG, f"0{{6}}{_S}(?:0[*x]{{3,7}}|[*x]{{6,7}})", _BORN),
    Layout("rrn", LIKELY, "0{6}-0", rf"(?=0|3[6-9]|[4-9]){_BORN}-[1-4]"),
    Layout("rrn", LIKELY, "0{13}", _RESIDENT, _is_not_a_timestamp),
    Layout("foreigner_id", LIKELY, "0{13}", _FOREIGN, _is_not_a_timestamp),
    Layout("foreigner_id", LABELLED, f"0{{6}}{_S}?0{{7}}|0{{6}}-0"),
    Layout("rrn", LABELLED, f"{_digits(12, 15)}{_GROUPS}|0{{6}}-?0{_M}{{0,7}}|0{{6}}"),
    Layout("rrn", LIKELY, "0{6}-0{7}", "(?!1[1-9]0[1-4]1[1-4]-)"),
    Layout("phone", LIKELY, f"0{{9,12}}|0{{2,3}}{_S}0{{7,8}}",
           rf"0(?:{_MOBILE}|{_AREA})\D*[1-9]\d{{6,7}}$"),
    Layout("phone", LIKELY, _AMERICAN_PHONE, r"(?:(?:00)?1\D+)?\(?[2-9]\d\d\D+\d{3}\D+\d{4}$"),
    Layout("driver_license", STRONG, "00-00-0{6}-00|00 00 0{6} 00", "1[1-9]|2[0-8]"),
    Layout("phone", LIKELY, "000-0{3,5}-0{3,5}", "010-"),  # A hyphen typed one place off.
    Layout("ssn", LIKELY, "000-00-0000", "(?!000)"),
    Layout("card", STRONG, f"0000(?: ?- ?{_M}{{4}}){{3}}",
           r"(?!(?:19|20)\d\d-(?:19|20|0\d|1[0-2]))"),
    Layout("card", STRONG, "0{15,16}", "4|5[1-5]|3[457]|6[025]|94", passes_luhn),
    Layout("card", LIKELY, _CARD, "[3-69]|2[2-7]|2131|1800", passes_luhn),
    Layout("card", LIKELY, "0000(?: 0000){3}", r"[3-69](?!\d00 \d\d00)"),
    Layout("card", LIKELY, f"0000 {_M}{{2}}[*x]{{2}} [*x]{{4}} {_M}{{4}}"),
    Layout("card", LABELLED, f"{_digits(12, 19)}{_GROUPS}|0{{4,8}}[*x]{{4,8}}0{{3,4}}",
           f"(?!{_DATE})"),
    Layout("driver_license", LABELLED, f"{_digits(7, 18)}{_GROUPS}", f"(?!{_DATE})"),
    Layout("account", LABELLED,
           f"{_digits(10, 17)}(?:0+(?: ?- ?0+)*|0{{2,}}(?:[ .]0{{2,}}){{1,4}})",
           rf"(?!{_DATE}|[1-9]\d{{5,8}}0000$)"),
    Layout("account", LABELLED, f"0{{8,9}}|0{{3,6}}(?:-{_M}{{2,7}}){{2,3}}",
           rf"(?!{_DATE}|\d+000$|\d{{3}}-\d\d-\d{{5}}$)"),
    Layout("account", LIKELY, f"{_digits(11, 14)}0{{3,6}}(?:-0{{1,8}}){{2,3}}",
           rf"{_NOT_DATED}(?!080-)"),
    Layout("account", LIKELY, r"0{3,6}-\*{2,6}-0{3,7}"),
    Layout("account", LABELLED, "0000(?: 0000){3} 0{1,3}"),
    # The commonest banks' own prefixes: Shinhan, Woori, Kakao and NongHyup.
    Layout("account", LIKELY, "0{12,13}", r"(?:110|1002|3333|3[05][126]\d)\d{9}(?<!000)$"),
    Layout("ssn", LABELLED, f"000{_S}?00{_S}?0000"),
    Layout("passport", LABELLED, "0{8,9}", f"(?!{_DATE})"),
    Layout("phone", LABELLED, f"{_digits(7, 15)}{_ANY_PHONE}",
           rf"(?!{_SERVICE_NUMBER}|{_DATE}|{_PHONE_AND_MORE}"
           r"|\d+\.\d\d?$|\d+000$|(?:19|20)\d\d-(?:19|20)\d\d$)"),
    Layout("phone", LIKELY, f"{_digits(9, 11)}(?:{_EUROPEAN_PHONE})", r"\(?0[1-79]"),
)
"""In order: the first row that fits decides the kind."""
# fmt: on
