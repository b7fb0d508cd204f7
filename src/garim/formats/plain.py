"""Plain text, streamed."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from typing import IO

from garim.formats.text import batches, rewrite_text
from garim.formats.walk import Walk
from garim.tokens.edits import edited

_KEY_START, _KEY_END = "-----BEGIN ", "-----END "
_LONGEST_KEY = 1 << 15


def rewrite(source: IO[bytes], target: IO[bytes], walk: Walk) -> None:
    rewrite_text(source, target, walk, _rewrite)


def _rewrite(blocks: Iterator[str], walk: Walk) -> Iterator[str]:
    line = 1
    for text in batches(blocks, walk, _cut):
        walk.locate = _Lines(text, line).locate
        yield edited(text, walk.editor.edits([text], {}).get(0, ()))
        line += text.count("\n")


class _Lines:
    def __init__(self, text: str, first: int) -> None:
        self._text = text
        self._first = first

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *(found.end() for found in re.finditer("\n", self._text))]

    def locate(self, index: int, offset: int) -> str:
        line = bisect_right(self._starts, offset) - 1
        return f"{self._first + line}:{offset - self._starts[line] + 1}"


def _cut(text: str) -> int:
    """Cut after a paragraph, or else a line, and never inside a private key."""
    half = len(text) // 2
    end = max(text.rfind("\n\n", half), text.rfind("\n\r\n", half)) + 1 or text.rfind("\n") + 1
    key = text.rfind(_KEY_START, max(0, end - _LONGEST_KEY), end)
    if key >= 0 and text.find(_KEY_END, key, end) < 0:
        return text.rfind("\n", 0, key) + 1
    return end
