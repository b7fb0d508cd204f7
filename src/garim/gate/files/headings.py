"""Finds a table's headings: over their columns, under any title, or beside a value in a form."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Collection, Sequence
from itertools import compress, pairwise

from garim.formats.walk import Fields
from garim.gate.files.fields import Known, is_filled, is_label, known_by
from garim.gate.files.grid import Cells
from garim.gate.files.parts import has_its_own_subject, may_begin_parts, parts
from garim.gate.files.sideways import Sideways

_TOP_ROWS = 60
"""Headings are looked for in this many rows at the top, and in a few after each empty row."""
_ROWS_AFTER_GAP = 3
_FORM_REACH = 4
_DATA = re.compile(r"\d\d|@")


class TableHeadings:
    """Follows one table, or several on one sheet. In doubt, a column keeps its heading."""

    def __init__(
        self,
        kinds: Collection[str],
        looks_like: Callable[[str, str], bool],
        notice: Callable[[Sequence[str], Fields], object],
    ) -> None:
        """Only the headings of `kinds` are given, and `notice` is shown them first.

        `looks_like(kind, text)` says whether the detectors find that kind in `text`.
        """
        self._kinds = kinds
        self._looks_like = looks_like
        self._notice = notice
        self._over: dict[int, str] = {}
        self._taken: set[int] = set()
        """The columns that have a heading of their own, personal or not."""
        self._last_row: int | None = None
        self._watched = _TOP_ROWS
        self._widest = 0
        self._filled_above: set[int] = set()
        self._may_be_title = False
        self._sideways = Sideways(looks_like)

    def read(self, rows: Sequence[int], columns: Sequence[int], texts: Sequence[str]) -> Fields:
        if not self._kinds:
            return {}
        cells = Cells(rows, columns, texts)
        fields: dict[int, str] = {}
        done = 0
        for row in sorted(set(compress(rows, texts))):
            if self._last_row is not None and row > self._last_row + 1:
                self._watched, self._widest = max(self._watched, _ROWS_AFTER_GAP), 0
                self._sideways.end()
            self._last_row = row
            if self._watched:
                self._watched -= 1
                start, end = bisect_left(rows, row), bisect_right(rows, row)
                fields |= self._under_headings(cells, done, start)
                fields |= self._read_row(cells, start, end)
                done = end
        fields |= self._under_headings(cells, done, len(texts))
        # A heading merged over several columns is stored in the first of them.
        for at in may_begin_parts(texts, fields):
            fields |= parts(cells, at, fields[at], self._taken)
        self._notice(texts, fields)
        return fields

    @property
    def columns(self) -> Collection[int] | None:
        return None if self._kinds and self._watched else self._wanted()

    def skim(
        self, rows: int, last_row: int, columns: Sequence[int], texts: Sequence[str]
    ) -> Fields | None:
        if self._kinds and self._last_row != last_row - rows:
            return None
        fields = self._under_headings(Cells((), columns, texts), 0, len(texts))
        if may_begin_parts(texts, fields):
            return None
        self._last_row = last_row
        self._notice(texts, fields)
        return fields

    def _wanted(self) -> dict[int, str]:
        known = {column: known_by(heading) for column, heading in self._over.items()}
        return {
            column: self._over[column]
            for column, it in known.items()
            if it and it.kind in self._kinds
        }

    def _under_headings(self, cells: Cells, start: int, end: int) -> dict[int, str]:
        if start == end or not (over := self._wanted()):
            return {}
        texts = cells.texts
        return {
            at: heading
            for at, heading in enumerate(map(over.get, cells.columns[start:end]), start)
            if heading and texts[at] and texts[at] != heading
        }

    def _read_row(self, cells: Cells, start: int, end: int) -> dict[int, str]:
        _, columns, texts = cells
        filled = [at for at in range(start, end) if texts[at].strip()]
        labels = {at: known for at in filled if (known := known_by(texts[at]))}
        words_only = not any(_DATA.search(texts[at]) for at in filled)
        wider = len(filled) > self._widest
        if (self._may_be_title and len(filled) > 1 and (labels or words_only)) or (
            not self._widest and words_only and self._ends_the_table(cells, filled)
        ):
            self._over, self._taken = {}, set()
        # The lower tier of a two-row heading has labels where the upper has none.
        lower_tier = 2 * len(labels) > len(filled) and not self._filled_above.issuperset(
            columns[at] for at in labels
        )
        beside = {
            value: texts[label]
            for label, value in pairwise(filled)
            if label in labels and value not in labels
            if self._is_form(cells, label, value, labels[label])
        }
        for label, value in pairwise(filled):
            if label in labels:
                beside |= parts(cells, value, texts[label])
        across = self._sideways.read(cells, filled)
        if across:
            self._watched = max(self._watched, _TOP_ROWS)
        heads = not beside and (wider or lower_tier) and (words_only or not self._over)
        if heads and across:
            heads = not self._sideways.labels_run_down(cells, filled[0])
        fields = self._under_headings(cells, start, end) | beside | across
        if heads:
            fields = {at: heading for at, heading in fields.items() if at not in labels}
            self._over |= {columns[at]: texts[at] for at in labels}
            self._taken |= {columns[at] for at in filled if has_its_own_subject(texts[at])}
        self._may_be_title = heads and len(filled) == len(labels) == len(self._over) == 1
        self._widest = max(self._widest, 0 if beside else len(filled))
        self._filled_above = {columns[at] for at in filled}
        return fields

    def _ends_the_table(self, cells: Cells, filled: list[int]) -> bool:
        """Say whether a row has words where the table above it had numbers, or is all labels."""
        return (len(filled) > 1 and all(is_label(cells.text(at)) for at in filled)) or any(
            (known := known_by(self._over.get(cells.columns[at], "")))
            and not known.wordy
            and is_filled(cells.texts[at])
            for at in filled
        )

    def _is_form(self, cells: Cells, label: int, value: int, known: Known) -> bool:
        """A label's value is beside it if that looks the part, or if labels run down the page."""
        text = cells.texts[value].strip()
        if not known.fits(text):
            return False
        if not known.wordy:
            return self._looks_like(known.kind, f"{cells.texts[label]}: {text}")
        below = [(it, known_by(it)) for it in map(cells.text, cells.below(label, _FORM_REACH))]
        if any(not other and self._looks_like(known.kind, it) for it, other in below[:1]):
            return False
        if any(other and other.kind != known.kind for _, other in below):
            return True
        return not self._over and self._looks_like(known.kind, text)
