"""Administrators' own patterns. They run on RE2, so no pattern can make a scan slow."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import re2

from garim.detect.fold import fold
from garim.detect.joined import Joined
from garim.detect.span import Span
from garim.detect.unfinished import Unfinished, compile_re2, encodable, without_anchors
from garim.errors import DetectorError


class Pattern:
    """A detector for one regular expression. It matches the text both as written and folded."""

    def __init__(self, kind: str, regex: str) -> None:
        self._kind = kind
        self._source = regex
        try:
            self._regex = compile_re2(regex)
            return
        except re2.error:
            pass  # RE2's message quotes the pattern, which may spell out a value.
        raise DetectorError(
            f'pattern "{kind}" is not a valid RE2 expression; '
            "RE2 has no look-around and no back-references"
        )

    def detect(self, text: str) -> list[Span]:
        return [span for span in self._matches(self._regex, text) if span.start < span.end]

    def suspects(self, texts: Sequence[str]) -> set[int]:
        """Return the indexes of the texts that may hold a match, from one pass over them all."""
        joined = Joined(texts)
        return {
            n
            for start, end, _ in self._matches(self._anywhere, joined.text)
            for n in range(joined.index(start), joined.index(end) + 1)
        }

    def settled(self, text: str) -> int:
        """Return where the tail starts that more text could turn into a match, or change."""
        folded = fold(text)
        as_written = self._unfinished.start(text)
        if folded.text == text:
            return as_written
        return min(as_written, folded.offset(self._unfinished.start(folded.text)))

    @cached_property
    def _unfinished(self) -> Unfinished:
        return Unfinished(self._source)

    @cached_property
    def _anywhere(self) -> Any:
        return compile_re2(without_anchors(self._source))

    def _matches(self, regex: Any, text: str) -> list[Span]:
        def find(text: str) -> list[Span]:
            matches = regex.finditer(encodable(text))
            return [Span(match.start(), match.end(), self._kind) for match in matches]

        folded = fold(text)
        return find(text) if folded.text == text else find(text) + folded.unfold(find(folded.text))
