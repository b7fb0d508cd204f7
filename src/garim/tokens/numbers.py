"""Sets of token numbers. They are given out in order, so ranges keep a set small."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from typing import NamedTuple


class Run(NamedTuple):
    """Consecutive tokens, so that a million new ones are recorded as one row."""

    kind: str
    first: int
    last: int


class Numbers:
    """A set of numbers, kept as sorted ranges that do not touch."""

    def __init__(self) -> None:
        self._firsts: list[int] = []
        self._lasts: list[int] = []

    def __contains__(self, number: int) -> bool:
        index = bisect_right(self._firsts, number)
        return index > 0 and number <= self._lasts[index - 1]

    def present(self, numbers: Iterable[int]) -> list[int]:
        """Return those of `numbers` that are in the set, sorted and once each."""
        ordered = sorted(set(numbers))
        index = bisect_right(self._firsts, ordered[0]) if ordered else 0
        if index and ordered[-1] <= self._lasts[index - 1]:
            return ordered
        return [number for number in ordered if number in self]

    def absent(self, numbers: Iterable[int]) -> list[int]:
        highest = self._lasts[-1] if self._lasts else 0
        return [number for number in numbers if number > highest or number not in self]

    def add(self, first: int, last: int) -> None:
        start = bisect_right(self._lasts, first - 2)
        end = bisect_right(self._firsts, last + 1)
        self._firsts[start:end] = [min([first, *self._firsts[start:end]])]
        self._lasts[start:end] = [max([last, *self._lasts[start:end]])]


def runs_of(kind: str, numbers: Sequence[int]) -> list[Run]:
    """Group sorted, distinct numbers."""
    if not numbers:
        return []
    if numbers[-1] - numbers[0] == len(numbers) - 1:
        return [Run(kind, numbers[0], numbers[-1])]
    gaps = [i for i in range(1, len(numbers)) if numbers[i] != numbers[i - 1] + 1]
    bounds = zip([0, *gaps], [*gaps, len(numbers)], strict=True)
    return [Run(kind, numbers[start], numbers[end - 1]) for start, end in bounds]
