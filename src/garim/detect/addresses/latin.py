"""Addresses in Latin, Greek or Cyrillic letters: a street line, then its units and locality."""

import re
from functools import cache

from garim.detect.addresses.latin_words import (
    AFTER_NAME,
    ANY_CASE_NAME,
    BEFORE_NAME,
    BREAK,
    CAPITAL,
    CAPITALISED_STREET,
    END,
    LETTER,
    NAME,
    NAMES,
    NEXT_LINE,
    NUMBER,
    NUMBERS,
    ORDINAL,
    POSTCODE,
    ROMANISED,
    STREET,
    UNIT,
)
from garim.detect.span import Span

# These patterns take long to compile, and most Korean text never needs them.
_compiled = cache(re.compile)

_ANCHOR = re.compile(
    rf"[0-9](?<![A-Za-z0-9$/-].)(?<![0-9][.,:].)(?:(?<={LETTER} .)|(?<={LETTER}[.,] .)"
    rf"|(?=[\d/-]{{0,9}}+[A-Za-z]?,? (?:\d{{1,6}} )?(?:{LETTER}|{ORDINAL})))"
)
_BOX = r"(?i:p\.? ?o\.? box|post office box)"
_LINE = r"[^\n\0]{0,40}"

_NUMBER_FIRST = (
    rf"{NUMBERS},? (?:(?:{NAME} ){{1,4}}(?:{STREET}|{CAPITALISED_STREET})"
    rf"|(?:{ANY_CASE_NAME} ){{1,3}}{STREET}|Broadway|{ROMANISED}|{_BOX} \d{{1,6}}"
    rf"|{BEFORE_NAME} {NAMES}(?:,? {NUMBERS})?"
    # With no word for "street", what follows has to show that this is an address.
    rf"|{NAMES}(?: (?:{AFTER_NAME} )?{NUMBERS}\.?)?"
    rf"(?={BREAK}(?i:apt\.?|apartment|suite|ste\.?|unit) ?#?\d|, {NAME}[^,\n\0]{{0,24}},? [A-Z]{{2}},? \d{{5}}(?!\d)"
    rf"|(?<=\d),? ?\r?\n{CAPITAL}(?:{_LINE}\n){{0,2}}{_LINE}(?<![\d-])\d{{5}}(?![\d-]))"
    rf"|(?:{ANY_CASE_NAME} ){{1,4}}{NUMBER}(?={BREAK}(?:apt\.?|suite) \d)){END}"
)
# The next two end where the house number starts.
_NAME_FIRST = (
    rf"(?<!{LETTER})(?:(?:{NUMBER} )?(?:{BEFORE_NAME} {NAMES},?|{ROMANISED},?|{_BOX}"
    rf"|(?:{NAME} ){{0,2}}(?:{CAPITAL}(?:{LETTER}|-){{2,24}}|{NAME} ){AFTER_NAME})) \Z"
)
_STREET_WORD_BEFORE = (
    rf"(?:{BEFORE_NAME} [^\d\n\0]{{2,48}}|{AFTER_NAME}|-(?:ro|daero|gil|dong),?|(?i:box)) \Z"
)
_MILITARY = (
    r"(?i)(?<![a-z])(?:(?:psc|cmr|unit) \d{1,5},? box \d{1,5}|us(?:s|ns|nv|cgc) [^\s\0]{1,24})"
    r",?\s{1,2}[afd]po,? a[aep] \d{5}(?:-\d{4})?"
)
_INTRODUCTION = (
    r"(?:(?i:address(?: of [^\n\0]{1,40}? is| is| to)?|addr|located at"
    r"|(?:live[sd]?|living|resid(?:es?|ing)) (?:at|in|on)"
    r"|(?P<weak>(?:meet (?:me|you|us)|office is|arrived) at"
    r"|(?:ship(?:ped)?|deliver(?:ed)?|sen[dt]|mail(?:ed)?|return|moved?)(?: it| them)? to))|주소[는가]?)"
    r"[\"':= ]{1,12}\n?"
)
_INTRODUCED = rf"(?P<number>{NUMBERS},? )?{NAMES}(?(number)(?: {NUMBERS})?|,? {NUMBERS})"
_INTRODUCED_IN_LOWER_CASE = (
    rf"{NUMBERS} (?:{ANY_CASE_NAME} ){{0,2}}{ANY_CASE_NAME}(?: {NUMBER})?(?=[,\n])"
)
_NAMES_BEFORE = rf"(?<!{LETTER})(?:{NUMBER} )?{NAMES} \Z"
_HOUSE = re.compile(rf"{NUMBERS}(?:\.(?=\s{{1,3}}(?:Apt|Suite)))?")
_YEAR = re.compile(r"(?i:(?<=\bin )|(?<=\bthe ))(?:19|20)\d\d (?!\d)")
_HOUSE_AND_UNIT = rf"{NUMBERS}\.?(?: {NAMES})?(?={BREAK}(?i:apt\.?|suite) \d)"
_UNIT_BEFORE = rf"(?<![^\W_]){UNIT}(?:,? {UNIT})?(?:,? | ?, ?\n)\Z"
_STREET_NAME = rf"(?:{NUMBERS} )?{NAMES}(?: {NUMBER})?"
_CORNER = rf"(?:[Tt]he )?corner of {_STREET_NAME} (?:and|&) {_STREET_NAME}"

_UNITS = rf"(?:\.(?=,| {UNIT}| [NSEW]{{1,2}}{END}))?(?: {NAMES}(?={BREAK}{UNIT}))?(?:{BREAK}{UNIT}){{0,3}}"
_PLACE = rf"(?:(?:(?!in |of |to |on |at |by |for |and ){LETTER}{{2,3}} )?{POSTCODE}|{NAMES}(?!\d|{LETTER})|\({NAME}\))"
# A further line joins the address only if it is all place names, or goes on to a postcode.
_LOCALITY = (
    rf"(?:,? {_PLACE}(?![:@]|\.\w)|{NEXT_LINE}(?:{_PLACE}(?:,? {_PLACE}){{0,5}}"
    rf"(?:(?<=\d)|(?= ?(?:[\r\n\0?,]|\.(?!\w)|\Z)| [a-z]{{2,4}} ))|(?<=, )\w{{1,3}}(?=\n))){{0,7}}"
)
_LOWER_CASE_LOCALITY = (
    r"(?:(?:,? |\n[ ,]{0,2}(?=[^\n:\0]{1,30}(?:[\n.\0]|\Z)))"
    rf"(?:{POSTCODE}|(?![A-Z]){ANY_CASE_NAME})){{0,6}}"
)
_REACH = 72


def find_latin(text: str) -> list[Span]:
    """Return the addresses in folded text that are not written in Korean."""
    spans = []
    done = 0
    for anchor in _ANCHOR.finditer(text):
        if anchor.start() >= done and (street := _street_line(text, anchor.start())):
            start, end = street
            if unit := _compiled(_UNIT_BEFORE).search(text, max(0, start - 24), start):
                start = unit.start()
            done = _with_locality(text, start, end)
            spans.append(Span(start, done, "address"))
    for form, signs in ((_CORNER, ["corner of "]), (_MILITARY, ["PO A", "PO, A", "po a"])):
        if any(sign in text for sign in signs):
            spans += [Span(*match.span(), "address") for match in _compiled(form).finditer(text)]
    return spans


def _street_line(text: str, digit: int) -> tuple[int, int] | None:
    """Return the street line that holds the number at `digit`."""
    house = _HOUSE.match(text, digit)
    if not house or _YEAR.match(text, digit):
        return None
    first = max(0, digit - _REACH)
    if _compiled(_STREET_WORD_BEFORE).search(text, first, digit) and (
        name := _compiled(_NAME_FIRST).search(text, first, digit)
    ):
        return name.start(), house.end()
    if street := _compiled(_NUMBER_FIRST).match(text, digit):
        return street.span()
    if (unit := _compiled(_HOUSE_AND_UNIT).match(text, digit)) and (
        name := _compiled(_NAMES_BEFORE).search(text, first, digit)
    ):
        return name.start(), unit.end()
    for introduction in _compiled(_INTRODUCTION).finditer(text, first, digit):
        for form in (_INTRODUCED, _INTRODUCED_IN_LOWER_CASE):
            street = _compiled(form).match(text, introduction.end())
            if street and street.end() > digit:
                # "Sent to 300 Customers" is no address, unless a second number or a place follows.
                goes_on = street[0][-1].isdigit() or text.startswith((",", "\n"), street.end())
                return (
                    street.span()
                    if not introduction["weak"] or (goes_on and street.start() == digit)
                    else None
                )
    return None


def _with_locality(text: str, start: int, end: int) -> int:
    locality = _LOWER_CASE_LOCALITY if text[start:end].islower() else _LOCALITY
    for more in (_UNITS, locality):
        if match := _compiled(more).match(text, end):
            end = match.end()
    return end
