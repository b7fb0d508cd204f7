"""One worksheet, a batch of whole rows at a time."""

import re
from itertools import compress, count
from typing import NamedTuple

from garim.formats.codings import CELL_TEXT
from garim.formats.excel import stretches
from garim.formats.excel.numbers import NumberFormats
from garim.formats.excel.plain_rows import ARITHMETIC, ROW_ATTRIBUTES, column_number, rewrite_plain
from garim.formats.excel.stretches import PLAIN_TEXT, PREFIX
from garim.formats.excel.strings import SharedStrings
from garim.formats.markup import Vocabulary
from garim.formats.walk import Fields, Walk
from garim.formats.xml import WellFormed
from garim.tokens.edits import edited

_CELL = re.compile(
    rf"(<({PREFIX})c(?:\s+(?:r=[\"']([A-Z]{{1,3}})(\d+)|s=[\"'](\d+)|t=[\"'](\w+)"
    r"|(?:cm|vm|ph)=[\"']\d{1,6})[\"'])*+\s*(?:/>|>\s*(<\2f\b[^>]*?(?:/>|>[^<]*+</\2f>))?\s*"
    r'(?:<\2v(?: xml:space="preserve")?>([^<]*+)</\2v>'
    rf"|<\2is>{PLAIN_TEXT}</\2is>|<\2v ?/>|(.*?))\s*</\2c>))",
    re.DOTALL,
)
_ROW_TAGS = re.compile(rf"(?:\s+|</{PREFIX}row>|<{PREFIX}row{ROW_ATTRIBUTES} ?/?>)*+")
_ROW_START = re.compile(rf"<{PREFIX}row\b")
_IS_ARITHMETIC = re.compile(ARITHMETIC).fullmatch
_FRACTION = re.compile(r"-?\d+\.\d+(?:[eE]-\d+)?").fullmatch


class _Cells(NamedTuple):
    """The groups of `_CELL` for each cell of a batch, and the gaps before and after the cells."""

    gaps: list[str]
    stored: list[str]
    prefixes: list[str]
    letters: list[str]
    row_numbers: list[str]
    styles: list[str]
    types: list[str]
    formulas: list[str]
    values: list[str]
    inline: list[str]
    rich: list[str]

    def as_text(self, at: int, text: str) -> str:
        """Return a cell so that it holds `text` as text, whatever its type was."""
        x = self.prefixes[at]
        position = f' r="{self.letters[at]}{self.row_numbers[at]}"' if self.letters[at] else ""
        style = f' s="{self.styles[at]}"' if self.styles[at] else ""
        if formula := self.formulas[at]:
            return f'<{x}c{position}{style} t="str">{formula}<{x}v>{text}</{x}v></{x}c>'
        string = f"<{x}is>{stretches.text_element(x, text)}</{x}is>"
        return f'<{x}c{position}{style} t="inlineStr">{string}</{x}c>'


class Sheet:
    def __init__(
        self, strings: SharedStrings, formats: NumberFormats, vocabulary: Vocabulary, walk: Walk
    ) -> None:
        self._strings = strings
        self._formats = formats
        self._vocabulary = vocabulary
        self._walk = walk
        self._headings = walk.editor.headings()
        self._row = 0
        self.well_formed = WellFormed(walk)

    def rewrite(self, batch: str) -> str:
        may_be_plain = self._walk.transcript is None and not self._formats.lays_out_digits
        if may_be_plain and (
            new := rewrite_plain(batch, self._headings, self._strings, self._walk)
        ):
            return new
        self.well_formed.feed(batch)
        parts = _CELL.split(batch)
        cells = _Cells(*(parts[at :: len(_Cells._fields)] for at in range(len(_Cells._fields))))
        rows, columns = self._positions(cells)
        texts, shared, numeric = self._texts(cells)
        fields = self._headings.read(rows, columns, texts)
        if self._walk.transcript is not None:
            self._show(rows, columns, texts, fields)
            return ""
        self._strings.fields |= {shared[at]: fields[at] for at in fields.keys() & shared.keys()}
        # `4821` may be a part of a phone here and a code elsewhere, so this cell stops sharing it.
        short = [at for at in fields if len(texts[at]) < 5 and texts[at].isdecimal()]
        self._strings.unshared.update(shared.pop(at) for at in short if at in shared)
        self._rewrite_formulas(cells)
        skipped = {
            at
            for at in numeric
            if at not in fields and not self._may_be_a_value(cells, at, texts[at])
        }
        rich = list(compress(count(), cells.rich))
        skipped.update(shared, rich)
        own = [at for at in compress(count(), texts) if at not in skipped]
        own_texts = [texts[at] for at in own]
        own_fields = {index: fields[at] for index, at in enumerate(own) if at in fields}
        changes = self._walk.editor.edits(own_texts, own_fields)
        for index, new in stretches.encoded(own_texts, changes).items():
            cells.stored[own[index]] = cells.as_text(own[index], new)
        stretches.rewrite_stretches(cells.stored, rich, self._vocabulary, self._walk, fields)
        unusual = [
            at for at in compress(count(), cells.gaps) if not _ROW_TAGS.fullmatch(cells.gaps[at])
        ]
        stretches.rewrite_stretches(cells.gaps, unusual, self._vocabulary, self._walk)
        return stretches.woven(cells.gaps, cells.stored)

    def _texts(self, cells: _Cells) -> tuple[list[str], dict[int, int], list[int]]:
        """Return what each cell shows, the shared strings' numbers, and which cells are numbers."""
        stored = zip(cells.inline, cells.values, strict=True)
        texts = stretches.decoded([inline or value or "" for inline, value in stored])
        filled = list(compress(enumerate(cells.types), cells.values))
        shared = {at: int(texts[at]) for at, kind in filled if kind == "s"}
        numeric = [at for at, kind in filled if kind is None or kind == "n"]
        for at, text in zip(shared, self._strings.texts(list(shared.values())), strict=True):
            texts[at] = text
        for at in compress(count(), cells.rich):
            texts[at] = CELL_TEXT.decode(stretches.visible(cells.rich[at]))
        for at in numeric:
            if cells.styles[at] in self._formats.codes or "E" in texts[at]:
                texts[at] = self._formats.shown(texts[at], cells.styles[at])
        return texts, shared, numeric

    def _may_be_a_value(self, cells: _Cells, at: int, shown: str) -> bool:
        """A number with no heading is read if it is long, or if it is no number at all."""
        if len(shown) < 9 and not shown.strip("-.0123456789"):
            return False
        return not (
            self._formats.is_date(cells.styles[at]) and shown != cells.values[at]
        ) and not _FRACTION(shown)

    def _rewrite_formulas(self, cells: _Cells) -> None:
        formulas = cells.formulas
        old = {
            at: formulas[at]
            for at in compress(count(), formulas)
            if not _IS_ARITHMETIC(formulas[at])
        }
        stretches.rewrite_stretches(formulas, list(old), self._vocabulary, self._walk)
        for at, formula in old.items():
            cells.stored[at] = cells.stored[at].replace(formula, formulas[at], 1)

    def _positions(self, cells: _Cells) -> tuple[list[int], list[int]]:
        if all(cells.letters):
            return list(map(int, cells.row_numbers)), list(map(column_number, cells.letters))
        # A cell may leave its position out, and then follows the one before it.
        rows, columns, column = [], [], 0
        for gap, name in zip(cells.gaps, cells.letters, strict=False):
            if started := len(_ROW_START.findall(gap)):
                self._row, column = self._row + started, 0
            column = column_number(name) if name else column + 1
            rows.append(self._row)
            columns.append(column)
        return rows, columns

    def _show(self, rows: list[int], columns: list[int], texts: list[str], fields: Fields) -> None:
        changes = self._walk.editor.edits(texts, fields)
        lines: dict[int, list[str]] = {}
        for at in compress(count(), texts):
            line = lines.setdefault(rows[at], [])
            line += [""] * (columns[at] - 1 - len(line))
            line.append(re.sub(r"[\t\r\n]+", " ", edited(texts[at], changes.get(at, ()))))
        self._walk.show("".join("\t".join(line) + "\n" for line in lines.values()))
