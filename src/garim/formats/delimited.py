"""CSV and its relatives, streamed. Quoting, line ends and untouched cells stay as they were."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate, chain
from typing import IO

from garim.formats.text import batches, rewrite_text
from garim.formats.walk import Walk
from garim.tokens.edits import edited

_DELIMITERS = ",\t;|"
_QUOTED = r'"[^"]*+(?:""[^"]*+)*+'
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
# Two numbers with only a space between them are no formula, so this opens as text.
_SPACED_PHONE = re.compile(r"\+\d+ [\d(][\d ().-]*")
_TEXT_FORMULA = re.compile(r'="([^"]*)"')
"""How exports keep a spreadsheet from dropping a leading zero."""


def rewrite(source: IO[bytes], target: IO[bytes], walk: Walk) -> None:
    rewrite_text(source, target, walk, _rewrite)


def as_text(value: str) -> str:
    """Return `value` so that a spreadsheet that opens the CSV does not compute it."""
    return f"'{value}" if _FORMULA.match(value) and not _SPACED_PHONE.fullmatch(value) else value


def _rewrite(blocks: Iterator[str], walk: Walk) -> Iterator[str]:
    head = next(blocks, "")
    table = _Table(_delimiter(head), walk)
    for text in batches(chain([head], blocks), walk, table.cut):
        yield table.rewrite(text)


def _delimiter(head: str) -> str:
    """Return the one that Excel's `sep=` line names, or else the one most lines agree on."""
    if declared := re.match(r"sep=(.)\r?\n", head):
        return declared[1]
    lines = re.sub(_QUOTED + '"', "", head).splitlines()[:200]

    def agreement(delimiter: str) -> tuple[int, int]:
        counts = Counter(line.count(delimiter) for line in lines if delimiter in line)
        return max(((agreeing, count) for count, agreeing in counts.items()), default=(0, 0))

    return max(_DELIMITERS, key=agreement)


class _Table:
    def __init__(self, delimiter: str, walk: Walk) -> None:
        mark = re.escape(delimiter)
        cell = rf'(?: *{_QUOTED}(?:"|\Z))?+[^{mark}\r\n]*+'
        self._cell = re.compile(rf"({cell})({mark}|\r\n?|\n|\Z)")
        self._records = re.compile(rf"(?:{cell}(?:{mark}{cell})*+(?:\r?\n|\r(?=[^\n])))*+")
        self._separator = re.compile(rf"({mark}|\r\n?|\n)")
        self._needs_quotes = re.compile(rf'[{mark}"\r\n]')
        self._delimiter = delimiter
        self._walk = walk
        self._headings = walk.editor.headings()
        self._row = 0

    def cut(self, text: str) -> int:
        if '"' not in text and "\n" in text:
            return text.rfind("\n") + 1
        records = self._records.match(text)
        return records.end() if records else 0

    def rewrite(self, text: str) -> str:
        if '"' in text:
            parts = [*pair for pair in self._cell.findall(text)]
        else:
            parts = [*self._separator.split(text), ""]
        stored = parts[::2]
        last = [end != self._delimiter for end in parts[1::2]]
        rows = list(accumulate(last, initial=self._row))
        self._row = rows.pop() - (not parts[-1])
        columns = list(accumulate(last[:-1], lambda at, ends: 0 if ends else at + 1, initial=0))
        texts = stored
        if '"' in text:
            texts = [
                self._unquoted(cell, row) if '"' in cell else cell
                for cell, row in zip(stored, rows, strict=True)
            ]
        self._walk.locate = lambda index, _: f"row {rows[index] + 1}, column {columns[index] + 1}"
        fields = self._headings.read(rows, columns, texts)
        for index, edits in self._walk.editor.edits(texts, fields).items():
            old = texts[index]
            new = edited(old, edits)
            if stored[index] == f'="{old}"' and not self._needs_quotes.search(new):
                parts[2 * index] = f'="{new}"'
                continue
            if not edits[0][0] or not _FORMULA.match(old) or old[0] in "=@":
                new = as_text(new)
            if old != stored[index] or self._needs_quotes.search(new):
                new = '"' + new.replace('"', '""') + '"'
            parts[2 * index] = new
        return "".join(parts)

    def _unquoted(self, cell: str, row: int) -> str:
        opened = cell.lstrip(" ")
        if opened[0] != '"':
            return _bare(cell)
        inner = re.match(_QUOTED, opened)
        if inner is None or inner.end() == len(opened):
            raise self._walk.refusal(f"has a quote in row {row + 1} that is never closed")
        return _bare(inner[0][1:].replace('""', '"') + opened[inner.end() + 1 :])


def _bare(cell: str) -> str:
    formula = cell.startswith("=") and _TEXT_FORMULA.fullmatch(cell)
    return formula[1] if formula else cell
