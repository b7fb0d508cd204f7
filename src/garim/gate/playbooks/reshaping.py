"""Joining, filtering, totalling and sorting a masked table. No I/O.

A token can be matched and counted. Whatever would need the value behind it is refused, since the
result would look right and be wrong.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date, datetime
from decimal import Decimal, InvalidOperation
from typing import Any, Literal

from garim.columns.matching import folded
from garim.errors import InputRefused
from garim.formats.writing.blocks import Table, is_number
from garim.policy.fields import did_you_mean
from garim.policy.playbooks.steps import ReshapeStep

MAX_CELLS = 10_000_000
type Masking = Callable[[str], Literal["token", "opaque"] | None]
"""Says whether a cell is masked: a `token` is equal where the values are, `opaque` is not."""


def position(table: Table, column: str) -> int:
    """Return where a column stands. Case and width count only where they tell two apart."""
    exact = [i for i, name in enumerate(table.columns) if name == column]
    found = exact or [i for i, n in enumerate(table.columns) if folded(n) == folded(column)]
    if len(found) > 1:
        raise InputRefused(f'two columns are called "{column}"; give one an alias')
    if not found:
        mend = did_you_mean(column, table.columns) or f"; there are: {', '.join(table.columns)}"
        raise InputRefused(f'no column is called "{column}"{mend}')
    return found[0]


class Reshaping:
    """One reshape step. `where` is the step's, with its references filled in."""

    def __init__(self, step: ReshapeStep, where: Mapping[str, Any], masking: Masking) -> None:
        self._step = step
        self._where = where
        self._masking = masking

    def __call__(self, table: Table, other: Table | None = None) -> Table:
        step = self._step
        if other:
            table = self._joined(table, other)
        for column, wanted in self._where.items():
            table = self._filtered(table, column, wanted)
        if step.group_by or step.totals:
            table = self._totalled(table, (*step.group_by, *filter(None, [step.pivot])))
        if step.pivot:
            table = _pivoted(table)
        rows = list(table.rows)
        for column in reversed(step.sort):
            rows = self._sorted(Table(table.columns, rows), column)
        table = Table(table.columns, rows[: step.limit])
        if not step.columns:
            return table
        kept = [position(table, column) for column in step.columns]
        return Table(list(step.columns.values()), [[row[i] for i in kept] for row in table.rows])

    def _cells(self, table: Table, column: str, use: str, tokens: bool = False) -> list[Any]:
        index = position(table, column)
        cells = [row[index] for row in table.rows]
        found = {self._masking(cell) for cell in set(cells) if isinstance(cell, str)}
        if "opaque" in found or ("token" in found and not tokens):
            raise InputRefused(
                f'"{column}" is masked, so {use} cannot use it; do that in the query'
            )
        return cells

    def _keys(self, table: Table, columns: Sequence[str], use: str) -> list[tuple[Any, ...]]:
        cells = [self._cells(table, column, use, tokens=True) for column in columns]
        return list(zip(*cells, strict=True)) if cells else [()] * len(table.rows)

    def _joined(self, left: Table, right: Table) -> Table:
        """Keep every row on the left, once for each row on the right that matches it."""
        on = self._step.on
        shared = {position(right, column) for column in on}
        added = [i for i in range(len(right.columns)) if i not in shared]
        names = [right.columns[i] for i in added]
        names = [f"{self._step.join}_{name}" if name in left.columns else name for name in names]
        ours, theirs = self._keys(left, on, "join"), self._keys(right, on, "join")
        for place, column in enumerate(on):
            keys = (key[place] for key in (*ours, *theirs))
            if len({isinstance(key, str) for key in keys if key is not None}) > 1:
                raise InputRefused(
                    f'"{column}" is text or masked in one table and not in the other, so no row '
                    "would match; give both the same rule and type"
                )
        matches = defaultdict(list)
        for key, row in zip(theirs, right.rows, strict=True):
            if None not in key:
                matches[key].append([row[i] for i in added])
        found = [matches.get(key) or [[None] * len(added)] for key in ours]
        _limit(sum(map(len, found)), len(left.columns) + len(added))
        rows = [[*row, *more] for row, each in zip(left.rows, found, strict=True) for more in each]
        return Table([*left.columns, *names], rows)

    def _filtered(self, table: Table, column: str, wanted: Any) -> Table:
        # A reference to a column stands for a list, alone or among other choices.
        choices = [choice for each in _listed(wanted) for choice in _listed(each)]
        by_token = all(c is None or (isinstance(c, str) and self._masking(c)) for c in choices)
        cells = self._cells(table, column, "where", tokens=by_token)
        # SQLite keeps 5.0 as 5 beside 4.1, which equals only another float.
        filled = (cell for cell in cells if cell is not None)
        sample = max(filled, key=lambda cell: isinstance(cell, float), default=None)
        cells = [cell.date() if isinstance(cell, datetime) else cell for cell in cells]
        if isinstance(wanted, dict):
            low, high = (_like(sample, wanted[end], column) for end in ("min", "max"))
            keep = [cell is not None and _within(cell, low, high) for cell in cells]
        else:
            allowed = {_like(sample, choice, column) for choice in choices}
            keep = [cell in allowed for cell in cells]
        return Table(table.columns, [row for row, k in zip(table.rows, keep, strict=True) if k])

    def _totalled(self, table: Table, by: Sequence[str]) -> Table:
        groups: dict[tuple[Any, ...], list[int]] = {} if by else {(): []}
        for index, key in enumerate(self._keys(table, by, "group_by")):
            groups.setdefault(key, []).append(index)
        rows = [list(key) for key in groups]
        for function, column in self._step.measures.values():
            cells = self._measured(table, function, column)
            for row, members in zip(rows, groups.values(), strict=True):
                row.append(_TOTALS[function]([cells[i] for i in members if cells[i] is not None]))
        return Table([*by, *self._step.totals], rows)

    def _measured(self, table: Table, function: str, column: str | None) -> Sequence[Any]:
        if column is None:
            return table.rows
        if function == "count":
            index = position(table, column)
            return [row[index] for row in table.rows]
        cells = self._cells(table, column, function, tokens=function == "distinct")
        if function in ("sum", "mean") and not all(c is None or is_number(c) for c in cells):
            raise InputRefused(f'"{column}" does not hold numbers, so it has no {function}')
        return cells

    def _sorted(self, table: Table, column: str) -> list[Sequence[object]]:
        """Sort by `column`, or downwards by `-column`. Empty cells come last either way."""
        pairs = list(
            zip(self._cells(table, column.removeprefix("-"), "sort"), table.rows, strict=True)
        )
        filled = [pair for pair in pairs if pair[0] is not None]
        filled.sort(key=lambda pair: _rank(pair[0]), reverse=column.startswith("-"))
        return [row for _, row in filled] + [row for cell, row in pairs if cell is None]


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _rank(cell: Any) -> tuple[bool, Any]:
    """SQLite lets one column mix numbers and text."""
    return isinstance(cell, str), cell


def _within(cell: Any, low: Any, high: Any) -> bool:
    # A day as the upper end takes in that day's times, which text spells after the date.
    start = cell[:10] if isinstance(cell, str) and isinstance(high, _Day) else cell
    return (low is None or _rank(low) <= _rank(cell)) and (
        high is None or _rank(start) <= _rank(high)
    )


class _Day(str):
    """A date, written as the column's text is."""


def _like(sample: object, wanted: Any, column: str) -> Any:
    """Return `wanted` in the column's own type, since YAML guesses a type from the spelling."""
    if wanted is None or sample is None:
        return wanted
    try:
        if isinstance(sample, str):
            return _Day(wanted) if isinstance(wanted, date) else str(wanted)
        if isinstance(sample, date):
            return date.fromisoformat(str(wanted)[:10])
        if is_number(sample) and not isinstance(wanted, bool):
            return (float if isinstance(sample, float) else Decimal)(str(wanted))
        return wanted
    except ValueError, InvalidOperation:
        pass
    raise InputRefused(f'where: "{column}" holds {type(sample).__name__} values; give one of those')


def _pivoted(table: Table) -> Table:
    """The last column but one gives the new headings, and the last their cells."""
    found = sorted({row[-2] for row in table.rows}, key=lambda c: (c is None, _rank(c)))
    groups: dict[tuple[object, ...], dict[object, object]] = defaultdict(dict)
    for *key, heading, total in table.rows:
        groups[tuple(key)][heading] = total
    _limit(len(groups), len(found))
    rows = [[*key, *map(cells.get, found)] for key, cells in groups.items()]
    return Table([*table.columns[:-2], *("-" if c is None else str(c) for c in found)], rows)


def _limit(rows: int, columns: int) -> None:
    if rows * columns > MAX_CELLS:
        raise InputRefused(f"the result would have over {MAX_CELLS:,} cells; check on and pivot")


def _or_none(function: Callable[[list[Any]], object]) -> Callable[[list[Any]], object]:
    return lambda cells: function(cells) if cells else None


def _sum(cells: Iterable[Any]) -> Any:
    """Add in decimal, so that 0.1 and 0.2 make 0.3."""
    return sum(Decimal(str(cell)) if isinstance(cell, float) else cell for cell in cells)


_TOTALS: dict[str, Callable[[list[Any]], object]] = {
    "count": len,
    "distinct": lambda cells: len(set(cells)),
    "sum": _sum,
    "mean": _or_none(lambda cells: float(_sum(cells) / len(cells))),
    "min": _or_none(lambda cells: min(cells, key=_rank)),
    "max": _or_none(lambda cells: max(cells, key=_rank)),
}
