"""A tool's text is often a piece of JSON, HTML or a URL, whose escapes could hide a value."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Mapping, Sequence

from garim.formats.codings import ENTITY, JSON_STRING, URL, XML_TEXT
from garim.tokens.edits import Edit

# Other ASCII stays percent-encoded: a password in a URL is known by the marks round it.
_ESCAPE = re.compile(
    rf"(?<!\\)\\+(?:u[0-9A-Fa-f]{{4}}|[nrt])|{ENTITY}"
    r"|(?i:%2[0D]|%[CD][0-9A-F]%[89AB][0-9A-F]|%E[0-9A-F](?:%[89AB][0-9A-F]){2})"
)


class _Readable:
    """A text with its escapes read, and the way back to the offsets that it was written at."""

    def __init__(self, written: str) -> None:
        self._starts: list[int] = []
        self._ends: list[int] = []
        self._shifts = [0]
        self.text = _ESCAPE.sub(self._read, written)

    def _read(self, escape: re.Match[str]) -> str:
        written, shift = escape[0], self._shifts[-1]
        if written[0] == "\\":
            read = JSON_STRING.read("\\" + written.lstrip("\\"))
        else:
            read = (URL if written[0] == "%" else XML_TEXT).read(written)
        self._starts.append(escape.start() - shift)
        self._ends.append(escape.start() - shift + len(read))
        self._shifts.append(shift + len(written) - len(read))
        return read

    def as_written(self, edit: Edit) -> Edit:
        start = edit.start + self._shifts[bisect_right(self._ends, edit.start)]
        end = edit.end + self._shifts[bisect_left(self._starts, edit.end)]
        return edit._replace(start=start, end=end)


def through_escapes(
    edits: Callable[[Sequence[str]], Mapping[int, Sequence[Edit]]], texts: Sequence[str]
) -> dict[int, list[Edit]]:
    """Run `edits` on the texts as they read, and return edits for them as they are written."""
    readable = {
        index: _Readable(text)
        for index, text in enumerate(texts)
        if "\\" in text or "%" in text or "&" in text
    }
    read = list(texts)
    for index, each in readable.items():
        read[index] = each.text
    found = {index: list(each) for index, each in edits(read).items()}
    for index in readable.keys() & found.keys():
        found[index] = list(map(readable[index].as_written, found[index]))
    return found


def as_read(text: str) -> str:
    return _Readable(text).text
