"""Plain text, streamed. It may hold a table, as Excel's "text" formats and pasted cells do."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from typing import IO

from garim.formats.codings import LOGGED
from garim.formats.draft import Draft, Piece
from garim.formats.known import split_name
from garim.formats.text import batches, rewrite_text
from garim.formats.walk import Walk

_KEY_START, _KEY_END = "-----BEGIN ", "-----END "
_LONGEST_KEY = 1 << 15
_NOT_CODE = ("", ".txt", ".text", ".dat")
_SEPARATOR = re.compile(r"\||;(?! )|,(?! |(?<=\d,)\d{3}\b)")
"""Besides a tab. The commas of a sentence or of an amount are none."""
_NO_ROW = re.compile(r'":|\t *:|[|;,]\w+=|^\s*(?:\(?\w{1,2}[.)]|제\d+\w|[^\w\s]|[①-⑳])\t[^\t]*$')
"""Keys with their values, and the items of an outline, head nothing in the lines below."""
_CELLS = {
    mark: re.compile(rf'(?:^|(?<=[{mark}]))(?:"([^"]*)"(?=[{mark}\r]|$)|([^{mark}\r]*))')
    for mark in "\t|;,"
}


def rewrite(source: IO[bytes], target: IO[bytes], walk: Walk) -> None:
    rewrite_text(source, target, walk, _rewrite)


def _rewrite(blocks: Iterator[str], walk: Walk) -> Iterator[str]:
    tables = _Tables(walk) if split_name(walk.where)[1].lower() in _NOT_CODE else None
    line = 1
    for text in batches(blocks, walk, _cut):
        cells = tables.headed(text, line) if tables else []
        prose: list[Piece | str] = []
        done = 0
        for cell, _ in cells:
            prose += Piece(done, cell.start, LOGGED), " " * (cell.end - cell.start)
            done = cell.end
        draft = Draft(text)
        draft.add([*prose, Piece(done, len(text), LOGGED)])
        for cell, heading in cells:
            draft.add([cell], heading)
        walk.locate = _Lines(text, line, [cell.start for cell, _ in cells]).locate
        yield draft.rewrite(walk)
        line += text.count("\n")


class _Tables:
    """Follows the lines that have separators, as one table for each kind of separator."""

    def __init__(self, walk: Walk) -> None:
        self._headings = {mark: walk.editor.headings() for mark in _CELLS}

    def headed(self, text: str, first_line: int) -> list[tuple[Piece, str]]:
        """Return, in order, the cells that stand under a heading, each with that heading."""
        found: dict[str, list[tuple[int, int, int, str]]] = {mark: [] for mark in _CELLS}
        lines = text.split("\n")
        split = list(map(_split, lines))
        shapes = [None, *((mark, len(cells)) for mark, cells in split), None]
        start = 0
        for row, (line, (mark, cells)) in enumerate(zip(lines, split, strict=True)):
            # Other marks than tabs are in prose too, where no two lines in a row agree on them.
            if mark == "\t" or (mark and shapes[row + 1] in (shapes[row], shapes[row + 2])):
                found[mark] += [
                    (
                        first_line + row,
                        column,
                        start + it.start(it.lastindex or 0),
                        it[1] or it[2] or "",
                    )
                    for column, it in enumerate(cells)
                ]
            start += len(line) + 1
        headed = []
        for mark, placed in found.items():
            if placed:
                rows, columns, starts, texts = zip(*placed, strict=True)
                for at, heading in self._headings[mark].read(rows, columns, texts).items():
                    headed.append((Piece(starts[at], starts[at] + len(texts[at]), LOGGED), heading))
        return sorted(headed, key=lambda it: it[0].start)


def _split(line: str) -> tuple[str, list[re.Match[str]]]:
    """Return a line's separator and its cells, if it may be a row of a table."""
    if line.startswith("--"):
        line = line.replace("+", "|")  # The rule under the headings of a printed query.
    marks = ["\t"] if "\t" in line.strip() else _SEPARATOR.findall(line)
    if not marks or _NO_ROW.search(line):
        return "", []
    mark = max(_CELLS, key=marks.count)
    return mark, list(_CELLS[mark].finditer(line))


class _Lines:
    """Says where a value is. The first text is the whole, and the others start at `cells`."""

    def __init__(self, text: str, first: int, cells: list[int]) -> None:
        self._text = text
        self._first = first
        self._cells = cells

    @cached_property
    def _starts(self) -> list[int]:
        text = LOGGED.decode(self._text)
        return [0, *(found.end() for found in re.finditer("\n", text))]

    def locate(self, index: int, offset: int) -> str:
        offset += self._cells[index - 1] if index else 0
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
