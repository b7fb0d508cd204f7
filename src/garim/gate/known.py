"""The values that a conversation's vault holds, as detectors."""

import math
import threading

from garim.detect.lexicon import Lexicon
from garim.store.scope import Scope

type Values = dict[str, list[str]]
"""By kind."""

_SMALL = 8


class Lexicons:
    """A few lexicons, large to small, so that a new value is cheap to add.

    Past `most` values, the oldest are forgotten, a lexicon at a time.
    """

    def __init__(self, most: float = math.inf) -> None:
        self.detectors: list[Lexicon] = []
        self._values: list[Values] = []
        self._most = most

    def add(self, values: Values) -> list[Values]:
        """Take in more values, and return those that were forgotten to make room."""
        while self._values and _size(self._values[-1]) < min(
            max(_SMALL, 2 * _size(values)), self._most / 4
        ):
            older = self._values.pop()
            self.detectors.pop()
            values = {k: older.get(k, []) + values.get(k, []) for k in older | values}
        self._values.append(values)
        self.detectors.append(Lexicon(values))
        forgotten = []
        while len(self._values) > 1 and sum(map(_size, self._values)) > self._most:
            forgotten.append(self._values.pop(0))
            self.detectors.pop(0)
        return forgotten


def _size(values: Values) -> int:
    return sum(map(len, values.values()))


class KnownValues:
    """Follows a scope. Values are decrypted only for the kinds that someone asks about."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self._lock = threading.Lock()
        self._by_kinds: dict[frozenset[str], tuple[int, Lexicons]] = {}
        """How many of the scope's runs have been read for these kinds, and what they held."""
        self._earlier: KnownValues | None = None
        self._inherited = 0

    def inherit(self, earlier: KnownValues) -> None:
        """Start from all that `earlier` holds, sharing its lexicons if nothing is held yet."""
        empty = not self.scope.runs
        self.scope.adopt(earlier.scope.runs)
        if empty:
            self._earlier, self._inherited = earlier, len(self.scope.runs)

    def lexicons(self, kinds: frozenset[str]) -> list[Lexicon]:
        """Return detectors for the values of `kinds` issued so far, by any process."""
        self.scope.refresh()
        with self._lock:
            read, known = self._by_kinds.get(kinds) or (self._inherited, Lexicons())
            runs = self.scope.runs[read:]
            if wanted := [run for run in runs if run.kind in kinds]:
                known.add(self.scope.values(wanted))
            self._by_kinds[kinds] = read + len(runs), known
            own = list(known.detectors)
        return self._earlier.lexicons(kinds) + own if self._earlier else own
