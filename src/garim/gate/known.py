"""The values that a conversation's vault holds, as detectors."""

import threading
from dataclasses import dataclass, field

from garim.detect.lexicon import Lexicon
from garim.store.scope import Scope

_SMALL = 24


@dataclass
class _Tiers:
    """Lexicons over the first `read` runs, large to small, so that a new value is cheap to add."""

    read: int = 0
    tiers: list[tuple[dict[str, list[str]], Lexicon]] = field(default_factory=list)

    def add(self, values: dict[str, list[str]]) -> None:
        while self.tiers and _size(self.tiers[-1][0]) < max(_SMALL, 2 * _size(values)):
            older = self.tiers.pop()[0]
            values = {k: older.get(k, []) + values.get(k, []) for k in older | values}
        self.tiers.append((values, Lexicon(values)))


def _size(values: dict[str, list[str]]) -> int:
    return sum(map(len, values.values()))


def _telling(values: dict[str, list[str]]) -> dict[str, list[str]]:
    """Leave out the parts of a number split over cells, which are amounts or years elsewhere."""
    return values | {
        kind: [value for value in values[kind] if len(value) > 4 or not value.isdecimal()]
        for kind in values.keys() & {"phone", "card", "account", "ssn"}
    }


class KnownValues:
    """Follows a scope. Values are decrypted only for the kinds that someone asks about."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self._lock = threading.Lock()
        self._by_kinds: dict[frozenset[str], _Tiers] = {}
        self._earlier: KnownValues | None = None
        self._inherited = 0

    def inherit(self, earlier: "KnownValues") -> None:
        """Start from all that `earlier` holds, sharing its lexicons if nothing is held yet."""
        empty = not self.scope.runs
        self.scope.adopt(earlier.scope.runs)
        if empty:
            self._earlier, self._inherited = earlier, len(self.scope.runs)

    def lexicons(self, kinds: frozenset[str]) -> list[Lexicon]:
        """Return detectors for the values of `kinds` issued so far, by any process."""
        self.scope.refresh()
        with self._lock:
            known = self._by_kinds.setdefault(kinds, _Tiers(self._inherited))
            runs = self.scope.runs[known.read :]
            if wanted := [run for run in runs if run.kind in kinds]:
                known.add(_telling(self.scope.values(wanted)))
            known.read += len(runs)
            own = [lexicon for _, lexicon in known.tiers]
        return self._earlier.lexicons(kinds) + own if self._earlier else own
