"""Every detector behind one call, with overlaps merged.

`import garim` loads this module, so each detector is imported only by a scanner that uses it.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cache, lru_cache, partial
from types import MappingProxyType
from typing import NamedTuple, TypeVar

from garim.detect.joined import find_in_each
from garim.detect.span import Detector, Span, new_span
from garim.errors import DetectorError, InputRefused
from garim.kinds import PERSONAL

_T = TypeVar("_T")
_BUILT_IN = frozenset(kind.name for kind in PERSONAL)
_RESTRICTED = frozenset(kind.name for kind in PERSONAL if kind.restricted)

FORMATTED = _BUILT_IN - {"person", "address"}
"""The built-in kinds that have a form of their own."""

LOOKBEHIND = 1024
"""Scanning from this far before a settled index gives the same spans from that index on."""

# What must be left of LOOKBEHIND once invisible characters are dropped and NFD is composed.
_CONTEXT = 256


def detect(text: str, kinds: Iterable[str] | None = None) -> list[Span]:
    """Return the personal values in `text`, sorted and disjoint. `kinds` defaults to all."""
    if not isinstance(text, str):
        raise InputRefused(f"detect takes a str, not {type(text).__name__}")
    if kinds is not None and type(kinds) is not frozenset:
        kinds = (kinds,) if isinstance(kinds, str) else tuple(kinds)
    return _scanner(kinds).scan(text)


class Scanner:
    """Finds the built-in `kinds` (None for all), `patterns` by kind, and what `detectors` find.

    Besides `detect`, a detector may have `settled(text)`, as below, and `suspects(texts)`, which
    returns the indexes of the only texts that `scan_many` needs to show it.
    """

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
        self._finders = finders = _finders(self._kinds)
        self._find = finders[0].find if len(finders) == 1 else partial(_find_with, finders)
        self._detectors = tuple(detectors)
        if patterns:
            from garim.detect.patterns import Pattern

            self._detectors = (*(Pattern(*row) for row in patterns.items()), *detectors)

    def with_detectors(self, *detectors: Detector) -> "Scanner":
        """Return a scanner that runs these detectors too."""
        if not detectors:
            return self
        scanner = object.__new__(Scanner)
        scanner.__dict__ |= self.__dict__  # As `copy` would, in a tenth of the time.
        scanner._detectors = (*self._detectors, *detectors)
        return scanner

    def scan(self, text: str) -> list[Span]:
        """Return sorted, disjoint spans. Overlapping finds become one span that covers them all."""
        spans = self._find(text)
        for detector in self._detectors:
            spans += _finds(detector, text)
        return merged(spans) if len(spans) > 1 else spans

    def scan_many(self, texts: Sequence[str]) -> dict[int, list[Span]]:
        """Return what `scan` gives for each text, by index, leaving out the texts with no find."""
        if not texts:
            return {}
        found: dict[int, list[Span]] = defaultdict(list)
        for finder in self._finders:
            for n, span in finder.find_in_each(texts):
                found[n].append(span)
        for detector in self._detectors:
            suspects = getattr(detector, "suspects", None)
            # A column repeats its values, so each distinct text is read once.
            find = cache(partial(_finds, detector))
            for n in _guarded(detector, suspects, texts) if suspects else range(len(texts)):
                if spans := find(texts[n]):
                    found[n] += spans
        return {n: merged(found[n]) if len(found[n]) > 1 else found[n] for n in sorted(found)}

    def settled(self, text: str) -> int:
        """Return an index before which no span can change, or cross, whatever is appended.

        Only the tail that could still become a value lies after it. The name model reads a whole
        text, so with `person` nothing is settled; with `address`, only finished paragraphs are.
        """
        from garim.detect.fold import fold, whole_letters
        from garim.detect.formatted.tail import uncertain_from

        if "person" in self._kinds:
            return 0
        whole = whole_letters(text)
        folded = fold(whole)
        index = folded.offset(uncertain_from(folded.text)) if self._kinds else len(whole)
        if "address" in self._kinds:
            index = min(index, whole.rfind("\n\n") + 1)
        for detector in self._detectors:
            if settled := getattr(detector, "settled", None):
                index = min(index, _guarded(detector, settled, whole))
        if 0 < index < len(text):
            index = next((start for start, end, _ in self.scan(text) if start < index < end), index)
        if folded.marks and index >= LOOKBEHIND:
            return index if len(fold(text[index - LOOKBEHIND : index]).text) >= _CONTEXT else 0
        return index


class _Finder(NamedTuple):
    find: Callable[[str], list[Span]]
    find_in_each: Callable[[Sequence[str]], Iterable[tuple[int, Span]]]


def _find_with(finders: list[_Finder], text: str) -> list[Span]:
    spans = []
    for finder in finders:
        spans += finder.find(text)
    return spans


def _finders(kinds: frozenset[str]) -> list[_Finder]:
    finders = []
    if kinds & FORMATTED:
        from garim.detect.formatted.finder import find_formatted, suspects

        def chosen(text: str) -> list[Span]:
            return [span for span in find_formatted(text) if span.kind in kinds]

        find = find_formatted if kinds >= FORMATTED else chosen
        finders.append(_Finder(find, lambda texts: find_in_each(find, texts, suspects(texts))))
    if "address" in kinds:
        from garim.detect.addresses.finder import find_addresses

        finders.append(
            _Finder(
                find_addresses, lambda texts: find_in_each(find_addresses, texts, range(len(texts)))
            )
        )
    if "person" in kinds:
        from garim.detect.names import find_names, find_names_in_each

        def names_in_each(texts: Sequence[str]) -> Iterable[tuple[int, Span]]:
            return ((n, span) for n, spans in find_names_in_each(texts).items() for span in spans)

        names = _Finder(find_names, names_in_each)
        finders.append(_with_birthdates(names) if "birthdate" in kinds else names)
    return finders


def _with_birthdates(names: _Finder) -> _Finder:
    """A name is the only label of the date in `김민수(1988.12.03)`."""
    from garim.detect.formatted.birthdates import after_name

    def find(text: str) -> list[Span]:
        spans = names.find(text)
        for _, end, _ in tuple(spans):
            spans += after_name(text, end)
        return spans

    def find_in_each(texts: Sequence[str]) -> Iterable[tuple[int, Span]]:
        for n, name in names.find_in_each(texts):
            yield from ((n, span) for span in (name, *after_name(texts[n], name.end)))

    return _Finder(find, find_in_each)


@lru_cache(maxsize=64)
def _scanner(kinds: Collection[str] | None) -> Scanner:
    return Scanner(kinds)


def _finds(detector: Detector, text: str) -> list[Span]:
    spans = _guarded(detector, lambda text: [Span(*span) for span in detector.detect(text)], text)
    for start, end, kind in spans:
        whole = isinstance(start, int) and isinstance(end, int) and isinstance(kind, str)
        if not (whole and 0 <= start < end <= len(text)):
            raise _failed(detector, "returned a span outside the text")
    return spans


def _guarded(detector: Detector, call: Callable[..., _T], argument: object) -> _T:
    try:
        return call(argument)
    except Exception as error:
        fault = f"raised {type(error).__name__}"
    # Raised out here so that the original, which may quote the text, is not chained to it.
    raise _failed(detector, fault)


def _failed(detector: Detector, fault: str) -> DetectorError:
    return DetectorError(f"detector {type(detector).__name__} {fault}, so the text was not checked")


def merged(spans: list[Span]) -> list[Span]:
    """Return the spans sorted, with each overlapping group as one span that covers it all."""
    disjoint: list[Span] = []
    end = 0
    for span in sorted(spans):
        if span[0] >= end:
            disjoint.append(span)
            leader = span
            end = span[1]
        else:
            leader = max(leader, span, key=_precedence)
            end = max(end, span[1])
            disjoint[-1] = new_span((disjoint[-1][0], end, leader[2]))
    return disjoint


def _precedence(span: Span) -> tuple[bool, bool, int, bool]:
    """Which of several overlapping finds names the kind. A restricted kind must never be lost."""
    start, end, kind = span
    return kind in _RESTRICTED, kind != "person", end - start, kind not in _BUILT_IN
