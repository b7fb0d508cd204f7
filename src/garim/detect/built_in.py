"""The built-in detectors for a choice of kinds. Each is imported only if its kind is chosen."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from garim.detect.fold import fold
from garim.detect.joined import find_in_each
from garim.detect.span import Span
from garim.kinds import PERSONAL
lazy from garim.detect.addresses.korean import find_korean
lazy from garim.detect.addresses.latin import find_latin
lazy from garim.detect.formatted.birthdates import after_names
lazy from garim.detect.formatted.finder import find_formatted, suspects
lazy from garim.detect.names import find_names

KINDS = frozenset(kind.name for kind in PERSONAL)

FORMATTED = KINDS - {"person", "address"}
"""The built-in kinds that have a form of their own."""

type Find = Callable[[str], list[Span]]


class BuiltIn:
    """Finds `kinds`, in any order and perhaps overlapping."""

    def __init__(self, kinds: frozenset[str]) -> None:
        self._formatted = _formatted(kinds) if kinds & FORMATTED else None
        self._in_words = _in_words(kinds) if kinds - FORMATTED else None
        self.find = _together([find for find in (self._formatted, self._in_words) if find])

    def find_many(self, texts: Sequence[str]) -> defaultdict[int, list[Span]]:
        """Return what `find` gives for each text alone, by index."""
        found: defaultdict[int, list[Span]] = defaultdict(list)
        if len(texts) == 1:
            if spans := self.find(texts[0]):
                found[0] = spans
            return found
        if self._formatted:
            for n, span in find_in_each(self._formatted, texts, suspects(texts)):
                found[n].append(span)
        if self._in_words:
            distinct = list(dict.fromkeys(texts))  # A column repeats its values.
            by_text = defaultdict(list)
            for n, span in find_in_each(self._in_words, distinct, range(len(distinct))):
                by_text[distinct[n]].append(span)
            for n, text in enumerate(texts if by_text else ()):
                if text in by_text:
                    found[n] += by_text[text]
        return found


def _together(finders: list[Find]) -> Find:
    def find_with_all(text: str) -> list[Span]:
        spans = []
        for find in finders:
            spans += find(text)
        return spans

    return finders[0] if len(finders) == 1 else find_with_all


def _formatted(kinds: frozenset[str]) -> Find:
    if kinds >= FORMATTED:
        return find_formatted
    return lambda text: [span for span in find_formatted(text) if span.kind in kinds]


def _in_words(kinds: frozenset[str]) -> Find:
    """Addresses and names, which read the same folded text."""
    finders: list[Find] = []
    if "address" in kinds:
        finders += [find_korean, find_latin]
    if "person" in kinds:
        finders.append(_with_birthdates(find_names) if "birthdate" in kinds else find_names)
    find_in_folded = _together(finders)

    def find(text: str) -> list[Span]:
        folded = fold(text)
        return folded.unfold(find_in_folded(folded.text))

    return find


def _with_birthdates(find_names: Find) -> Find:
    """A name is the only label of the date in `김민수(1988.12.03)`."""

    def find(text: str) -> list[Span]:
        names = find_names(text)
        return names and names + after_names(text, names)

    return find
