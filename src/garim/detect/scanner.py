"""Every detector behind one call, with overlaps merged."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import lru_cache

from garim.detect.built_in import FORMATTED as FORMATTED
from garim.detect.built_in import KINDS, BuiltIn
from garim.detect.fold import fold, whole_letters
from garim.detect.span import Detector, Span, new_span
from garim.errors import DetectorError, InputRefused
from garim.kinds import PERSONAL
lazy from garim.detect.formatted.tail import uncertain_from
lazy from garim.detect.patterns import Pattern

type Ahead = Mapping[tuple[frozenset[str], str], list[Span]]
"""What the built-in detectors found, by their kinds and the text."""

_RESTRICTED = frozenset(kind.name for kind in PERSONAL if kind.restricted)

LOOKBEHIND = 1024
"""Scanning from this far before a settled index gives the same spans from that index on."""

# What must be left of LOOKBEHIND once invisible characters are dropped and NFD is composed.
_CONTEXT = 256
_FEW_TEXTS = 3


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
        patterns: Mapping[str, str] = frozendict(),
        detectors: Sequence[Detector] = (),
    ) -> None:
        self._kinds = KINDS if kinds is None else frozenset(kinds)
        if unknown := self._kinds - KINDS:
            raise InputRefused(
                f"unknown kind {', '.join(sorted(map(repr, unknown)))}; "
                f"the kinds are {', '.join(kind.name for kind in PERSONAL)}"
            )
        self._built_in = BuiltIn(self._kinds)
        self._detectors = tuple(detectors)
        if patterns:
            self._detectors = (*(Pattern(*row) for row in patterns.items()), *detectors)

    def with_detectors(self, *detectors: Detector) -> Scanner:
        """Return a scanner that runs these detectors too."""
        if not detectors:
            return self
        scanner = object.__new__(Scanner)
        scanner.__dict__ |= self.__dict__  # As `copy` would, in a tenth of the time.
        scanner._detectors = (*self._detectors, *detectors)
        return scanner

    def scan(self, text: str) -> list[Span]:
        """Return sorted, disjoint spans. Overlapping finds become one span that covers them all."""
        spans = self._built_in.find(text)
        for detector in self._detectors:
            spans += _finds(detector, text)
        return merged(spans) if len(spans) > 1 else spans

    def scan_many(self, texts: Sequence[str], ahead: Ahead | None = None) -> dict[int, list[Span]]:
        """Return what `scan` gives for each text, by index, leaving out the texts with no find.

        `ahead` comes from `read_ahead`, and is used only if it holds all of these texts.
        """
        if not texts:
            return {}
        if ahead and all((self._kinds, text) in ahead for text in texts):
            read = (ahead[self._kinds, text] for text in texts)
            found = defaultdict(list, {n: [*spans] for n, spans in enumerate(read) if spans})
        else:
            found = self._built_in.find_many(texts)
        for detector in self._detectors:
            suspects = len(texts) > _FEW_TEXTS and getattr(detector, "suspects", None)
            finds: dict[str, list[Span]] = {}  # A column repeats its values.
            for n in _guarded(detector, suspects, texts) if suspects else range(len(texts)):
                if (spans := finds.get(texts[n])) is None:
                    spans = finds[texts[n]] = _finds(detector, texts[n])
                if spans:
                    found[n] += spans
        return {n: merged(found[n]) if len(found[n]) > 1 else found[n] for n in sorted(found)}

    def read_ahead(self, texts: Sequence[str]) -> Ahead:
        """Run the built-in detectors once over the texts of several calls to `scan_many`."""
        distinct = list(dict.fromkeys(texts))
        found = self._built_in.find_many(distinct)
        return {(self._kinds, text): found[n] for n, text in enumerate(distinct)}

    def settled(self, text: str) -> int:
        """Return an index before which no span can change, or cross, whatever is appended.

        Only the tail that could still become a value lies after it. The name model reads a whole
        text, so with `person` nothing is settled; with `address`, only finished paragraphs are.
        """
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


@lru_cache(maxsize=64)
def _scanner(kinds: Collection[str] | None) -> Scanner:
    return Scanner(kinds)


def _finds(detector: Detector, text: str) -> list[Span]:
    spans = _guarded(detector, lambda text: list(map(Span._make, detector.detect(text))), text)
    for start, end, kind in spans:
        whole = isinstance(start, int) and isinstance(end, int) and isinstance(kind, str)
        if not (whole and 0 <= start < end <= len(text)):
            raise _failed(detector, "returned a span outside the text")
    return spans


def _guarded[T](detector: Detector, call: Callable[..., T], argument: object) -> T:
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
    return kind in _RESTRICTED, kind != "person", end - start, kind not in KINDS
