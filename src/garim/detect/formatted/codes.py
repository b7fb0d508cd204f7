"""Values that mix letters and digits: plates, passports, licences, IBANs and IPv6 addresses."""

import re
from itertools import product
from string import ascii_lowercase

from garim.detect.formatted.checks import passes_iban_check
from garim.detect.formatted.cue import Cue
from garim.detect.formatted.labels import OTHER, label_before
from garim.detect.span import Span

REGIONS = (
    "서울", "부산", "대구", "인천", "광주", "대전", "울산", "세종", "경기", "강원", "충북", "충남",
    "전북", "전남", "경북", "경남", "제주",
)  # fmt: skip
_REGION = f"(?:{'|'.join(REGIONS)})"
_PLATE_LETTERS = "가나다라마거너더러머버서어저고노도로모보소오조구누두루무부수우주바사아자배하허호"
_PLATE = re.compile(
    rf"(?:{_REGION} ?\d\d?|(?<![\d,.])\d{{2,3}})[ -]?[{_PLATE_LETTERS}][ -]?\d{{4}}\Z"
)
_QUANTITY = re.compile(r"\d|[,.]\d| ?(?:[만억천]|원(?!래)|달러)|[년명개건회호톤여%]|번지|-\d")
_PASSPORT = re.compile(
    r"(?<![A-Za-z0-9_-])[MSRGDmsrgd](?:\d{8}|\d{3}[A-Za-z]\d{4})(?![A-Za-z0-9]|-\d)"
)
_DOCUMENT = re.compile(
    r"[^\d\0]{0,24}?(?<![A-Za-z0-9])((?:[A-Z]{1,3}[ -]?|[a-z]{1,2})\d(?:-?[A-Za-z]?\d){5,17}[A-Z]{0,2})(?![A-Za-z0-9])"
)
_OLD_LICENCE = re.compile(rf"(?:{_REGION} ?-?|(?<![\d-]))\d\d-\d{{6}}-\d\d\Z")
_IBAN_LENGTHS = {
    15: "NO", 16: "BE", 18: "DK FI FO GL NL SD", 19: "MK SI", 20: "AT BA EE KZ LT LU XK MN",
    21: "CH HR LI LV", 22: "BG BH CR DE GB GE IE ME RS VA", 23: "AE GI IL IQ TL OM",
    24: "AD CZ ES MD PK RO SA SE SK TN VG", 25: "LY PT ST", 26: "IS TR", 27: "FR GR IT MC MR SM",
    28: "AL AZ BY CY DO GT HU LB PL SV", 29: "BR EG PS QA UA", 30: "JO KW MU", 31: "MT SC",
    32: "LC", 33: "RU",
}  # fmt: skip
_IBAN_LENGTH = {
    country: n for n, countries in _IBAN_LENGTHS.items() for country in countries.split()
}
_IPV6 = re.compile(
    r"(?<![\w:])(?:[0-9a-f]{0,4}:){2,7}(?:\d{1,3}(?:\.\d{1,3}){3}|[0-9a-f]{1,4}|(?<=::))(?![a-z0-9_]|:[0-9a-f:])",
    re.I | re.A,
)


def _plate(text: str, start: int, end: int) -> Span | None:
    plate = _PLATE.search(text, start - 6 if start > 6 else 0, end)
    if not plate or _QUANTITY.match(text, end):
        return None
    # "100가 2024" and "12조 3456" can be prose; a hyphen or no gap at all cannot.
    if "조 " in plate[0] and label_before(text, plate.start()) != "plate":
        return None
    return Span(plate.start(), end, "plate")


def _passport(text: str, start: int, end: int) -> Span | None:
    passport = _PASSPORT.match(text, start)
    if passport and label_before(text, start) != OTHER:
        return Span(start, passport.end(), "passport")
    return None


def _document(text: str, start: int, end: int) -> Span | None:
    """Another country's passport or licence number, which only its label gives away."""
    match = _DOCUMENT.match(text, end)
    kind = label_before(text, match.start(1)) if match else None
    return Span(*match.span(1), kind) if match and kind in ("passport", "driver_license") else None


def _old_licence(text: str, start: int, end: int) -> Span | None:
    licence = _OLD_LICENCE.search(text, max(0, start - 4), end)
    if licence and licence.start() < start and not text[end : end + 1].isdigit():
        return Span(licence.start(), end, "driver_license")
    return None


def _iban(text: str, start: int, end: int) -> Span | None:
    length = _IBAN_LENGTH[text[start : start + 2].upper()]
    pattern = rf"(?<![A-Za-z0-9])(?:[A-Za-z0-9][ -]?){{{length - 1}}}[A-Za-z0-9](?![A-Za-z0-9])"
    match = re.compile(pattern).match(text, start)
    if match and (
        passes_iban_check(match[0].replace(" ", "").replace("-", ""))
        or "iban" in text[max(0, start - 24) : start].rpartition("\0")[2].lower()
    ):
        return Span(start, match.end(), "iban")
    return None


def _ipv6(text: str, start: int, end: int) -> Span | None:
    for match in _IPV6.finditer(text, max(0, start - 36), end + 48):
        if match.start() <= start < match.end():
            groups = [group for group in match[0].split(":") if group]
            whole = match[0].count("::") == 1 or len(groups) == 8
            if (
                whole
                and len(groups) > 1
                and len(groups[0]) == 4
                and not match[0].replace(":", "").isalpha()
            ):
                return Span(*match.span(), "ip")
    return None


CUES = (
    Cue([f"0{a}?{b}0000" for a, b in product(["", " ", "-"], repeat=2)], _plate),
    Cue(
        [f"{kind}000{fifth}0000" for kind, fifth in product("msrgd", "0" + ascii_lowercase)],
        _passport,
    ),
    Cue(["여권", "면허", "passport", "license", "licence"], _document),
    Cue(["00-000000-00"], _old_licence),
    Cue([f"{country.lower()}00" for country in _IBAN_LENGTH], _iban),
    Cue(["::", *("".join(group) + ":" for group in product("0f", *["0abcdef"] * 3))], _ipv6),
)
