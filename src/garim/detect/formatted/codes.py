"""Values that mix letters and digits: plates, passports, licences, IBANs and IPv6 addresses."""

import re
from itertools import product
from string import ascii_lowercase

from garim.detect.addresses.districts import FULL_NAMES, SHORT_NAMES
from garim.detect.formatted.checks import passes_iban_check
from garim.detect.formatted.cue import Cue
from garim.detect.formatted.labels import CODE, OTHER, label_before
from garim.detect.joined import BARRIER
from garim.detect.lazy import lazy
from garim.detect.span import Span

_REGION = "(?:서울|부산|대구|인천|광주|대전|울산|세종|경기|강원|충북|충남|전북|전남|경북|경남|제주)"
_PLATE_LETTERS = "가나다라마거너더러머버서어저고노도로모보소오조구누두루무부수우주바사아자배하허호"
_MOTORCYCLE_LETTERS = "가나다라마바사아자차카타파하"
_PLATE_GAPS = (("", ""), ("", " "), (" ", " "), (" ", ""), ("", "-"), ("-", "-"))
_PLATE = lazy(rf"(?:{_REGION} ?\d\d?|(?<![\d.])\d{{2,3}})[ -]?[{_PLATE_LETTERS}][ -]?\d{{4}}\Z")
_MOTORCYCLE = lazy(
    rf"(?<![가-힣]){_REGION} ?([가-힣]{{1,4}}?) ?[{_MOTORCYCLE_LETTERS}][ -]?\d{{4}}\Z"
)
_ANY_PLATE = lazy(
    r"(?:은|는)?[ :(\"*]{0,5}+"
    rf"(?!\d{{2,3}}[{_PLATE_LETTERS}] ?\d{{4}})"  # The usual form needs no label.
    rf"((?:{_REGION} ?)?(?:\d{{1,3}} ?[가-힣]|임시?|외교|영사|국기|협정)"
    r"[ -]?\d{3,6}(?:-\d{3})?)"
)
# A court's case number has a plate's form: 대법원 2001. 3. 9. 선고 99다1234 판결.
_CITED = lazy(
    r"(?:(?<=선고 )|(?<=법원 )|(?<=사건 )|(?<=사건번호 ))\d\d[가-힣]\d|\d\d[가-힣]\d{4} 판결"
)
_QUANTITY = lazy(r"\d|[-,.]\d| ?(?:[만억천]|원(?!래)|달러)|[년명개건회톤여%]|번지")
_PASSPORT = lazy(r"(?<![A-Za-z0-9-])[A-Za-z]\d{3}[A-Za-z0-9]\d{4}(?![A-Za-z0-9]|-\d)")
_MISREAD_PHONE = lazy(r"(?<![A-Za-z0-9])[0Oo]1[0Oo](?:[-. ]?[0-9OoIl]{4}){2}(?![A-Za-z0-9])")
DOCUMENT = lazy(
    r"(?<![A-Za-z0-9])(?:[A-Z]{1,3}[ -]?|[a-z]{1,2}|\d\d[A-Z]{2}"
    r"|[A-Z9]{5})\d(?:\d{3} (?=\d{4}(?!\d)))?(?:-?[A-Za-z]{0,2}\d){4,17}[A-Z]{0,2}"
    r"(?![A-Za-z0-9])"
)
_DOCUMENT_AHEAD = lazy(rf"[^\d\0]{{0,24}}?({DOCUMENT.pattern})")
_OLD_LICENCE = lazy(rf"(?:{_REGION} ?-?|(?<![\d-]))\d\d-\d{{6}}-\d\d\Z")
_IBAN_LENGTHS = {
    15: "NO", 16: "BE", 18: "DK FI FO GL NL SD", 19: "MK SI", 20: "AT BA EE KZ LT LU XK MN",
    21: "CH HR LI LV", 22: "BG BH CR DE GB GE IE ME RS VA", 23: "AE GI IL IQ TL OM",
    24: "AD CZ ES MD PK RO SA SE SK TN VG", 25: "LY PT ST", 26: "IS TR", 27: "FR GR IT MC MR SM",
    28: "AL AZ BY CY DO GT HU LB PL SV", 29: "BR EG PS QA UA", 30: "JO KW MU", 31: "MT SC",
    32: "LC", 33: "RU",
}  # fmt: skip
_IBAN_LENGTH = {country: n for n, listed in _IBAN_LENGTHS.items() for country in listed.split()}
_IPV6 = lazy(
    r"(?<!\w)[0-9a-f]{4}:(?:[0-9a-f]{0,4}:){1,6}"
    r"(?:\d{1,3}(?:\.\d{1,3}){3}|[0-9a-f]{1,4}|(?<=::))(?!\w|:[0-9a-f:])",
    re.IGNORECASE | re.ASCII,
)
_PARTED = {
    name + joiner: kind
    for kind, names in {"phone": "hp tel phone mobile telno hpno", "rrn": "jumin rrn"}.items()
    for name in names.split()
    for joiner in ("", "_")
}
_PART = lazy(r"[\"']? ?[:=] ?[\"']?(\d{3,7})(?![-.\d])")
_INSIDE_IPV6 = lazy(r"(?:(?<![A-Za-z0-9])[0-9A-Fa-f]{1,4}|:):\Z")


def _plate(text: str, start: int, end: int) -> list[Span]:
    plate = _PLATE.search(text, start - 6 if start > 6 else 0, end)
    if not plate or _QUANTITY.match(text, end) or _CITED.match(text, plate.start()):
        return []
    # 12조 3456 is more often an amount, and 3로 1203 a road.
    if plate[0][-6:-4] in ("조 ", "로 ") and label_before(text, plate.start()) != "plate":
        return []
    return [Span(plate.start(), end, "plate")]


def _motorcycle(text: str, start: int, end: int) -> list[Span]:
    """`서울 강남 가 1234`: a region, a district and a letter."""
    if text[start - 1 : start].isdigit():
        return []  # A car's.
    plate = _MOTORCYCLE.search(text, max(0, start - 8), end)
    is_plate = plate and (plate[1] in SHORT_NAMES or plate[1] in FULL_NAMES)
    if plate and is_plate and not _QUANTITY.match(text, end) and text[end : end + 1] != "대":
        return [Span(plate.start(), end, "plate")]
    return []


def _labelled_plate(text: str, start: int, end: int) -> list[Span]:
    """Temporary, diplomatic and mistyped plates, which only their label gives away."""
    plate = _ANY_PLATE.match(text, end)
    if not plate or _QUANTITY.match(text, plate.end()):
        return []
    return [Span(*plate.span(1), "plate")]


def _misread_phone(text: str, start: int, end: int) -> list[Span]:
    """`O1O-2345-67O9`, from a scan or typed round a filter."""
    phone = _MISREAD_PHONE.match(text, start)
    return [Span(*phone.span(), "phone")] if phone else []


def _part_of_a_number(text: str, start: int, end: int) -> list[Span]:
    """`hp2=3391`, from a form with one box for each group of digits."""
    part = _PART.match(text, end)
    kind = _PARTED[text[start : end - 1].lower()]
    return [Span(*part.span(1), kind)] if part else []


def _passport(text: str, start: int, end: int) -> list[Span]:
    # Any code may be a letter and eight digits, but few have a second letter just there.
    ruled_out = (OTHER, CODE) if text[start + 4].isdigit() else (OTHER,)
    if _PASSPORT.match(text, start) and label_before(text, start) not in ruled_out:
        return [Span(start, end, "passport")]
    return []


def _document(text: str, start: int, end: int) -> list[Span]:
    """Another country's passport or licence number, which only its label gives away."""
    match = _DOCUMENT_AHEAD.match(text, end)
    kind = label_before(text, match.start(1)) if match else None
    return [Span(*match.span(1), kind)] if match and kind in ("passport", "driver_license") else []


def _old_licence(text: str, start: int, end: int) -> list[Span]:
    licence = _OLD_LICENCE.search(text, max(0, start - 4), end)
    if licence and licence.start() < start and not text[end : end + 1].isdigit():
        return [Span(licence.start(), end, "driver_license")]
    return []


def _iban(text: str, start: int, end: int) -> list[Span]:
    length = _IBAN_LENGTH[text[start : start + 2].upper()]
    pattern = rf"(?<![A-Za-z0-9])(?:[A-Za-z0-9][ -]?){{{length - 1}}}[A-Za-z0-9](?![A-Za-z0-9])"
    match = re.compile(pattern).match(text, start)
    if match and (
        passes_iban_check(match[0].replace(" ", "").replace("-", ""))
        or "iban" in text[max(0, start - 24) : start].rpartition(BARRIER)[2].lower()
    ):
        return [Span(start, match.end(), "iban")]
    return []


def _ipv6(text: str, start: int, end: int) -> list[Span]:
    match = _IPV6.match(text, start)
    if not match or _INSIDE_IPV6.search(text, max(0, start - 5), start):
        return []
    whole = match[0].count("::") == 1 or match[0].count(":") == 7
    return [Span(*match.span(), "ip")] if whole and match.end() - start > 6 else []


# Global IPv6 addresses open with a digit, and local ones with f.
_IPV6_OPENINGS = ["".join(group) + ":" for group in product("0f", *["0abcdef"] * 3)]

CUES = (
    Cue([f"0{a}{letter}{b}0000" for letter in _PLATE_LETTERS for a, b in _PLATE_GAPS], _plate),
    Cue(
        [f"{letter}{gap}0000" for letter in _MOTORCYCLE_LETTERS for gap in ("", " ", "-")],
        _motorcycle,
    ),
    Cue(["차량번호", "차량 번호", "번호판"], _labelled_plate),
    Cue(["o0o", *(f"{head}{gap}0" for head in ("o00", "00o") for gap in "-. ")], _misread_phone),
    Cue([f"{a}00000000" for a in "msrgd"], _passport),
    Cue([f"{a}000{b}0000" for a, b in product("msrgdot", ascii_lowercase)], _passport),
    Cue(["여권", "여 권", "면허", "면 허", "passport", "license", "licence"], _document),
    Cue([f"{name}0" for name in _PARTED], _part_of_a_number),
    Cue(["00-000000-00"], _old_licence),
    Cue([f"{country.lower()}00" for country in _IBAN_LENGTH], _iban),
    Cue(_IPV6_OPENINGS, _ipv6),
)

FORMS = (
    rf"(?:{_REGION} ?)?\d+[ -]?[{_PLATE_LETTERS}][ -]?\d{{4}}(?:[-,.번]| ?[원달판]?)",
    rf"{_REGION} ?[가-힣]{{1,4}} ?[{_MOTORCYCLE_LETTERS}][ -]?\d{{4}}(?:[-,.번]| ?[원달]?)",
    r"(?:차량 ?번호|번호판)[은는]?[ :(\"*]{0,5}(?:[가-힣]{2} ?)?(?:\d{1,3} ?)?[가-힣]{1,2}[ -]?"
    r"[-\d]{3,10}(?:[-,.번]| ?[원달]?)",
    r"[0o]1[0o](?:[-. ]?[0-9oil]{4}){2}",
    rf"{_REGION} ?-?[\d-]+",
    r"[a-z]{1,3} \d[!-~]*",
    r"[a-z]{1,3} ?\d{4} \d{4}",
    r"[a-z]{2}\d\d(?:[ -]?[a-z\d]){11,30}",
)
