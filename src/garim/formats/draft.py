"""A source text, the places in it where text lives, and the way back from edits to the source.

Only the edited characters are replaced, so everything else stays as it was stored.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from garim.formats.codings import VERBATIM, Coding
from garim.formats.walk import Walk
from garim.tokens.edits import Edit, edited


class Piece(NamedTuple):
    """`source[start:end]` holds text in `coding`."""

    start: int
    end: int
    coding: Coding = VERBATIM


Place = Sequence[Piece | str]
"""Pieces that read as one text. A string stands for markup that reads as it, such as a tab."""


class Cell(NamedTuple):
    row: int
    column: int
    place: int


def headed(cells: Sequence[Cell], texts: Sequence[str], walk: Walk) -> dict[int, str]:
    """Return the heading over each of a table's places that has one."""
    rows, columns = [cell.row for cell in cells], [cell.column for cell in cells]
    fields = walk.editor.headings().read(rows, columns, [texts[cell.place] for cell in cells])
    return {cells[index].place: heading for index, heading in fields.items()}


class Draft:
    """Collects places, has them edited in one batch, and returns the new source."""

    def __init__(self, source: str, root: "Draft | None" = None) -> None:
        self.source = source
        self._root: Draft = root or self
        self._splices: list[Edit] = []
        self._followers: list[tuple[int, int, Edit]] = []
        # The rest is kept at the root alone, for every draft within it.
        self._places: list[tuple[Draft, Place]] = []
        self._texts: list[str] = []
        self._fields: dict[int, str] = {}
        self._tables: list[Sequence[Cell]] = []
        self._within: list[tuple[Draft, Piece, Draft]] = []
        self._shown: list[int | str] = []

    def read(self, piece: Piece) -> str:
        return piece.coding.decode(self.source[piece.start : piece.end])

    def add(self, place: Place, field: str | None = None) -> int:
        """Have `place` checked, under the name `field`. Return its number."""
        root = self._root
        number = len(root._places)
        root._places.append((self, place))
        root._texts.append("".join([p if isinstance(p, str) else self.read(p) for p in place]))
        if field:
            root._fields[number] = field
        return number

    def add_apart(self, place: Place) -> None:
        """Check a place once more with its pieces apart, if joining them may have run two values
        together. For markup that does not say which tags begin a new line."""
        if len(place) < 2:
            return
        pieces = [it for it in place if isinstance(it, str) or it.start < it.end]
        junctions = (
            self.source[left.end - 1] + self.source[right.start]
            for left, right in pairwise(pieces)
            if isinstance(left, Piece) and isinstance(right, Piece)
        )
        if any(map(str.isalnum, junctions)):
            self.add([item for piece in pieces for item in (piece, "\n")])

    def add_table(self, cells: Sequence[Cell]) -> None:
        """Say that places already added form a table, row after row."""
        self._root._tables.append(cells)

    def within(self, piece: Piece) -> "Draft":
        """Return a draft of the piece's decoded text, for a language held inside another."""
        inner = Draft(self.read(piece), self._root)
        self._root._within.append((self, piece, inner))
        return inner

    def splice(self, start: int, end: int, raw: str) -> None:
        """Replace a stretch of the source outright."""
        self._splices.append(Edit(start, end, raw))

    def follow(self, start: int, end: int, splice: Edit) -> None:
        """Make `splice` too if anything in `source[start:end]` changes."""
        self._followers.append((start, end, splice))

    def show(self, *items: int | str) -> None:
        """Put places, by number, and the layout between them into the transcript."""
        self._root._shown += items

    def rewrite(self, walk: Walk) -> str:
        """Have every place edited, and return the source with the edits in it."""
        for cells in self._tables:
            self._fields |= headed(cells, self._texts, walk)
        changes = walk.editor.edits(self._texts, self._fields) if self._texts else {}
        if walk.transcript is not None:
            walk.show("".join(self._transcript(changes)))
        for number, edits in sorted(changes.items()):
            draft, place = self._places[number]
            draft._take(place, edits)
        for outer, piece, inner in reversed(self._within):
            if inner._splices:
                outer._take([piece], inner._settled())
        return edited(self.source, self._settled()) if self._splices else self.source

    def _transcript(self, changes: Mapping[int, Sequence[Edit]]) -> Iterator[str]:
        for item in self._shown:
            yield (
                item if isinstance(item, str) else edited(self._texts[item], changes.get(item, ()))
            )

    def _take(self, place: Place, edits: Sequence[Edit]) -> None:
        """Put each replacement where its value began, and cut the rest from the later pieces."""
        offset = first = 0
        placed = -1
        for piece in place:
            text = piece if isinstance(piece, str) else self.read(piece)
            end = offset + len(text)
            while first < len(edits) and edits[first][1] <= offset:
                first += 1
            if text and not isinstance(piece, str):
                local = []
                index = first
                while index < len(edits) and edits[index][0] < end:
                    start, stop, replacement = edits[index]
                    new = replacement if index > placed else ""
                    local.append(Edit(max(start, offset) - offset, min(stop, end) - offset, new))
                    placed = index
                    index += 1
                if local:
                    self._store(piece, text, local)
            offset = end

    def _store(self, piece: Piece, text: str, edits: Sequence[Edit]) -> None:
        write = piece.coding.write
        if piece.coding.whole:
            self.splice(piece.start, piece.end, write(edited(text, edits)))
            return
        stored = _stored_offsets(self.source, piece)
        for start, end, replacement in edits:
            self.splice(stored(start), stored(end), write(replacement))

    def _settled(self) -> list[Edit]:
        starts = sorted(splice[0] for splice in self._splices)
        followers = [
            splice
            for start, end, splice in self._followers
            if bisect_left(starts, start) < bisect_left(starts, end)
        ]
        return list(_disjoint([*self._splices, *followers]))


def _stored_offsets(source: str, piece: Piece) -> Callable[[int], int]:
    """Map an offset in the piece's decoded text to one in the source."""
    decoded, stored = [0], [piece.start]
    if piece.coding.escape:
        for found in piece.coding.escape.finditer(source, piece.start, piece.end):
            length = found.start() - stored[-1] + len(piece.coding.read(found[0]))
            decoded.append(decoded[-1] + length)
            stored.append(found.end())

    def offset(at: int) -> int:
        index = bisect_right(decoded, at) - 1
        return stored[index] + at - decoded[index]

    return offset


def _disjoint(splices: Iterable[Edit]) -> Iterator[Edit]:
    """Order splices. Where two readings of one text overlap, the wider wins and none is left."""
    done = 0
    for start, end, raw in sorted(splices, key=lambda it: (it[0], it[0] < it[1], -it[1])):
        if end > done or start >= done:
            yield Edit(max(start, done), end, raw)
            done = end
