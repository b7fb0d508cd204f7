"""The tables that markup lays out, so that their cells are read under their headings."""

from dataclasses import dataclass, field

from garim.formats.draft import Cell, Draft, Place
from garim.formats.walk import Headings, Walk


@dataclass
class _Table:
    headings: Headings
    cells: list[Cell] = field(default_factory=list)
    row: int = 0
    column: int = 0
    span: int = 1
    places: list[int] | None = None
    """Those of the open cell."""
    covered: dict[int, int] = field(default_factory=dict)
    """For a column, the last row that a cell from above reaches."""


class Tables:
    """Takes the paragraphs of a document in order, told where tables, rows and cells are."""

    def __init__(self, draft: Draft, walk: Walk, shown: bool) -> None:
        self._draft = draft
        self._walk = walk
        self._shown = shown and walk.transcript is not None
        self._open: list[_Table] = []
        self.field: str | None = None
        """The heading over every paragraph, where the table around them is read elsewhere."""

    def add(self, place: Place, shown: bool = True) -> None:
        number = self._draft.add(place, self.field)
        places = self._open[-1].places if self._open else None
        if shown and self._shown:
            self._draft.show(*((number, "\n") if places is None else (" " * bool(places), number)))
        if places is not None:
            places.append(number)
        elif not self._open and self._draft.crowded:
            self._draft.relieve(self._walk)

    def open(self, part: str) -> None:
        if part == "table":
            self._open.append(_Table(self._walk.editor.headings()))
        elif self._open:
            table = self._open[-1]
            self.close("cell")
            if part == "row":
                self.close("row")
                table.row += 1
                if len(self._open) == 1 and self._draft.crowded:
                    self._draft.add_table(table.cells, table.headings)
                    self._draft.relieve(self._walk)
                    table.cells = []
            else:
                if table.column and self._shown:
                    self._draft.show("\t")
                while table.covered.get(table.column, -1) >= table.row:
                    table.column += 1
                table.places = []

    def close(self, part: str) -> None:
        if not self._open:
            return
        table = self._open[-1]
        if table.places is not None:
            for place in table.places:
                table.cells.append(Cell(table.row, table.column, place))
            table.column += table.span
            table.places, table.span = None, 1
        if part != "cell" and table.column:
            table.column = 0
            if self._shown:
                self._draft.show("\n")
        if part == "table":
            self._draft.add_table(table.cells, self._open.pop().headings)

    def finish(self) -> None:
        """Close the tables that the document left open."""
        while self._open:
            self.close("table")

    def span(self, columns: str | None, rows: str | None = None) -> None:
        """Say how many columns and rows the open cell takes."""
        if self._open:
            table = self._open[-1]
            table.span = _count(columns)
            if _count(rows) > 1:
                for column in range(table.column, table.column + min(table.span, 1000)):
                    table.covered[column] = table.row + _count(rows) - 1

    def move(self, column: str | None) -> None:
        """Say in which column the open cell is."""
        if self._open and column and column.isdecimal():
            self._open[-1].column = int(column)


def _count(text: str | None) -> int:
    return int(text) if text and text.isdecimal() and len(text) < 9 else 1
