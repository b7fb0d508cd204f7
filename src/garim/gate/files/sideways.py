"""Tables whose headings run down the left, with a column for each person."""

from collections.abc import Callable, Sequence

from garim.columns.suggest import is_heading_word
from garim.gate.files.fields import Known, is_filled, is_label, known_by
from garim.gate.files.grid import Cells

_REACH = 30
"""How many rows below a row of names the row that shows the table's direction may be."""


class Sideways:
    """`이름|노을|소리` could be a row of headings, or a form. A row of values that the detectors
    know, such as `연락처|1048217006|1048217007`, shows that it is neither. So do labels
    under `이름`, where names would be."""

    def __init__(self, looks_like: Callable[[str, str], bool]) -> None:
        self._looks_like = looks_like
        self._reaches: dict[int, int] = {}
        """For a column of labels, the last column in which one of them had a value."""

    def end(self) -> None:
        self._reaches = {}

    def read(self, cells: Cells, filled: Sequence[int]) -> dict[int, str]:
        """Return the heading of each value in a row. A group's name may stand before the label."""
        for label in filled[:2]:
            known = known_by(cells.texts[label])
            if known and (values := self._values(cells, label, known)):
                return dict.fromkeys(values, cells.texts[label])
        return {}

    def labels_run_down(self, cells: Cells, first: int) -> bool:
        """Say whether a row's first cell has mostly labels under it, such as 부서, not values."""
        below = list(filter(is_filled, map(cells.text, cells.below(first, _REACH))))
        return 2 * sum(map(is_heading_word, below)) > len(below)

    def _values(self, cells: Cells, label: int, known: Known) -> list[int]:
        after, column = list(cells.after(label)), cells.columns[label]
        if len(after) < 2:
            return []
        reach = self._reaches.get(column, -1)
        if reach < cells.columns[after[-1]]:
            reach = max(reach, self._reach(cells, label))
        second = cells.columns[after[1]]
        if reach < second:
            reach = self._reach_below(cells, label, known)
        if reach < second and known.kind == "person" and self._heads_labels(cells, label, after):
            reach = cells.columns[after[-1]]
        if reach < second:
            return []
        self._reaches[column] = reach
        # Past the columns that are known to be people's, another label ends the row's values.
        values = []
        for at in after:
            text = cells.text(at)
            if known.fits(text) and not _is_heading(text):
                values.append(at)
            elif cells.columns[at] > reach and is_filled(text):
                break
        return values

    def _heads_labels(self, cells: Cells, label: int, after: Sequence[int]) -> bool:
        """Say whether labels run down from a label, and none runs across."""
        if any(is_label(cells.text(at)) for at in after):
            return False
        below = list(filter(is_filled, map(cells.text, cells.below(label, _REACH))))
        return 2 * sum(map(is_label, below)) > len(below)

    def _reach_below(self, cells: Cells, label: int, known: Known) -> int:
        reach, row = -1, cells.rows[label]
        for at in cells.below(label, _REACH):
            text = cells.text(at)
            row += 1
            if cells.rows[at] != row or not text:
                break
            if known_by(text):
                reach = max(reach, self._reach(cells, at))
            elif self._looks_like(known.kind, text):
                break  # The label heads this column.
        return reach

    def _reach(self, cells: Cells, label: int) -> int:
        """Return the column at which the values after a label end, if the detectors know them."""
        heading = cells.text(label)
        known, found = known_by(heading), []
        for at in cells.after(label):
            text = cells.text(at)
            if not is_filled(text.lstrip("+(")):
                continue
            if not known or not known.fits(text) or _is_heading(text):
                break
            if not self._looks_like(known.kind, text if known.wordy else f"{heading}: {text}"):
                break
            found.append(cells.columns[at])
        # One word is too often taken for a name.
        return found[-1] if known and len(found) > known.wordy else -1


def _is_heading(text: str) -> bool:
    """김주민 reads as a heading too, but only by its ending."""
    return bool(known_by(text)) and (text.isascii() or is_label(text) or len(text) > 3)
