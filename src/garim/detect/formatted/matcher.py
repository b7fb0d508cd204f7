"""Finds many words in bytes at once, without making a short-lived process wait for its tables."""

from collections.abc import Callable, Sequence

from ahocorasick_rs import BytesAhoCorasick, Implementation, MatchKind

type Matches = list[tuple[int, int, int]]
"""The number of a word, and the bytes at which it starts and ends."""

_WARM = 50_000


class Matcher:
    """`find(data, overlapping)` gives the same matches from first call to last.

    A DFA runs twice as fast as an NFA but takes six times as long to build, so it takes over only
    once the NFA has had some use.
    """

    def __init__(self, words: Sequence[bytes], kind: MatchKind = MatchKind.Standard) -> None:
        self._words, self._kind = words, kind
        self._early: BytesAhoCorasick | None = None
        self._read = 0
        self.find: Callable[[bytes, bool], Matches] = self._find_while_cold

    def _find_while_cold(self, data: bytes, overlapping: bool) -> Matches:
        self._read += len(data) + 200
        if self._read > _WARM:
            self.find = self._built(Implementation.DFA).find_matches_as_indexes
            return self.find(data, overlapping)
        self._early = self._early or self._built(Implementation.ContiguousNFA)
        return self._early.find_matches_as_indexes(data, overlapping)

    def _built(self, implementation: Implementation) -> BytesAhoCorasick:
        return BytesAhoCorasick(self._words, self._kind, implementation)
