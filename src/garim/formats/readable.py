"""A text with its escapes read, and the way back to the offsets that it was written at."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence

from garim.formats.codings import LOGGED, Coding


class Readable:
    """`text` is what `written` reads as in `coding`."""

    def __init__(self, written: str, coding: Coding) -> None:
        self._coding = coding
        self._starts: list[int] = []
        self._ends: list[int] = []
        self._shifts = [0]
        self.text = coding.escape.sub(self._read, written) if coding.escape else written

    def as_written(self, start: int, end: int) -> tuple[int, int]:
        """Return where `text[start:end]` was written."""
        shifts = self._shifts
        return (
            start + shifts[bisect_right(self._ends, start)],
            end + shifts[bisect_left(self._starts, end)],
        )

    def _read(self, escape: re.Match[str]) -> str:
        read, shift = self._coding.read(escape[0]), self._shifts[-1]
        self._starts.append(escape.start() - shift)
        self._ends.append(escape.start() - shift + len(read))
        self._shifts.append(shift + len(escape[0]) - len(read))
        return read


def as_logged(texts: Sequence[str]) -> dict[int, Readable]:
    """Return, by index, the texts that may hold a log's escapes or a terminal's colours."""
    if not _may_be_logged("".join(texts)):
        return {}
    return {at: Readable(text, LOGGED) for at, text in enumerate(texts) if _may_be_logged(text)}


def texts_as_read(texts: Sequence[str], readable: Mapping[int, Readable]) -> Sequence[str]:
    """Return the texts, with those that `readable` lists by index as they read."""
    if not readable:
        return texts
    return [readable[at].text if at in readable else text for at, text in enumerate(texts)]


def _may_be_logged(text: str) -> bool:
    return "%" in text or "\\u" in text or "\x1b" in text
