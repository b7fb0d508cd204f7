"""Every detector behind one call, with overlaps merged."""

from bisect import bisect_right
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from copy import copy
from functools import lru_cache
from itertools import accumulate
from types import MappingProxyType

from garim.detect.fold import fold, whole_letters
from garim.detect.formatted.finder import find_formatted
from garim.detect.formatted.labels import BARRIER
from garim.detect.formatted.tail import uncertain_from
from garim.detect.span import Detector, Span
from garim.errors import DetectorError, InputRefused
from garim.kinds import PERSONAL

_BUILT_IN = frozenset(kind.name for kind in PERSONAL)

FORMATTED = _BUILT_IN - {"person", "address"}
"""The built-in kinds that have a form of their own."""

LOOKBEHIND = 1024
"""Scanning from this far before a settled index gives the same spans from that index on."""


def detect(text: str, kinds: Iterable[str] | None = None) -> list[Span]:
    """Return the personal values in `text`, sorted and disjoint. `kinds` defaults to all."""
    return _scanner(
        None if kinds is None else frozenset([kinds] if isinstance(kinds, str) else kinds)
    ).scan(text)


class Scanner:
    """Finds the built-in `kinds` (None for all), the `patterns` by kind, and what `detectors` do."""

    def __init__(
        self,
        kinds: Collection[str] | None = None,
        patterns: Mapping[str, str] = MappingProxyType({}),
        detectors: Sequence[Detector] = (),
    ) -> None:
        self._kinds = _BUILT_IN if kinds is None else frozenset(kinds)
        if unknown := self._kinds - _BUILT_IN:
            raise InputRefused(
                f"unknown kind {', '.join(sorted(map(repr, unknown)))}; "
                f"the kinds are {', '.join(kind.name for kind in PERSONAL)}"
            )
        self._detectors = tuple(detectors)
        if patterns:
            from garim.detect.patterns import Pattern

            self._detectors = (*(Pattern(*row) for row in patterns.items()), *detectors)
        self._names = _names_model() if "person" in self._kinds else None

    def with_detectors(self, *detectors: Detector) -> "Scanner":
        """Return a scanner that runs these detectors too."""
        scanner = copy(self)
        scanner._detectors = (*self._detectors, *detectors)
        return scanner

    def scan(self, text: str) -> list[Span]:
        """Return sorted, disjoint spans. Overlapping finds become one span that covers them all."""
        spans = self._by_shape(text)
        spans += self._by_others(text)
        return _merged(spans)

    def scan_many(self, texts: Sequence[str]) -> dict[int, list[Span]]:
        """Return what `scan` gives for each text, by index, leaving out the texts with no find."""
        found: dict[int, list[Span]] = {}
        if spans := self._by_shape(BARRIER.join(texts)):
            starts = [0, *accumulate(len(text) + 1 for text in texts)]
            for start, end, kind in spans:
                n = bisect_right(starts, start) - 1
                found.setdefault(n, []).append(Span(start - starts[n], end - starts[n], kind))
        if self._names or self._detectors:
            for n, text in enumerate(texts):
                if spans := self._by_others(text):
                    found.setdefault(n, []).extend(spans)
        return {n: _merged(spans) for n, spans in sorted(found.items())}

    def settled(self, text: str) -> int:
        """Return the index before which no span can change, or cross, whatever is appended."""
        if self._names:
            return 0
        text = whole_letters(text)
        folded = fold(text)
        index = folded.offset(uncertain_from(folded.text))
        for detector in self._detectors:
            if settled := getattr(detector, "settled", None):
                index = min(index, settled(text))
        for start, end, _ in self.scan(text):
            if start < index < end:
                return start
        return index

    def _by_shape(self, text: str) -> list[Span]:
        folded = fold(text)
        spans = [s for s in find_formatted(folded.text) if s.kind in self._kinds]
        if "address" in self._kinds:
            from garim.detect.addresses.korean import find_korean
            from garim.detect.addresses.latin import find_latin
            spans += find_korean(folded.text) + find_latin(folded.text)
        return folded.unfold(spans)

    def _by_others(self, text: str) -> list[Span]:
        spans = [span for detector in self._detectors for span in _checked(detector, text)]
        return spans + self._names(text) if self._names else spans


@lru_cache(maxsize=64)
def _scanner(kinds: frozenset[str] | None) -> Scanner:
    return Scanner(kinds)


def _names_model() -> Callable[[str], list[Span]] | None:
    import garim.detect.names

    return getattr(garim.detect.names, "find_names", None)


def _checked(detector: Detector, text: str) -> list[Span]:
    try:
        spans = [Span(*span) for span in detector.detect(text)]
        if all(0 <= start < end <= len(text) for start, end, _ in spans):
            return spans
        fault = "returned a span outside the text"
    except Exception as error:
        fault = f"raised {type(error).__name__}"
    raise DetectorError(f"detector {type(detector).__name__} {fault}, so the text was not checked")


def _merged(spans: list[Span]) -> list[Span]:
    """The longest of the overlapping finds names the kind."""
    if len(spans) < 2:
        return spans
    merged: list[Span] = []
    longest = 0
    for span in sorted(spans, key=lambda span: span.start):
        if not merged or span.start >= merged[-1].end:
            merged.append(span)
            longest = span.end - span.start
            continue
        last = merged[-1]
        kind = span.kind if span.end - span.start > longest else last.kind
        longest = max(longest, span.end - span.start)
        merged[-1] = Span(last.start, max(last.end, span.end), kind)
    return merged
