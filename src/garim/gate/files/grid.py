"""A batch of a table's cells, and the way from one cell to its neighbours."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple


class Cells(NamedTuple):
    """Whole rows, in order. A cell is known by its index."""

    rows: Sequence[int]
    columns: Sequence[int]
    texts: Sequence[str]

    def text(self, cell: int) -> str:
        return self.texts[cell].strip()

    def below(self, cell: int, reach: int) -> Iterator[int]:
        """Yield the cells in the next `reach` rows of a cell's column."""
        row, column = self.rows[cell], self.columns[cell]
        for below in range(row + 1, row + 1 + reach):
            end = bisect_right(self.rows, below)
            at = bisect_left(self.columns, column, bisect_left(self.rows, below), end)
            if at < end and self.columns[at] == column:
                yield at

    def after(self, cell: int) -> Iterator[int]:
        """Yield the cells to the right of one that are not blank."""
        return filter(self.text, range(cell + 1, bisect_right(self.rows, self.rows[cell])))
