"""A compact set of strings that finds its members in text, and knows how they begin."""

import re
from array import array
from bisect import bisect_left
from codecs import utf_16_be_encode
from collections.abc import Sequence
from itertools import accumulate

from ahocorasick_rs import BytesAhoCorasick, Implementation

_BEYOND_16_BITS = re.compile("[\U00010000-\U0010ffff]")


def _encode(text: str) -> bytes:
    """Return two bytes a character: for Korean, a third less than UTF-8 to store and to scan.

    The rare characters that need more all look alike, so they cannot shift an offset.
    """
    encoded, _ = utf_16_be_encode(text, "surrogatepass")
    return (
        encoded if len(encoded) == 2 * len(text) else _encode(_BEYOND_16_BITS.sub("\ufffd", text))
    )


class Index:
    """Holds `keys`, which are sorted and not empty, without an object for each."""

    def __init__(self, keys: Sequence[str]) -> None:
        # The library's default for few keys is a DFA, which takes far longer to build.
        self._automaton = BytesAhoCorasick(
            map(_encode, keys), implementation=Implementation.ContiguousNFA
        )
        self._joined = "".join(keys)
        self._bounds = array("I", accumulate(map(len, keys), initial=0))
        self.initials = frozenset(key[0] for key in keys)
        self.longest = max(map(len, keys), default=0)

    def __getitem__(self, number: int) -> str:
        return self._joined[self._bounds[number] : self._bounds[number + 1]]

    def __len__(self) -> int:
        return len(self._bounds) - 1

    def find(self, text: str) -> list[tuple[int, int, int]]:
        """Return (key number, start, end) for every occurrence, in the order of their ends."""
        found = self._automaton.find_matches_as_indexes(_encode(text), overlapping=True)
        return [(number, start // 2, end // 2) for number, start, end in found if not start % 2]

    def begins_key(self, head: str, first: str, last: str) -> bool:
        """Say whether a key begins with `head` and then a character from `first` to `last`."""
        number = bisect_left(self, head + first)
        return number < len(self) and self[number][: len(head) + 1] <= head + last
