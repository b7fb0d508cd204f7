"""A source text, the places in it where text lives, and the way back from edits to the source.

Only the edited characters are replaced, so everything else stays as it was stored.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from garim.formats.codings import VERBATIM, Coding
from garim.formats.walk import Headings, Walk
from garim.tokens.edits import Edit, edited

_MOST_WAITING = 200_000
"""Past this many places, `relieve` has them edited."""


class Piece(NamedTuple):
    """`source[start:end]` holds text in `coding`."""

    start: int
    end: int
    coding: Coding = VERBATIM


type Place = Sequence[Piece | str]
"""Pieces that read as one text. A string stands for markup that reads as it, such as a tab."""


class Cell(NamedTuple):
    row: int
    column: int
    place: int


def headed(cells: Sequence[Cell], texts: Sequence[str], headings: Headings) -> dict[int, str]:
    """Return the heading over each of a table's places that has one."""
    if not cells:
        return {}
    rows, columns, places = zip(*cells, strict=True)
    fields = headings.read(rows, columns, [texts[place] for place in places])
    return {places[index]: heading for index, heading in fields.items()}


@dataclass(slots=True)
class _Waiting:
    """The places that have yet to be edited, of a draft and of every draft within it."""

    drafts: list[Draft] = field(default_factory=list)
    places: list[Place] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)
    fields: dict[int, str] = field(default_factory=dict)
    tables: list[tuple[Sequence[Cell], Headings | None]] = field(default_factory=list)
    within: list[tuple[Draft, Piece, Draft]] = field(default_factory=list)
    shown: list[int | str] = field(default_factory=list)


class Draft:
    """Collects places, has them edited in one batch, and returns the new source."""

    __slots__ = ("_followers", "_outermost", "_repeats", "_splices", "_waiting", "source")

    def __init__(self, source: str, outer: Draft | None = None) -> None:
        self.source = source
        self._outermost = outer is None
        self._waiting: _Waiting = outer._waiting if outer else _Waiting()
        self._splices: list[Edit] = []
        self._followers: list[tuple[int, int, Edit]] = []
        self._repeats: dict[str, list[int]] = {}

    def read(self, piece: Piece) -> str:
        start, end, coding = piece
        return coding.decode(self.source[start:end])

    def add(self, place: Place, field: str | None = None) -> int:
        """Have `place` checked, under the name `field`. Return its number."""
        if len(place) == 1 and not isinstance(place[0], str):
            text = self.read(place[0])
        else:
            text = "".join([it if isinstance(it, str) else self.read(it) for it in place])
        waiting = self._waiting
        number = len(waiting.texts)
        waiting.drafts.append(self)
        waiting.places.append(place)
        waiting.texts.append(text)
        if field:
            waiting.fields[number] = field
        return number

    def is_new(self, start: int, end: int) -> bool:
        """Say whether a stretch is met for the first time, and has to be read.

        If not, it gets the changes that the first one gets. Keys and tags repeat in every row.
        """
        starts = self._repeats.setdefault(self.source[start:end], [])
        starts.append(start)
        return len(starts) == 1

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
            self.add([*(piece, "\n") for piece in pieces])

    def add_table(self, cells: Sequence[Cell], headings: Headings | None = None) -> None:
        """Say that places already added form a table, or go on with that of `headings`."""
        self._waiting.tables.append((cells, headings))

    def within(self, piece: Piece) -> Draft:
        """Return a draft of the piece's decoded text, for a language held inside another."""
        inner = Draft(self.read(piece), self)
        self._waiting.within.append((self, piece, inner))
        return inner

    def splice(self, start: int, end: int, raw: str) -> None:
        """Replace a stretch of the source outright."""
        self._splices.append(Edit(start, end, raw))

    def follow(self, start: int, end: int, splice: Edit) -> None:
        """Make `splice` too if anything in `source[start:end]` changes."""
        self._followers.append((start, end, splice))

    def show(self, *items: int | str) -> None:
        """Put places, by number, and the layout between them into the transcript."""
        self._waiting.shown += items

    @property
    def crowded(self) -> bool:
        """Whether so many places wait that the reader should `relieve` it when it can."""
        return self._outermost and len(self._waiting.texts) > _MOST_WAITING

    def relieve(self, walk: Walk) -> None:
        """Have the places so far edited. Their numbers, and the drafts within, are then void."""
        waiting, self._waiting = self._waiting, _Waiting()
        texts, editor = waiting.texts, walk.editor
        for cells, headings in waiting.tables:
            waiting.fields |= headed(cells, texts, headings or editor.headings())
        changes = editor.edits(texts, waiting.fields) if texts else {}
        if walk.transcript is not None:
            for it in waiting.shown:
                walk.show(it if isinstance(it, str) else edited(texts[it], changes.get(it, ())))
        for number, edits in sorted(changes.items()):
            draft, place = waiting.drafts[number], waiting.places[number]
            if len(place) == 1 and not isinstance(place[0], str):
                draft._store(place[0], texts[number], edits)
            else:
                draft._take(place, edits)
        for outer, piece, inner in reversed(waiting.within):
            if inner._splices:
                outer._take([piece], inner._settled())

    def rewrite(self, walk: Walk) -> str:
        """Have every place edited, and return the source with the edits in it."""
        self.relieve(walk)
        return edited(self.source, self._settled()) if self._splices else self.source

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
        first, last, coding = piece
        if coding.whole:
            self.splice(first, last, coding.write(edited(text, edits)))
        elif len(text) == last - first or edits[0][1] - edits[0][0] == len(text):
            # With no escape, or with an edit of the whole, offsets need no mapping.
            for start, end, new in edits:
                self.splice(first + start, last - len(text) + end, coding.write(new))
        else:
            stored = _stored_offsets(self.source, piece)
            for start, end, new in edits:
                self.splice(stored(start), stored(end), coding.write(new))

    def _settled(self) -> list[Edit]:
        splices = sorted(self._splices)
        splices += [
            Edit(start + at - first, end + at - first, raw)
            for stretch, (first, *others) in self._repeats.items()
            for start, end, raw in _starting_in(splices, first, first + len(stretch))
            for at in others
        ]
        splices.sort()
        splices += [
            it for start, end, it in self._followers if any(_starting_in(splices, start, end))
        ]
        return list(_disjoint(splices))


def _starting_in(splices: list[Edit], start: int, end: int) -> Iterator[Edit]:
    first, last = bisect_left(splices, (start,)), bisect_left(splices, (end,))
    return map(splices.__getitem__, range(first, last))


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
