"""Finds exact values: a configured name dictionary, or what a conversation's vault holds."""

import re
from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence

from garim.detect import lexicon_rules as rules
from garim.detect.fold import fold
from garim.detect.joined import Joined
from garim.detect.lexicon_index import Index
from garim.detect.span import Span, new_span

RESPELLED_UP_TO = 50_000
"""Up to this many values, other spacings of each are listed too. That triples the memory."""

_GROUPED_NUMBER = re.compile("[0-9]{2,}(?:[-. ][0-9]+){1,5}")


def _lower(text: str) -> str:
    """Return `text` in lower case, character for character."""
    return text.replace("İ", "i").lower().replace("ς", "σ")


def _keys(values: Mapping[str, Iterable[str]]) -> Iterator[tuple[str, str]]:
    for kind, spellings in values.items():
        if isinstance(spellings, str):
            raise TypeError(f"the values of {kind} must be a collection of strings, not one string")
        for value in spellings:
            key = _lower(" ".join(fold(value).text.split()))
            if kind == "person" and " " in key and rules.is_hangul(key[0]):
                yield kind, key.replace(" ", "")
            # Keeping the caller's string spares a million copies.
            yield kind, value if key == value else key


def _respellings(kind: str, key: str) -> list[str]:
    if kind != "person":
        grouped = len(key) >= 10 and _GROUPED_NUMBER.fullmatch(key)
        return [re.sub("[-. ]", gap, key) for gap in ("", " ", "-")] if grouped else []
    parts = key.split()
    if len(parts) == 1:
        korean = len(key) == 3 and rules.is_hangul(key[0])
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
        reading_of: dict[str, int] = {}

        def add(pairs: Iterable[tuple[str, str]]) -> None:
            for kind, key in pairs:
                if rule := rules.rule_for(kind, key):
                    reading_of.setdefault(key, readings.setdefault((kind, rule), len(readings)))

        add(_keys(values))
        if len(reading_of) <= RESPELLED_UP_TO:
            kinds = [kind for kind, _ in readings]
            listed = [(kinds[reading], key) for key, reading in reading_of.items()]
            add((kind, other) for kind, key in listed for other in _respellings(kind, key))
        keys = sorted(reading_of)
        self._readings = list(readings)
        self._reading_of = array("H", map(reading_of.__getitem__, keys))
        reading_of.clear()
        self._index = Index(keys)
        letters = "".join(keys)
        self._cased, self._spaced = letters != letters.upper(), " " in letters

    def detect(self, text: str) -> list[Span]:
        """Return the values standing in `text`, in order. None lies wholly inside another."""
        if not self._readings:
            return []
        folded = fold(text)
        plain, readings, reading_of = folded.text, self._readings, self._reading_of
        spans: list[Span] = []
        for number, start, end in self._index.find(self._comparable(plain)):
            kind, stands = readings[reading_of[number]]
            if stands(plain, start, end):
                while spans and spans[-1][0] >= start:
                    spans.pop()
                if not spans or spans[-1][1] < end:
                    spans.append(new_span((start, end, kind)))
        return folded.unfold(spans)

    def suspects(self, texts: Sequence[str]) -> list[int]:
        """Return the indexes of the only texts in which `detect` could find anything."""
        if not self._readings:
            return []
        joined = Joined(texts)
        folded = fold(joined.text)
        found = self._index.find(self._comparable(folded.text))
        return sorted({joined.index(folded.offset(start)) for _, start, _ in found})

    def settled(self, text: str) -> int:
        """Return how much of a growing `text` is final.

        Whatever is appended, the spans that start before this index stay as they are, and none
        crosses it.
        """
        if not self._readings:
            return len(text)
        window = 3 * self._index.longest + rules.RIGHT
        while True:
            skipped = max(len(text) - window, 0)
            folded = fold(text[skipped:])
            hold = self._first_open(folded.text)
            # Too near the window's edge, a value that began before the window may be involved.
            if not skipped or min(hold, len(folded.text) - rules.RIGHT) > self._index.longest:
                return skipped + folded.offset(hold)
            window *= 4

    def _comparable(self, text: str) -> str:
        """Return `text` spelled as the keys are. A line may wrap where a value has a space."""
        text = text.replace("\n", " ") if self._spaced else text
        return _lower(text) if self._cased else text

    def _first_open(self, plain: str) -> int:
        text = self._comparable(plain)
        hold = self._first_prefix(text)
        found = self._index.find(text)
        for number, start, end in found:
            _, rule = self._readings[self._reading_of[number]]
            if start < hold and rules.undecided(rule, plain[end : end + rules.RIGHT + 1]):
                hold = start
        for _, start, end in reversed(found):
            if start < hold < end:
                hold = start
        return hold

    def _first_prefix(self, text: str) -> int:
        """Return where the longest tail of `text` that could grow into a key starts."""
        endings = _completions(text[-1]) if text else []
        for start in range(max(len(text) - self._index.longest, 0), len(text)):
            if text[start] in self._index.initials or start == len(text) - 1:
                for first, last in endings:
                    if self._index.begins_key(text[start:-1], first, last):
                        return start
        return len(text)


def _completions(char: str) -> list[tuple[str, str]]:
    """Return the ranges of characters that `char` is, or that NFD text may still make of it."""
    code = ord(char)
    if 0x1100 <= code <= 0x1112:  # a syllable's first consonant
        first = 0xAC00 + (code - 0x1100) * 588
        return [(char, char), (chr(first), chr(first + 587))]
    if rules.is_hangul(char) and (code - 0xAC00) % 28 == 0:  # a syllable with no last consonant
        return [(char, chr(code + 27))]
    return [(char, char), ("\u00e0", "\u1eff")] if char.islower() else [(char, char)]
