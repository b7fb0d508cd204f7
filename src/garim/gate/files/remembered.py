"""Values that a file gave away by position, to be found where they stand with no heading."""

from collections import defaultdict
from collections.abc import Iterable

from garim.detect.lexicon import Lexicon
from garim.gate.known import Lexicons, Values

_MOST = 200_000
"""Past this many, the oldest are forgotten, so that memory does not grow with the rows."""


class Remembered:
    """A name under 이름 is hidden in a memo, a chart's cache or another sheet as well."""

    def __init__(self) -> None:
        self._held: set[str] = set()
        self._new: Values = defaultdict(list)
        self._lexicons = Lexicons(_MOST)

    def add(self, kind: str, values: Iterable[str]) -> None:
        # Many people share a date, and the other kinds are found by their shape anywhere.
        if kind in ("birthdate", "email"):
            return
        if kind == "phone":
            values = (value for value in values if value[0] not in "0+")
        elif kind == "address":  # A city's name alone is everyone's.
            values = (value for value in values if value.count(" ") > 1)
        if new := [value for value in dict.fromkeys(values) if value not in self._held]:
            self._held.update(new)
            self._new[kind] += new

    def lexicons(self) -> list[Lexicon]:
        if self._new:
            for forgotten in self._lexicons.add(dict(self._new)):
                self._held.difference_update(*forgotten.values())
            self._new.clear()
        return self._lexicons.detectors
