"""A compact set of strings that finds its members in text, and knows how they begin."""

from array import array
from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate

from ahocorasick_rs import BytesAhoCorasick

# Two bytes a character: a third less to store and scan than Korean in UTF-8, and offsets halve.
_CODEC = "utf-16-be"


def _encode(text: str) -> bytes:
    """Return exactly two bytes a character. Rare characters beyond 16 bits all look alike."""
    encoded = text.encode(_CODEC, "surrogatepass")
    if len(encoded) == 2 * len(text):
        return encoded
    for char in set(text):
        if char > "\uffff":
            text = text.replace(char, "\ufffd")
    return text.encode(_CODEC, "surrogatepass")


class Index:
    """Holds `keys`, which are sorted and not empty, without an object for each."""

    def __init__(self, keys: Sequence[str]) -> None:
        self._automaton = BytesAhoCorasick(map(_encode, keys))
        self._joined = "".join(keys)
        self._bounds = array("I", accumulate(map(len, keys), initial=0))
        self.longest = max(map(len, keys), default=0)

    def __getitem__(self, number: int) -> str:
        return self._joined[self._bounds[number] : self._bounds[number + 1]]

    def __len__(self) -> int:
        return len(self._bounds) - 1

    def find(self, text: str) -> list[tuple[int, int, int]]:
        """Return (key number, start, end) for every occurrence, overlapping ones included."""
        found = self._automaton.find_matches_as_indexes(_encode(text), overlapping=True)
        return [(number, start >> 1, end >> 1) for number, start, end in found if not start & 1]

    def begins_key(self, head: str, first: str, last: str) -> bool:
        """Say whether a key begins with `head` and then a character from `first` to `last`."""
        number = bisect_left(self, head + first)
        return number < len(self) and self[number][: len(head) + 1] <= head + last
