"""Addresses in Latin, Greek or Cyrillic letters: a street line, then its units and locality."""

import re

from garim.detect.span import Span


def _any(words: str) -> str:
    return f"(?i:{'|'.join(word.replace('_', ' ') for word in words.split())})"


_LETTER = r"[^\W\d_\u1100-\uffff]"
_END = rf"(?!{_LETTER})"
_CAPITAL = rf"(?![a-zß-ÿ]){_LETTER}"
_REST = rf"(?:{_LETTER}|['’-]{_LETTER}){{0,28}}+"
_STOP = _any(
    """i i'm i'll i'd a an the and or but if in on at to of for from with by is are was were be it
    this that my your his her our their we you he she they as so not no_one please thanks thank
    when where which who before after last next near am pm today tomorrow dear regards sincerely
    phone tel email e-mail fax mobile call mr mrs ms minutes? hours? days? weeks? months? years?
    miles? km lanes people cars (?:mon|tues|wednes|thurs|fri|satur|sun)day"""
)
_PARTICLE = (
    "(?:d[aeiou]s?|de[lnr]|della|l[aeo]s?|van|von|ten|na[dn]?|sur|upon|am|an der|e[ln]|al|y|[uv])"
)
_ORDINAL = r"\d{1,3}(?:st|nd|rd|th)"
_NAME = (
    rf"(?:(?:St|Mt|Ft|Dr|Jr|{_CAPITAL})\.|{_ORDINAL}|(?!{_STOP}{_END})(?:[dl]')?{_CAPITAL}{_REST})"
)
_NAMES = rf"(?:{_PARTICLE} ){{0,2}}{_NAME}(?: (?:{_PARTICLE} ){{0,2}}{_NAME}){{0,4}}"
_LOWER = rf"(?:{_ORDINAL}|(?!{_STOP}{_END}){_LETTER}{_REST})"
_NUMBER = r"\d{1,6}+(?:[-/]\d{1,4})?+[A-Za-z]?+(?![\w%]|[-:/.,]\d)".replace(r"\w", "A-Za-z0-9")
_NUMBERS = rf"{_NUMBER}(?: {_NUMBER})?"
_STREET = _any("street avenue road boulevard lane drive highway parkway terrace crescent")
_STREET_SHORT = _any("st ave rd blvd ln dr hwy pkwy ct pl sq cir ter")
_STREET_WEAK = _any(
    """way place court square circle close trail plaza alley loop row walk gardens grove mews parade
    quay pike turnpike crossing heights ridge broadway esplanade expressway freeway circuit wharf"""
)
_BEFORE_NAME = _any(
    r"""rue rua via viale vicolo piazza piazzale corso strada calle carrera avenida avda\.? av\. paseo
    plaza praça travessa avenue boulevard chemin allée impasse quai ul\. ulica al\. trg jalan улица ул\."""
)
_AFTER_NAME = _any(
    r"""stra(?:ss|ß)e str\. weg platz gasse allee straat laan plein gracht vej gade veien vegen gata gatan
    vägen katu tie kuja braut utca u\. út útja tér põik tänav cesta ulice caddesi sokak"""
)
_UNIT_WORD = _any(
    r"apt\.? apartment suite ste\.? unit flat floor fl\. room rm\.? bldg\.? building box"
)
_UNIT = rf"(?:(?:{_UNIT_WORD} ?#?|# ?)(?:[A-Z]?\d{{1,5}}(?:-?[A-Z])?|[A-Z])(?![A-Za-z0-9])|{_ORDINAL} (?i:floor|fl\b)|\d{{1,2}}F\b)"
_BREAK = r"(?:,? ?\r?\n[ >?*,]{0,12}|, {1,2}| {1,2})"
_POSTCODE = r"(?:\d{5}-\d{3,4}|\d{3} \d\d|\d{4,6}|[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}|[A-Z]\d[A-Z] ?\d[A-Z]\d)(?![A-Za-z0-9]|[-:/.,]\d| \d{3})"
_ROMANISED = r"[A-Z][a-z]{1,16}(?:\d{1,2})?-(?:(?:dae)?ro|gil|dong)(?: \d{1,4}(?:beon)?-gil)?"

_NUMBER_FIRST = re.compile(
    rf"{_NUMBERS},? (?:(?:{_NAME} ){{1,4}}(?:{_STREET}|{_STREET_SHORT}|(?=[A-Z]){_STREET_WEAK})"
    rf"|(?:{_LOWER} ){{1,3}}(?:{_STREET}|(?i:st|ave|rd|blvd))|Broadway|{_ROMANISED}"
    rf"|(?!via |corso ){_BEFORE_NAME} {_NAMES}(?:,? {_NUMBER})?|(?i:rue) (?:{_LOWER} ?){{1,4}}"
    rf"|{_NAMES}(?: (?:{_AFTER_NAME} )?{_NUMBERS}\.?)?(?={_BREAK}{_UNIT_WORD} ?#?\d|, {_NAMES},? [A-Z]{{2}},? \d{{5}}\b)"
    rf"|(?:{_LOWER} ){{1,4}}{_NUMBER}(?= (?:apt\.?|suite) \d)"
    rf"|{_NAMES} {_NUMBER}(?=,? ?\r?\n{_NAME}.{{0,40}}\s{{0,2}}.{{0,40}}\s{{0,2}}.{{0,20}}\d{{5}})"
    rf"|(?i:p\.? ?o\.? box) \d{{1,6}}){_END}".replace(".{0,", r"[^\n\0]{0,")
)
_NAME_FIRST = re.compile(
    rf"(?<!{_LETTER})(?:(?:{_NUMBER} )?(?:(?!via |corso |plaza ){_BEFORE_NAME} {_NAMES},?"
    rf"|(?:{_NAME} ){{0,2}}(?:{_CAPITAL}(?:{_LETTER}|-){{2,24}}(?<!Ka)(?<!Chris)(?<!Ber)(?<!Swee)|{_NAME} ){_AFTER_NAME}|{_ROMANISED},?)"
    rf"|(?i:p\.? ?o\.? box|post office box)) \Z"
)
_MILITARY = re.compile(
    r"\b(?:(?:psc|cmr|unit) \d{1,5},? box \d{1,5}|us(?:s|ns|nv|cgc) [^\s\0]{1,24}),?\s{1,2}[afd]po,? a[aep] \Z",
    re.I,
)
_INTRODUCED = re.compile(
    r"(?:(?i:address(?: of [^\n\0]{1,40}? is| is| to)?|addr|located at|(?:live[sd]?|living|resid(?:es?|ing)) (?:at|in|on)"
    r"|(?:ship(?:ped)?|deliver(?:ed)?|sen[dt]|mail(?:ed)?|return|moved?)(?: it| them)? to|(?:meet (?:me|you|us)|office is|arrived) at)|주소[는가]?)"
    rf"[\"':= ]{{1,12}}\n?(?P<name>(?:{_NAMES},? )?)\Z"
)
_AFTER_INTRODUCTION = re.compile(rf"{_NUMBERS},? {_NAMES}(?: {_NUMBERS})?")
_NAMES_BEFORE = re.compile(
    rf"(?<!{_LETTER})(?:{_UNIT},? )?(?:{_NUMBER} )?{_NAMES} (?:{_LOWER} )?\Z"
)
_HOUSE = re.compile(rf"{_NUMBERS}(?:\.(?={_BREAK}{_UNIT}))?")
_HOUSE_AND_UNIT = re.compile(rf"{_NUMBERS}\.?(?: {_NAMES})?(?={_BREAK}(?i:apt\.?|suite) \d)")
_UNIT_BEFORE = re.compile(rf"(?<!{_LETTER}){_UNIT}(?:,? | ?, ?\n)\Z")
_CORNER = re.compile(
    rf"(?i:(?:the )?corner of) (?:{_NAMES}(?: {_NUMBER})?|{_NUMBERS} {_NAMES}) (?:and|&) {_NAMES}(?: {_NUMBER})?"
)
_MORE_STREET = re.compile(
    rf"(?:\.(?=,| {_UNIT}| [NSEW]{{1,2}}\b))?(?: {_NAMES}(?={_BREAK}{_UNIT}))?(?:{_BREAK}{_UNIT}){{0,3}}"
)
_PLACE = rf"(?:{_NAMES}|\({_NAME}\)|{_POSTCODE}|(?<=\n, )\w{{1,3}}(?=\n))"
# A line joins the address only if all of it is place names, or it goes on to a postcode.
_LOCALITY = re.compile(
    rf"(?:(?:,? ){_PLACE}(?![:@]|\.\w)|,? ?\r?\n[ >?*,]{{0,12}}{_PLACE}(?:,? {_PLACE}){{0,5}}(?:(?<=\d)|(?= ?(?:[\r\n\0.?,]| in | last |\Z))(?!\.\w))){{0,7}}".replace(
        "(?=\\n))", "(?=\\n))"
    )
)
_LOWER_LOCALITY = re.compile(
    rf"(?:(?:,? |\n[ ,]{{0,2}}(?=[^\n:\0]{{1,30}}(?:[\n.\0]|\Z)))(?:{_POSTCODE}|(?![A-Z]){_LOWER})){{0,6}}"
)
_ANCHOR = re.compile(
    rf"\d(?<![A-Za-z\d$.,:/-]\d)(?:(?<=[a-zÀ-ӿA-Z.,] \d)|[\d/-]{{0,9}}+[A-Za-z]?,? (?:\d{{1,6}} )?(?:{_LETTER}|{_ORDINAL}))"
)
_REACH = 64


def find_latin(text: str) -> list[Span]:
    """Return the addresses in folded text that are not written in Korean."""
    spans = []
    done = 0
    for anchor in _ANCHOR.finditer(text):
        if anchor.start() >= done and (street := _street_line(text, anchor.start())):
            start, end = street
            if unit := _UNIT_BEFORE.search(text, max(0, start - 20), start):
                start = unit.start()
            done = _with_locality(text, start, end)
            spans.append(Span(start, done, "address"))
    if "orner of " in text:
        spans += [Span(*corner.span(), "address") for corner in _CORNER.finditer(text)]
    return spans


def _street_line(text: str, digit: int) -> tuple[int, int] | None:
    """Return the street line that holds the number at `digit`."""
    if street := _NUMBER_FIRST.match(text, digit):
        return street.span()
    house = _HOUSE.match(text, digit)
    if not house:
        return None
    first = max(0, digit - _REACH)
    if name := _NAME_FIRST.search(text, first, digit) or _MILITARY.search(text, first, digit):
        return name.start(), house.end()
    if (unit := _HOUSE_AND_UNIT.match(text, digit)) and (
        name := _NAMES_BEFORE.search(text, first, digit)
    ):
        return name.start(), unit.end()
    if introduction := _INTRODUCED.search(text, first, digit):
        if street := _AFTER_INTRODUCTION.match(text, digit):
            return introduction.start("name"), street.end()
        if introduction["name"]:
            return introduction.start("name"), house.end()
    return None


def _with_locality(text: str, start: int, end: int) -> int:
    typed_in_lower_case = text[start:end].islower()
    for more in (_MORE_STREET, _LOWER_LOCALITY if typed_in_lower_case else _LOCALITY):
        if match := more.match(text, end):
            end = match.end()
    return end
