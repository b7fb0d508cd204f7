"""One plain spelling of a text, with the way back to the original offsets.

Full-width and styled characters become ASCII, odd dashes, dots and spaces become plain ones,
invisible characters go, and decomposed (NFD) letters are composed.
"""

import re
from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple
from unicodedata import digit, normalize

from garim.detect.lazy import lazy
from garim.detect.span import Span


def _between(first: int, last: int) -> str:
    return "".join(map(chr, range(first, last + 1)))


# Circled and superscript digits stay: they number lists and footnotes, right beside real values.
_DIGITS = "".join(_between(zero, zero + 9) for zero in (0x660, 0x6F0, 0x966, 0xE50))
_LOOKALIKES = {
    "-": _between(0x2010, 0x2015) + "\u02d7\u2043\u2212\u2500\u2501\u2796\u3161\ufe58\ufe63\uff70",
    " ": _between(0x2000, 0x200A) + "\u00a0\u202f\u205f\u2800\u3000\u3164\uffa0",
    ".": "\u2024\u3002\ufe52\uff61",
    "·": "\u2027\u2219\u22c5\u30fb\u318d\uff65",
    "@": "\ufe6b",
}
_PLAIN = {
    **{odd: plain for plain, odds in _LOOKALIKES.items() for odd in odds},
    **{odd: str(digit(odd)) for odd in _DIGITS},
    **{odd: normalize("NFKC", odd) for odd in _between(0xFF01, 0xFF5E)},
}
_STYLED = "\U0001d400-\U0001d7ff"
_INVISIBLE = (
    "\u00ad\u034f\u061c\u180e\u20e3\ufeff"
    + _between(0x200B, 0x200F)
    + _between(0x202A, 0x202E)
    + _between(0x2060, 0x2069)
    + _between(0xFE00, 0xFE0F)
)
_TAGS = "\U000e0000-\U000e007f"
_ACCENTS = "\u0300-\u034e"
_LEADS, _VOWELS, _TAILS = "\u1100-\u1112", "\u1161-\u1175", "\u11a8-\u11c2"

_ODD_BASIC = "".join(_PLAIN) + _INVISIBLE + _between(0x300, 0x34E) + _between(0x1100, 0x1112)

ODD_OPENINGS = (
    *(char.encode() for char in _ODD_BASIC if _PLAIN.get(char) != "·"),
    # Statutes are full of these dots, and they matter only inside a number.
    *(f"0{gap}{dot}".encode() for dot in _LOOKALIKES["·"] for gap in ("", " ")),
    _STYLED.encode()[:2],
    _TAGS.encode()[:2],
)
"""UTF-8, with 0 for any digit. Folding a text that holds none of these reveals no value."""


_ODD = lazy(f"[{_ODD_BASIC}{_STYLED}{_TAGS}]")
_SHRINKS = lazy(
    f"[{_LEADS}{_ACCENTS}{_INVISIBLE}{_TAGS}](?:(?<=[{_LEADS}])([{_VOWELS}][{_TAILS}]?)|(?<=[A-Za-z][{_ACCENTS}])([{_ACCENTS}]?)"
    f"|(?<=[{_INVISIBLE}{_TAGS}])[{_INVISIBLE}{_TAGS}]*)"
)
_ODD_PAGES = {ord(char) >> 8 for char in _ODD_BASIC} - {0} | set(range(0xD8, 0xE0))
_IS_ODD_PAGE = bytes(page in _ODD_PAGES for page in range(256))
_LONG = 4096
_OPEN_SYLLABLE = lazy(f"[{_LEADS}][{_VOWELS}]?\\Z")


class Folded(NamedTuple):
    """`text` is the plain spelling. From `marks[n]` on, it runs in step with `origins[n]`."""

    text: str
    original: str
    marks: Sequence[int] = ()
    origins: Sequence[int] = ()

    def offset(self, index: int) -> int:
        """Return where the character at `index` of the folded text starts in the original."""
        n = bisect_right(self.marks, index) - 1
        return index if n < 0 else self.origins[n] + index - self.marks[n]

    def unfold(self, spans: list[Span]) -> list[Span]:
        """Return spans of the folded text as spans of the original."""
        if not self.marks:
            return spans
        unfolded = []
        for start, end, kind in spans:
            first = self.offset(start)
            value = self.original[first : self.offset(end)].rstrip(_INVISIBLE)
            unfolded.append(Span(first, first + len(value), kind))
        return unfolded


def fold(text: str) -> Folded:
    """Return the plain spelling of `text`. Text that is plain already costs one search."""
    odd = None if text.isascii() else _ODD.findall(text if len(text) < _LONG else _suspects(text))
    if not odd:
        return Folded(text, text)
    found = set(odd)
    swaps = {char: plain for char in found if (plain := _plain(char))}
    if len(swaps) > 16:
        plain = text.translate(str.maketrans(swaps))
    else:
        plain = text
        for char, replacement in swaps.items():
            plain = plain.replace(char, replacement)
    return Folded(plain, text) if len(swaps) == len(found) else _shrink(plain, text)


def may_hold_hangul(text: str) -> bool:
    """Rule out, for far less than one search costs, a text with no Korean syllable."""
    if len(text) < _LONG:
        return not text.isascii()
    data = text.encode("utf-8", "replace")
    return any(opening in data for opening in range(0xEA, 0xEE))


def whole_letters(text: str) -> str:
    """Return `text` without a last decomposed syllable that more text could still change."""
    last = _OPEN_SYLLABLE.search(text, max(0, len(text) - 2))
    return text[: last.start()] if last else text


def _suspects(text: str) -> str:
    """Return a shorter text with the same odd characters, sifted by their high byte."""
    units = text.encode("utf-16-le", "surrogatepass")
    pages = units[1::2].translate(_IS_ODD_PAGE)
    if pages.count(1) * 50 > len(text):
        return text
    runs = map(re.Match.span, re.finditer(b"\1\1*", pages))
    kept = b"".join({units[2 * start : 2 * end] for start, end in runs})
    latin = "".join(char for char in "\u00a0\u00ad" if char in text)
    return latin + kept.decode("utf-16-le", "surrogatepass")


def _plain(char: str) -> str | None:
    return normalize("NFKC", char) if "\U0001d400" <= char <= "\U0001d7ff" else _PLAIN.get(char)


def _shrink(text: str, original: str) -> Folded:
    pieces, marks, origins = [], [], []
    done = length = 0
    for match in _SHRINKS.finditer(text):
        start, end = match.span()
        if match.lastindex == 2:
            start -= 1  # The letter under the accent.
        piece = text[done:start] + (normalize("NFC", text[start:end])[0] if match.lastindex else "")
        pieces.append(piece)
        length += len(piece)
        marks.append(length)
        origins.append(end)
        done = end
    pieces.append(text[done:])
    return Folded("".join(pieces), original, marks, origins)
