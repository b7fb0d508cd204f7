"""Finds exact values: a configured name dictionary, or what a conversation's vault holds."""

from collections.abc import Iterable, Mapping

from garim.detect import lexicon_rules as rules
from garim.detect.fold import fold
from garim.detect.lexicon_index import Index
from garim.detect.span import Span

_PLACEHOLDERS = frozenset(
    """없음 있음 미상 모름 미정 기타 해당없음 미입력 미기재 미확인 비공개 익명 무명 고객 고객님
    본인 이름 성명 테스트 null none nil nan n/a unknown true false yes test name person""".split()
)


def _lower(text: str) -> str:
    """Return `text` in lower case, character for character."""
    return text.replace("İ", "i").lower()


def _rule_for(kind: str, key: str) -> rules.Rule | None:
    """Return the rule that `key` is matched under, or None if it would identify nobody."""
    if key in _PLACEHOLDERS or len(key) < 2 or not any(map(str.isalnum, key)):
        return None
    if kind == "person" and rules.is_hangul(key[0]) and rules.is_hangul(key[-1]):
        return rules.short_korean_name if len(key) == 2 else rules.long_korean_name
    if kind == "person" and key[0].islower():
        return rules.latin_word_name if key.isalpha() else rules.latin_name
    return None if key.isascii() and len(key) < 4 else rules.whole_value


class Lexicon:
    """A detector over exact values, given as kind -> values.

    Case, width, invisible characters and NFD make no difference. Values too short or too common
    to identify anyone are left out. A value listed under several kinds takes the first.
    """

    def __init__(self, values: Mapping[str, Iterable[str]]) -> None:
        readings: dict[tuple[str, rules.Rule], int] = {}
        reading_of: dict[str, int] = {}
        for kind, spellings in values.items():
            for value in spellings:
                key = _lower(" ".join(fold(value).text.split()))
                if rule := _rule_for(kind, key):
                    reading = readings.setdefault((kind, rule), len(readings))
                    reading_of.setdefault(value if key == value else key, reading)
        keys = sorted(reading_of)
        ordered = list(readings)
        self._readings = [ordered[reading_of[key]] for key in keys]
        self._cased = any(key != key.upper() for key in keys)
        self._index = Index(keys)

    def detect(self, text: str) -> list[Span]:
        """Return the values standing in `text`, in order. None lies wholly inside another."""
        if not self._readings:
            return []
        folded = fold(text)
        plain = folded.text
        found = []
        for number, start, end in self._index.find(_lower(plain) if self._cased else plain):
            kind, stands = self._readings[number]
            if stands(plain, start, end):
                found.append((start, -end, kind))
        spans, reach = [], 0
        for start, minus_end, kind in sorted(found):
            if -minus_end > reach:
                reach = -minus_end
                spans.append(Span(start, reach, kind))
        return folded.unfold(spans)

    def settled(self, text: str) -> int:
        """Return how much of a growing `text` is final.

        Whatever is appended, the spans that start before this index stay as they are, and none
        crosses it.
        """
        if not self._readings:
            return len(text)
        window = 2 * (self._index.longest + rules.RIGHT)
        while True:
            skipped = max(len(text) - window, 0)
            folded = fold(text[skipped:])
            hold = self._first_open(_lower(folded.text))
            if not skipped or hold > self._index.longest:
                return skipped + folded.offset(hold)
            window *= 4

    def _first_open(self, text: str) -> int:
        hold = len(text)
        if text:
            endings = _completions(text[-1])
            for start in range(max(len(text) - self._index.longest, 0), len(text)):
                head = text[start:-1]
                if any(self._index.begins_key(head, *ending) for ending in endings):
                    hold = start
                    break
        found = self._index.find(text)
        for _, start, end in found:
            if start < hold and rules.undecided(text[end : end + rules.RIGHT + 1]):
                hold = start
        for _, start, end in reversed(found):
            if start < hold < end:
                hold = start
        return hold


def _completions(char: str) -> list[tuple[str, str]]:
    """Return the ranges of characters that `char` is, or that NFD text may still make of it."""
    code = ord(char)
    if 0x1100 <= code <= 0x1112:
        first = 0xAC00 + (code - 0x1100) * 588
        return [(char, char), (chr(first), chr(first + 587))]
    if rules.is_hangul(char) and (code - 0xAC00) % 28 == 0:
        return [(char, chr(code + 27))]
    return [(char, char), ("\u00e0", "\u1eff")] if char.islower() else [(char, char)]
