"""Administrators' own patterns. They run on RE2, so no pattern can make a scan slow."""

import re
from functools import cached_property
from typing import Any

import re2  # type: ignore[import-untyped]

from garim.detect.fold import fold
from garim.detect.span import Span
from garim.errors import DetectorError

_PIECE = re.compile(
    r"""(?P<quoted>\\Q.*?(?:\\E|\Z))
    | (?P<syntax>\(\?(?:P?<\w+>|[a-zA-Z-]*[:)]) | \{\d+(?:,\d*)?\} | [()|*+?])
    | \\[pPx]\{[^}]*\} | \\[pP]. | \\x.. | \\[0-7]{1,3} | \\.
    | \[\^?\]?(?:\[:\^?[a-z]+:\]|\\.|[^\]])*\]
    | .""",
    re.VERBOSE | re.DOTALL,
)
_SURROGATE = re.compile("[\ud800-\udfff]")


class Pattern:
    """A detector for one regular expression. It matches the text both as written and folded."""

    def __init__(self, kind: str, regex: str) -> None:
        self._kind = kind
        self._source = regex
        self._regex = self._compile(regex)

    def detect(self, text: str) -> list[Span]:
        text = _encodable(text)
        folded = fold(text)
        spans = self._find(text)
        return spans if folded.text == text else spans + folded.unfold(self._find(folded.text))

    def settled(self, text: str) -> int:
        """Return where the tail starts that more text could turn into a match, or change."""
        text = _encodable(text)
        folded = fold(text)
        as_written: int = self._unfinished.search(text).start()
        if folded.text == text:
            return as_written
        return min(as_written, folded.offset(self._unfinished.search(folded.text).start()))

    def _find(self, text: str) -> list[Span]:
        found = (match.span() for match in self._regex.finditer(text))
        return [Span(start, end, self._kind) for start, end in found if start < end]

    @cached_property
    def _unfinished(self) -> Any:
        """The pattern with the end of the text allowed in place of each of its characters."""
        return self._compile(f"(?:{_PIECE.sub(_or_the_end, self._source)})\\z")

    def _compile(self, regex: str) -> Any:
        options = re2.Options()
        options.log_errors = False
        options.never_capture = True
        try:
            return re2.compile(regex, options)
        except re2.error:
            pass  # RE2's message quotes the pattern, which may spell out a value.
        raise DetectorError(
            f'pattern "{self._kind}" is not a valid RE2 expression; '
            "RE2 has no look-around and no back-references"
        )


def _or_the_end(piece: re.Match[str]) -> str:
    if piece["syntax"]:
        return piece[0]
    if piece["quoted"]:
        return "".join(f"(?:{re2.escape(char)}|\\z)" for char in piece[0][2:].removesuffix("\\E"))
    return f"(?:{piece[0]}|\\z)"


def _encodable(text: str) -> str:
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)
