"""Finds exact values: a configured name dictionary, or what a conversation's vault holds."""

import re
from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import batched
from operator import itemgetter

from garim.detect.fold import fold
from garim.detect.joined import BARRIER, Joined
from garim.detect.lexicon import rules
from garim.detect.lexicon.index import Finder, Prefixes, comparable, finder_of
from garim.detect.span import Span, new_span
lazy from garim.detect.lexicon import crowd

CROWD = 50_000
"""Past this many values of a kind, chance matches are common, so doubtful names need more evidence.

Other spacings of each value are then no longer listed, which would triple the memory.
"""

_BLOCK = 4096
_GROUPED_NUMBER = re.compile("[0-9]{2,}(?:[-. ][0-9]+){1,5}")


def _keys(kind: str, values: Iterable[str]) -> Iterator[str]:
    """Yield the values as they are compared, folding many in one pass."""
    if isinstance(values, str):
        raise TypeError(f"the values of {kind} must be a collection of strings, not one string")
    for block in batched(values, _BLOCK, strict=False):
        joined = " ".join(comparable(fold(BARRIER.join(block)).text).split())
        keys = joined.split(BARRIER)
        if " " in joined:
            keys = list(map(str.strip, keys))
            if kind == "person":
                yield from (key.replace(" ", "") for key in keys if rules.is_hangul(key[:1]))
        yield from keys


def _respellings(kind: str, key: str) -> list[str]:
    if kind != "person":
        if len(key) < 10 or not _GROUPED_NUMBER.fullmatch(key):
            return []
        groups = key.replace("-", " ").replace(".", " ").split()
        return ["".join(groups), " ".join(groups), "-".join(groups)]
    parts = key.split()
    if len(parts) == 1:
        korean = len(key) == 3 and rules.is_hangul(key[0]) and rules.rule_for(kind, key)
        return [" ".join(key), f"{key[0]} {key[1:]}"] if korean else []
    if len(parts) == 2 and not rules.is_hangul(key[0]):
        first, last = parts[0].rstrip(","), parts[1]
        return [f"{last}, {first}", f"{last} {first}"]
    return []


class Lexicon:
    """A detector over exact values, given as kind -> values.

    Case, width, invisible characters and NFD make no difference. Values too short or too common
    to identify anyone are left out. A value listed under several kinds takes the first.
    """

    def __init__(self, values: Mapping[str, Iterable[str]]) -> None:
        readings: dict[tuple[str, rules.Rule], int] = {}
        keys, numbers = list[str](), array("H")
        for kind, listed in values.items():
            own = dict.fromkeys(_keys(kind, listed))
            crowded = len(own) > CROWD
            if not crowded:
                own |= {other: None for key in own for other in _respellings(kind, key)}
            for key in own:
                if rule := rules.rule_for(kind, key, crowded):
                    keys.append(key)
                    numbers.append(readings.setdefault((kind, rule), len(readings)))
        self._kinds = [kind for kind, _ in readings]
        self._rules = [rule for _, rule in readings]
        self._keys = BARRIER.join(keys)
        self._finder: Finder
        if len(keys) > CROWD:
            self._finder = crowd.CrowdFinder(keys, numbers, self._rules)
        else:
            self._finder = finder_of(keys, numbers)

    @cached_property
    def _prefixes(self) -> Prefixes:
        return Prefixes(sorted(self._keys.split(BARRIER)))

    def detect(self, text: str) -> list[Span]:
        """Return the values standing in `text`, in order. None lies wholly inside another."""
        if not self._rules:
            return []
        folded = fold(text)
        plain, kinds, stands = folded.text, self._kinds, self._rules
        found = [
            new_span((start, end, kinds[number]))
            for number, start, end in self._finder.find(plain, finished=True)
            if stands[number](plain, start, end)
        ]
        if not found:
            return found
        found.sort(key=itemgetter(0))
        spans: list[Span] = []
        reach = 0
        for span in found:  # At any one start, the finders give the shortest first.
            if span[1] > reach:
                if span[0] < reach and spans[-1][0] == span[0]:
                    spans.pop()
                reach = span[1]
                spans.append(span)
        return folded.unfold(spans)

    def suspects(self, texts: Sequence[str]) -> list[int]:
        """Return the indexes of the only texts in which `detect` could find anything."""
        joined = Joined(texts)
        folded = fold(joined.text)
        found = self._finder.find(folded.text, finished=True)
        return sorted({joined.index(folded.offset(start)) for _, start, _ in found})

    def settled(self, text: str) -> int:
        """Return how much of a growing `text` is final.

        Whatever is appended, the spans that start before this index stay as they are, and none
        crosses it.
        """
        if not self._rules:
            return len(text)
        longest = self._prefixes.longest
        window = 3 * longest + rules.RIGHT
        while True:
            skipped = max(len(text) - window, 0)
            folded = fold(text[skipped:])
            hold = self._first_open(folded.text)
            # Too near the window's edge, a value that began before the window may be involved.
            if not skipped or min(hold, len(folded.text) - rules.RIGHT) > longest:
                return skipped + folded.offset(hold)
            window *= 4

    def _first_open(self, plain: str) -> int:
        hold = self._prefixes.open_tail(comparable(plain))
        found = self._finder.find(plain, finished=False)
        for number, start, end in found:
            rule = self._rules[number]
            if start < hold and rules.undecided(rule, plain[end : end + rules.RIGHT + 1]):
                hold = start
        for _, start, end in sorted(found, key=itemgetter(1), reverse=True):
            if start < hold < end:
                hold = start
        return hold
