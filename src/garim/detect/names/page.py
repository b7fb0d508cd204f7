"""Text as arrays: cut into runs of one script, with any substring hashed in constant time."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

type Integers = NDArray[np.int64]

LONGEST = 1 << 15
"""The most characters that one page holds."""

CAPITAL_BIT = 40
"""The bit of a character's number that marks a capital. Lower bits ignore case."""

BASE = 0x2545F4914F6CDD1D
BLANK_WORDS = "\n\ufffe\n\ufffe\n"
"""Stand round a text, so that its first and last words have neighbours. No clue sees past them."""

_MARGIN = "\n" * 6
_BEFORE, _AFTER = _MARGIN + BLANK_WORDS, BLANK_WORDS + _MARGIN

ORIGIN = len(_BEFORE) - 1
"""The offset of the text's first character in its page."""

_BLANK, _GAP, _HANGUL, _HANJA, _LATIN = range(-1, 4)


def _alphabet() -> tuple[Integers, NDArray[np.int8]]:
    numbers = np.arange(1 << 16, dtype=np.int64)
    scripts = np.full(1 << 16, _GAP, np.int8)
    scripts[0xAC00:0xD7A4] = _HANGUL
    scripts[0x4E00:0xA000] = scripts[0xF900:0xFB00] = _HANJA
    scripts[0xFFFE] = _BLANK
    for code in (*range(0x41, 0x7B), *range(0xC0, 0x250), *range(0x1E00, 0x1F00)):
        char = chr(code)
        if char.isalpha():
            scripts[code] = _LATIN
            numbers[code] = ord(char.lower()[0]) | char.isupper() << CAPITAL_BIT
    for plain, variants in (("0", "123456789"), ("'", "‘’"), ('"', "“”"), ("\n", "\r")):
        numbers[list(map(ord, variants))] = ord(plain)
    return numbers, scripts


NUMBERS, _SCRIPTS = _alphabet()
_NO_WORD = np.array(_GAP, np.int8)


def _powers(base: int) -> Integers:
    factors = np.full(LONGEST + len(_BEFORE + _AFTER), base, np.uint64)
    return factors.cumprod().view(np.int64)


_POWERS = _powers(BASE)
INVERSE_POWERS = _powers(pow(BASE, -1, 1 << 64))


class Page(NamedTuple):
    """Offsets into a page are `ORIGIN` more than offsets into its text."""

    bounds: Integers
    """Where each run starts. A run is a word of one script, or the gap between two words."""
    words: Integers
    """The numbers of the runs that are words."""
    sums: Integers
    """`sums[n]` is the polynomial sum of the characters before offset `n`."""


def read_page(text: str) -> Page:
    """Lay out `text`, which is at most `LONGEST` characters long."""
    encoded = f"{_BEFORE}{text}{_AFTER}".encode("utf-32-le", "surrogatepass")
    codes = np.frombuffer(encoded, np.uint32).astype(np.intp)
    scripts = _SCRIPTS.take(codes, mode="clip")
    following = scripts[1:]
    bounds = (following != scripts[:-1]).nonzero()[0]
    terms = NUMBERS.take(codes, mode="clip")
    terms *= _POWERS[: len(codes)]
    words = (following[bounds] > _NO_WORD).nonzero()[0]
    return Page(bounds, words, np.add.accumulate(terms))
