"""Compact sets of strings: one finds its members in text, the other knows how they begin."""

import re
from array import array
from bisect import bisect_left
from codecs import utf_16_be_encode
from collections.abc import Sequence
from itertools import accumulate
from typing import Protocol

from ahocorasick_rs import BytesAhoCorasick, Implementation

type Match = tuple[int, int, int]
"""The number that goes with a key, and the key's start and end in a text."""

_FEW_KEYS = 24
_BEYOND_16_BITS = re.compile("[\U00010000-\U0010ffff]")


def encode(text: str) -> bytes:
    """Return two bytes a character: for Korean, a third less than UTF-8 to store and to scan.

    The rare characters that need more all look alike, so they cannot shift an offset.
    """
    encoded, _ = utf_16_be_encode(text, "surrogatepass")
    return encoded if len(encoded) == 2 * len(text) else encode(_BEYOND_16_BITS.sub("\ufffd", text))


def comparable(text: str) -> str:
    """Return `text` as keys are spelled, character for character: lower case, on one line."""
    return text.replace("\n", " ").replace("İ", "i").lower().replace("ς", "σ")


class Finder(Protocol):
    """Finds keys in any case. A match carries the number that was given with its key."""

    def find(self, text: str, *, finished: bool) -> list[Match]:
        """Return the occurrences, overlapping ones too, and at any one start the shortest first.

        If the text is `finished`, those that no rule could accept may be left out.
        """


def finder_of(keys: Sequence[str], numbers: Sequence[int]) -> Finder:
    """Return the finder that is quickest to build and run for this many keys."""
    return (_Searches if len(keys) <= _FEW_KEYS else _Automaton)(keys, numbers)


class _Searches:
    def __init__(self, keys: Sequence[str], numbers: Sequence[int]) -> None:
        self._keys = sorted(zip(map(len, keys), numbers, keys, strict=True))

    def find(self, text: str, *, finished: bool) -> list[Match]:
        text, found = comparable(text), []
        for size, number, key in self._keys:
            start = -1
            while (start := text.find(key, start + 1)) >= 0:
                found.append((number, start, start + size))
        return found


class _Automaton:
    def __init__(self, keys: Sequence[str], numbers: Sequence[int]) -> None:
        # The library's default for few keys is a DFA, which takes far longer to build.
        self._automaton = BytesAhoCorasick(
            map(encode, keys), implementation=Implementation.ContiguousNFA
        )
        self._numbers = numbers
        letters = "".join(keys)
        self._exact = " " not in letters and letters == letters.upper()

    def find(self, text: str, *, finished: bool) -> list[Match]:
        text = text if self._exact else comparable(text)
        found = self._automaton.find_matches_as_indexes(encode(text), overlapping=True)
        numbers = self._numbers
        return [(numbers[key], start // 2, end // 2) for key, start, end in found if not start % 2]


class Prefixes:
    """Holds `keys`, which are sorted, without an object for each."""

    def __init__(self, keys: Sequence[str]) -> None:
        self._joined = "".join(keys)
        self._bounds = array("I", accumulate(map(len, keys), initial=0))
        self._initials = frozenset(key[:1] for key in keys)
        self.longest = max(map(len, keys), default=0)

    def open_tail(self, text: str) -> int:
        """Return where the longest tail of `text` that could grow into a key starts."""
        endings = _completions(text[-1]) if text else []
        for start in range(max(len(text) - self.longest, 0), len(text)):
            if text[start] in self._initials or start == len(text) - 1:
                head = text[start:-1]
                if any(self._begins_key(head + first, head + last) for first, last in endings):
                    return start
        return len(text)

    def _begins_key(self, lowest: str, highest: str) -> bool:
        """Say whether some key begins with a string from `lowest` to `highest`."""
        joined, bounds, size = self._joined, self._bounds, len(lowest)

        def beginning(number: int) -> str:
            start = bounds[number]
            return joined[start : min(start + size, bounds[number + 1])]

        numbers = range(len(bounds) - 1)
        number = bisect_left(numbers, lowest, key=beginning)
        return number in numbers and beginning(number) <= highest


def _completions(char: str) -> list[tuple[str, str]]:
    """Return the ranges of characters that `char` is, or that NFD text may still make of it."""
    code = ord(char)
    if 0x1100 <= code <= 0x1112:  # a syllable's first consonant
        first = 0xAC00 + (code - 0x1100) * 588
        return [(char, char), (chr(first), chr(first + 587))]
    if "가" <= char <= "힣" and (code - 0xAC00) % 28 == 0:  # a syllable with no last consonant
        return [(char, chr(code + 27))]
    return [(char, char), ("\u00e0", "\u1eff")] if char.islower() else [(char, char)]
