"""Values that a file gave away by position, to be found where they stand with no heading."""

from collections import defaultdict
from collections.abc import Iterable

from garim.detect.lexicon import Lexicon

_MOST = 200_000
"""Past this many, the oldest are forgotten, so that memory does not grow with the rows."""


class Remembered:
    """A name under 이름 is hidden in a memo, a chart's cache or another sheet as well."""

    def __init__(self) -> None:
        self._kinds: dict[str, str] = {}
        self._new: list[str] = []
        self._tiers: list[tuple[list[str], Lexicon]] = []

    def add(self, kind: str, values: Iterable[str]) -> None:
        # Many people share a date, and the other kinds are found by their shape anywhere.
        if kind in ("birthdate", "email"):
            return
        if kind != "person":  # One part of a number is an amount or a year anywhere else.
            values = (value for value in values if len(value) > 4 or not value.isdecimal())
        if kind == "phone":
            values = (value for value in values if value[0] not in "0+")
        elif kind == "address":  # A city's name alone is everyone's.
            values = (value for value in values if value.count(" ") > 1)
        new = [value for value in dict.fromkeys(values) if value not in self._kinds]
        self._kinds |= dict.fromkeys(new, kind)
        self._new += new

    def lexicons(self) -> list[Lexicon]:
        if self._new:
            self._index()
        return [lexicon for _, lexicon in self._tiers]

    def _index(self) -> None:
        """Keep a few lexicons, large to small, so that no value is indexed many times over."""
        values, self._new = self._new, []
        while self._tiers and len(self._tiers[-1][0]) < min(2 * len(values), _MOST // 4):
            values = self._tiers.pop()[0] + values
        by_kind = defaultdict(list)
        for value in values:
            by_kind[self._kinds[value]].append(value)
        self._tiers.append((values, Lexicon(by_kind)))
        while len(self._kinds) > _MOST and len(self._tiers) > 1:
            for value in self._tiers.pop(0)[0]:
                del self._kinds[value]
