"""The words and numbers that addresses in Latin, Greek or Cyrillic letters are made of."""


def _any(words: str) -> str:
    return f"(?i:{'|'.join(word.replace('_', ' ') for word in words.split())})"


LETTER = r"[^\W\d_\u1100-\U0010ffff]"
END = rf"(?!{LETTER})"
CAPITAL = rf"(?![a-zß-ÿ]){LETTER}"
_REST = rf"(?:['’-]?{LETTER}){{0,28}}+"
_STOP = _any(
    """i a an the and or but if in on at to of for from with by is are was were be it this that my
    your his her our their we you he she they as so not please thanks thank when where which who
    before after last next near am pm today tomorrow dear regards sincerely phone tel email fax
    mobile call mrs? ms minutes? hours? days? weeks? months? years? miles? km lanes people cars
    hard flash test apt suite (?:mon|tues|wednes|thurs|fri|satur|sun)day"""
)
_PARTICLE = "(?:d[aeiou]s?|de[lnr]|della|l[aeo]s?|van|von|ten|nad?|sur|upon|e[ln]|al|[uvy])"
ORDINAL = r"\d{1,3}(?:st|nd|rd|th)"
NAME = rf"(?:(?:[SMF]t|[DJ]r|{CAPITAL})\.|{ORDINAL}|(?:[dl]')?(?={CAPITAL})(?!{_STOP}{END}){_REST})"
NAMES = rf"(?:{_PARTICLE} ){{0,2}}{NAME}(?: (?:{_PARTICLE} ){{0,2}}{NAME}){{0,4}}"
ANY_CASE_NAME = rf"(?:{ORDINAL}|(?={LETTER})(?!{_STOP}{END}){_REST})"
NUMBER = r"\d{1,6}+(?:[-/]\d{1,4})?+[A-Za-z]?+(?![A-Za-z0-9%]|[-:/.,]\d)"
NUMBERS = rf"{NUMBER}(?: {NUMBER})?"

STREET = _any("street avenue road boulevard lane drive highway parkway terrace st ave rd blvd")
CAPITALISED_STREET = "(?=[A-Z])" + _any(
    """way place court square circle close crescent trail plaza alley loop row walk gardens grove
    mews parade quay pike turnpike crossing heights ridge esplanade expressway freeway circuit wharf
    ln dr hwy pkwy ct pl sq cir ter"""
)
BEFORE_NAME = r"(?!via |corso |plaza )" + _any(
    r"""rue rua via viale vicolo piazza piazzale corso strada calle carrera avenida avda\.? av\. paseo
    plaza praça travessa avenue boulevard chemin allée impasse quai ul\. ulica al\. trg jalan улица ул\."""
)
AFTER_NAME = _any(
    r"""stra(?:ss|ß)e str\. weg platz gasse allee straat laan plein gracht vej gade veien vegen gata
    gatan gate vägen katu kuja braut utca u\. út útja tér põik tänav cesta ulice caddesi sokak"""
)
ROMANISED = r"[A-Z][a-z]{1,16}(?: ?\d{1,2})?-(?:(?:dae)?ro|gil|dong)(?: \d{1,4}(?:beon|ga)?-gil)?"
_UNIT_WORD = _any(r"apt\.? apartment suite ste\.? unit flat floor fl\. room rm\.? bldg\.? building")
UNIT = (
    rf"(?:(?:{_UNIT_WORD} ?#?|# ?)(?:[A-Z]?\d{{1,5}}(?:-?[A-Z]|-\d{{1,4}})?|(?<= )[A-Z])(?![A-Za-z0-9])"
    rf"|{ORDINAL} (?i:floor|fl){END}|\d{{1,4}}(?:F|-dong|-ho){END})"
)
POSTCODE = (
    r"(?:\d{5}-\d{3,4}|\d{3} \d\d|\d{4,6}|[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}|[A-Z]\d[A-Z] ?\d[A-Z]\d)"
    r"(?![A-Za-z0-9]|[-:/.,]\d| \d{3})"
)
NEXT_LINE = r",? ?\r?\n[ >?*,]{0,12}"
BREAK = rf"(?:{NEXT_LINE}|,? {{1,2}})"
