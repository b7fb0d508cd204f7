"""Addresses in Latin, Greek or Cyrillic letters: a street line, then its units and locality.

The text round each likely house number becomes one symbol a word (see `latin_words`), and the
patterns below read those symbols.
"""

import re
from collections.abc import Iterator

from garim.detect.addresses.latin_words import COMPOUND_ENDINGS, TELLING, symbols_of
from garim.detect.joined import BARRIER
from garim.detect.lazy import lazy
from garim.detect.span import Span

_NAME = "[CASWXBFG]"
_NAMES = f"(?:d ){{0,2}}{_NAME}(?: (?:d ){{0,2}}{_NAME}){{0,4}}"
_ANY_CASE = r"[CASWXBFGld]\.?"
_NUMBERS = "[npz](?: [npz])?"
_BREAK = "[ ,\n]"
_UNIT = r"(?:[UV]\.? ?[npzuC]|u)"
_ADDRESS_UNIT = r"(?:U\.? ?[npzu])"
_STREET_NAME = f"(?:{_NUMBERS} )?{_NAMES}(?: [npz])?"
_NUMBERED = f"{_NUMBERS}[ ,]{_NAMES}"

_STREETS = (
    f"{_NUMBERS}[ ,](?:{_NAME} ){{1,4}}[SWX]",
    f"{_NUMBERS} (?:[ld] ){{1,3}}[SX]",
    rf"(?:{_NUMBERS}[ ,])?[BX]\.? {_NAMES}[ ,]{_NUMBERS}",
    rf"{_NUMBERS}[ ,][BX]\.? {_NAMES}",
    rf"(?:{_NUMBERS} )?(?:{_NAME} ){{0,2}}(?:G|{_NAME} F\.?)[ ,]{_NUMBERS}",
    f"(?:n,)?{_NUMBERS}[ ,]G(?: G)?",
    f"c{_STREET_NAME} & {_STREET_NAME}",
    # With no word for "street", what stands before or after has to show that it is an address.
    rf"(?:{_NUMBERED}(?: {_NUMBERS})?|{_NAMES} {_NUMBERS}(?: {_NAMES})?)\.?"
    rf"(?={_BREAK}{_ADDRESS_UNIT})",
    rf"{_NUMBERS}(?: {_ANY_CASE}){{1,4}} [npz]\.?(?={_BREAK}{_ADDRESS_UNIT})",
    f"{_NUMBERED}(?=,{_NAMES}[ ,]A[ ,][zq])",
    f"{_NUMBERED} [npz](?=\n(?:[CAGdnl]{_BREAK}){{1,8}}z)",
    f"(?<=I)(?:{_NUMBERED}(?: {_NUMBERS})?|{_NAMES}[ ,]{_NUMBERS})",
    f"(?<=i){_NUMBERED}(?: {_NUMBERS}|(?=[,\n]))",
    f"(?<=I){_NUMBERS}(?: l){{1,3}}(?: [npz])?(?=[,\n])",
    f"(?<=i){_NUMBERS}(?: l){{1,3}} [npz](?=[,\n])",
    f"(?:[npz] )?u(?=(?: {_NAMES})?{_BREAK}{_ADDRESS_UNIT}|[,\n]{_NAMES}[ ,]A[ ,][zq])",
)
_STREET = lazy(
    f"(?:{_UNIT}{_BREAK}){{0,2}}(?:{'|'.join(_STREETS)})"
    rf"(?:\.(?=,| [AUVu]))?(?: {_NAMES}(?={_BREAK}{_UNIT}))?(?:\.?{_BREAK}{_UNIT}){{0,3}}"
)
_PLACE = rf"(?:{_NAMES}|\({_NAME}\)|(?:l )?[pzq](?! [npz])|(?<=[CA] )n n(?! [npz]))"
# A further line joins the address only if it is all place names, or goes on to a postcode.
_LOCALITY = lazy(
    rf"(?:[ ,]{_PLACE}|\n(?:{_PLACE}(?:[ ,]{_PLACE}){{0,5}}(?:(?<=[pzqn])|(?![ :]|\?.)|(?= \?))"
    rf"|[nl](?=\n[pz]))){{0,7}}"
)
_LOWER_CASE_LOCALITY = lazy(r"(?:[ ,][ldpzq]|\n[ldpzq](?=(?:[ ,][ldpzq])*(?:[\n.]|$))){0,6}")
_MILITARY = lazy(
    r"(?<![a-z])(?:(?:psc|cmr|unit) \d{1,5},? box \d{1,5}|us(?:s|ns|nv|cgc) [^\s\0]{1,24})"
    r",?\s{1,2}[afd]po,? a[aep] \d{5}(?:-\d{4})?",
    re.IGNORECASE,
)
_BOX = lazy(r"(?:p\.? ?o\.?|post office) box \d{1,6}", re.IGNORECASE)

_LETTER = "[A-Za-zÀ-ӿ]"
_BESIDE_A_WORD = lazy(
    rf"[0-9](?<![A-Za-z0-9$/-].)(?<![0-9][.,:].)(?:(?<={_LETTER} .)|(?<={_LETTER}[.,] .)"
    rf"|(?=[\d/-]{{0,9}}+[A-Za-z]?,? (?:\d{{1,6}} )?(?:{_LETTER}|\d+[snrt][tdh])))"
)
_POSTCODE = lazy(r" [0-9]{5}(?<=[a-z,] .{5})(?![,.]?[0-9])")
_WORD = lazy("[a-zß-ӿ]+|주소")
_NEAR, _BEFORE, _AFTER = 40, 80, 160


def find_latin(text: str) -> list[Span]:
    """Return the addresses in folded text that are not written in Korean."""
    spans = []
    for first, last in _stretches(text):
        symbols, offsets = symbols_of(text, first, last)
        end = 0
        while street := _STREET.search(symbols, end):
            start, end = street.span()
            in_lower_case = text[offsets[start] : offsets[end]].islower()
            locality = (_LOWER_CASE_LOCALITY if in_lower_case else _LOCALITY).match(symbols, end)
            end = locality.end() if locality else end
            spans.append(Span(offsets[start], offsets[end], "address"))
        lowered = text[first:last].lower()
        for form, sign in ((_MILITARY, "po"), (_BOX, " box ")):
            if sign in lowered:
                spans += [
                    Span(*post.span(), "address") for post in form.finditer(text, first, last)
                ]
    return spans


def _stretches(text: str) -> Iterator[tuple[int, int]]:
    """Yield the parts of `text` that lie round a number with a sign of an address near it."""
    first = last = 0
    for number in _BESIDE_A_WORD.finditer(text):
        at = number.start()
        start = max(text.rfind(BARRIER, max(0, at - _BEFORE), at) + 1, at - _BEFORE)
        barrier = text.find(BARRIER, at, at + _AFTER)
        end = barrier if barrier >= 0 else min(len(text), at + _AFTER)
        if not _has_sign(text[max(start, at - _NEAR) : at], text[at : min(end, at + _NEAR)]):
            continue
        if start > last:
            if last:
                yield first, last
            first = start
        last = end
    if last:
        yield first, last


def _has_sign(before: str, after: str) -> bool:
    near = (before + after).lower()
    return (
        not TELLING.isdisjoint(_WORD.findall(near))
        or before.rstrip(", ").lower().endswith(COMPOUND_ENDINGS)
        or "-ro" in after
        or _POSTCODE.search(near) is not None
    )
