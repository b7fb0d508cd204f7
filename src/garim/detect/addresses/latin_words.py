"""The words that addresses in Latin, Greek or Cyrillic letters are made of, one symbol each.

    n  a house number       p  one that may be a postcode    z  five digits     q  a postcode
    C  a capitalised word   A  two capitals, as for a state  l  a lower-case word
    d  de, van, sur         &  and                           ?  a word or sign that ends an address
    S  Street, Avenue       W  Way, Court: a street only when capitalised       X  S and B at once
    B  Rue, Via: before the name       F  Straße, utca: after it       G  Hauptstraße, Teheran-ro
    U  Apt, Suite           V  Room, Floor: seen outside addresses too          u  #12, 3F, PO Box 7
    I  "address:", "lives at"          i  "sent to"                    c  "the corner of"

Spaces, commas, full stops, brackets and line breaks stand for themselves.
"""

import re

from garim.detect.lazy import lazy

_AFTER_NAME = """strasse straße str weg platz gasse allee straat laan plein gracht vej gade veien
    vegen gata gatan vägen katu kuja braut utca út útja tér põik tänav cesta ulice caddesi sokak"""
_WORDS = {
    "?": """i a an the or but if in on at to of for from with by is are was were be it this
        that my your his her our their we you he she they as so not please thanks thank when
        where which who before after last next near am pm today tomorrow dear regards sincerely
        phone tel email fax mobile call mr mrs ms minute minutes hour hours day days week weeks
        month months year years mile miles km lanes people cars hard flash test i'm i'll i'd
        it's we'll monday tuesday wednesday thursday friday saturday sunday""",
    "&": "and",
    "d": (
        "de des da das do dos di du del der den della la las le les los van von ten na nad sur upon"
    ),
    "S": "street road lane drive highway parkway terrace st ave rd blvd",
    "W": """way place court square circle close crescent trail alley loop row walk gardens
        grove mews parade quay pike turnpike crossing heights ridge esplanade expressway
        freeway circuit wharf ln dr hwy pkwy ct pl sq cir ter""",
    "X": "avenue boulevard plaza",
    "B": """rue rua via viale vicolo piazza piazzale corso strada calle carrera avenida avda av
        paseo praça travessa chemin allée impasse quai ul ulica trg jalan улица ул""",
    "F": f"{_AFTER_NAME} u gate",
    "G": "broadway",
    "U": "apt apartment suite ste unit",
    "V": "flat floor fl room rm bldg building",
}
_SYMBOLS = {word: symbol for symbol, words in _WORDS.items() for word in words.split()}
_EVERYDAY = frozenset([*_WORDS["W"].split(), "via", "corso", "plaza", "gate"])
COMPOUND_ENDINGS = (
    *(word for word in _AFTER_NAME.split() if len(word) > 2),
    "-ro",
    "-daero",
    "-gil",
    "-dong",
)

_LIVING = "live lives lived living reside resides residing located"
_SENDING = "ship shipped deliver delivered send sent mail mailed return move moved"
TELLING = frozenset(
    [word for word, symbol in _SYMBOLS.items() if symbol in "SWXBFGU"]
    + f"{_LIVING} {_SENDING} address addr 주소 meet office arrived corner box".split()
)
"""An address with no postcode has one of these, or a compound ending, near its house number."""

_LETTER = r"[^\W\d_\u1100-\U0010ffff]"
_WHOLE = r"(?![A-Za-z0-9%]|[-:/.,]\d)"
_TOKENS = {
    " ": r" {1,2}+(?![ \r\n])",
    "I": r"(?:(?i:address(?: of [^\n\0]{1,40}? is| is| to)?|addr"
    rf"|(?:{_LIVING.replace(' ', '|')}) (?:at|in|on))|주소는?)[\"':= ]{{1,12}}\n?",
    "i": r"(?i:(?:meet (?:me|you|us)|office is|arrived) at"
    rf"|(?:{_SENDING.replace(' ', '|')})(?: it| them)? to) ",
    "c": r"(?:[Tt]he )?corner of ",
    "?": r"(?i:in|the) (?:19|20)\d\d(?! ?\d)",
    "q": (
        rf"(?:\d{{5}}-\d{{3,4}}|[A-Z]{{1,2}}\d[A-Z\d]? \d[A-Z]{{2}}"
        rf"|[A-Z]\d[A-Z] ?\d[A-Z]\d){_WHOLE}"
    ),
    "u": r"(?:(?i:p\.? ?o\.? box|post office box) \d{1,6}|# ?[A-Z]?\d{1,5}[A-Z]?"
    rf"|\d{{1,4}}(?:F|-dong|-ho)|\d{{1,3}}(?:st|nd|rd|th) (?i:floor|fl)){_WHOLE}",
    "G": r"\d{1,4}(?:beon|ga)?-(?:gil|ro)",
    "C": (
        rf"\d{{1,3}}(?:st|nd|rd|th){_WHOLE}|(?:[SMF]t"
        r"|[A-ZΑ-Ω])\.(?= [^\W\da-z])(?<!\d [A-Z]\.)(?! (?:Apt|Suite))"
    ),
    "z": rf"\d{{5}}{_WHOLE}",
    "p": rf"\d{{4,6}}{_WHOLE}",
    "n": rf"(?:\d{{1,5}}(?:[-/]\d{{1,4}})?(?:-?[A-Za-z])?|[A-Z]-?\d{{1,4}}){_WHOLE}",
    "w": rf"{_LETTER}++(?:['’-]{_LETTER}++)*+(?![\d@]|:|\.{_LETTER})",
    "\n": r",? ?\r?\n[ >?*,]{0,12}",
    ",": ", {1,2}",
    "s": "[.()&]",
    "x": r"[A-Za-z0-9]++(?:[-:/.,@][A-Za-z0-9]++)*+|(?s:.)",
}
_TOKEN = lazy("|".join(f"({pattern})" for pattern in _TOKENS.values()))
# A word or a sign has no fixed symbol: its text decides.
_GROUP_SYMBOLS = ["", *({"x": "?", "w": "", "s": ""}.get(symbol, symbol) for symbol in _TOKENS)]


def symbols_of(text: str, start: int, end: int) -> tuple[str, list[int]]:
    """Return a symbol for each token of `text[start:end]`, and the offsets between tokens."""
    tokens = list(_TOKEN.finditer(text, start, end))
    symbols = [_GROUP_SYMBOLS[token.lastindex or 0] or _word(token[0]) for token in tokens]
    return "".join(symbols), [*map(re.Match.start, tokens), end]


def _word(word: str) -> str:
    if word in ".()&":
        return word
    lower = word.lower()
    if len(word) == 2 and word.isupper() and lower not in ("am", "pm", "st", "rd"):
        return "A"
    if symbol := _SYMBOLS.get(lower):
        if lower == word:
            return "l" if lower in _EVERYDAY else symbol
        return "C" if symbol == "d" or (len(word) == 1 and word != "I") else symbol
    if lower == word:
        return "l"
    return "G" if lower.endswith(COMPOUND_ENDINGS) else "C"
