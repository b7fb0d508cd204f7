"""The values to replace on a PDF's pages, found again however a reader spaces them."""

import re
from collections.abc import Iterator

from ahocorasick_rs import AhoCorasick, MatchKind


class Replacements:
    """Values, each with what is to stand in its place."""

    def __init__(self) -> None:
        self._new: dict[str, str] = {}
        self._finder: AhoCorasick | None = None

    def __bool__(self) -> bool:
        return bool(self._new)

    def add(self, old: str, new: str) -> None:
        self._new.setdefault("".join(old.split()), " ".join(new.split()))
        self._finder = None

    def inserted(self) -> Replacements:
        """Return the replacements as values of their own, each to be left out."""
        inserted = Replacements()
        for new in filter(None, self._new.values()):
            inserted.add(new, "")
        return inserted

    def find(self, text: str) -> Iterator[tuple[int, int, str]]:
        """Yield the span and the replacement of each value, unless it is part of a longer word."""
        if not self._new:
            return
        self._finder = self._finder or AhoCorasick(list(self._new), MatchKind.LeftmostLongest)
        offsets = [found.start() for found in re.finditer(r"\S", text)]
        packed = "".join(text.split())
        for _, first, last in self._finder.find_matches_as_indexes(packed):
            start, end = offsets[first], offsets[last - 1] + 1
            old = packed[first:last]
            short = len(old) < 8
            if not short or not (
                _joined(text, start)
                or _joined(text, end)
                or _spread(old, text[start:end], text[start - 1 : start])
            ):
                yield start, end, self._new[old]


def _joined(text: str, at: int) -> bool:
    return at > 0 and bool(re.fullmatch(r"[A-Za-z]{2}|\d{2}", text[at - 1 : at + 1]))


def _spread(old: str, found: str, before: str) -> bool:
    """Whether the match is only the end of one word and the start of the next."""
    return old != found and before.isalpha()
