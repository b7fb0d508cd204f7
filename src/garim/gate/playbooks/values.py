"""What `{{ references }}` stand for at one step of a run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal
from typing import Any

from garim.columns.cells import cell_text
from garim.errors import InputRefused
from garim.formats.writing.blocks import Table
from garim.gate.playbooks.reshaping import position
from garim.policy.playbooks.references import BRACES, DATES, ROW, Reference, filled
from garim.policy.playbooks.steps import RepeatedStep
from garim.store.runs.rows import Result

MAX_REPEATS = 1000


@dataclass(frozen=True)
class Values:
    """Only the playbook's own text is searched for references, never what they bring in."""

    results: Mapping[str, Result]
    today: date
    row: Table | None = None

    def table(self, step: str) -> Table:
        result = self.results[step]
        return Table(result.columns or (), result.rows)

    def repeats(self, step: RepeatedStep) -> list[Values]:
        """Return the values for each time that the step is done."""
        if not step.for_each:
            return [self]
        columns, rows = self.table(step.for_each)
        if len(rows) > MAX_REPEATS:
            raise InputRefused(f"for_each takes at most {MAX_REPEATS:,} rows; narrow the table")
        return [replace(self, row=Table(columns, [row])) for row in rows]

    def whole_table(self, written: str) -> Table | None:
        """Return the table that `written` refers to, if that is all it does."""
        reference = Reference.read(written)
        result = self.results.get(reference.name) if reference and not reference.column else None
        return self.table(result.id) if result and result.columns is not None else None

    def fill(self, value: object) -> Any:
        """Fill every string. One that is a reference alone keeps the type of what it names."""
        return filled(value, self._value)

    def json(self, value: object) -> Any:
        """As `fill`, in the types that JSON has."""
        return filled(value, lambda written: _plain(self._value(written)), _plain)

    def text(self, written: str) -> str:
        return BRACES.sub(lambda match: _text(self._value(match[0])), written)

    def _value(self, written: str) -> object:
        reference = Reference.read(written)
        if reference is None:
            return self.text(written)
        if reference.name in DATES:
            return reference.day(self.today)
        if reference.column:
            table = self.row if reference.name == ROW and self.row else self.table(reference.name)
            index = position(table, reference.column)
            cells = [row[index] for row in table.rows]
            return cells[0] if reference.name == ROW else cells
        return as_text(self.results[reference.name])


def as_text(result: Result) -> str:
    if result.columns is None:
        return result.file or result.text or ""
    return markdown(Table(result.columns, result.rows))


def markdown(table: Table) -> str:
    lines: list[Sequence[object]] = [table.columns, ["---"] * len(table.columns), *table.rows]
    cells = ([" ".join(_text(c).split()).replace("|", "\\|") for c in line] for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)


def _text(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(_text(each) for each in value if each is not None)
    if isinstance(value, float) and not value.is_integer():
        value = float(f"{value:.15g}")  # As a spreadsheet shows it: 0.3, not 0.30000000000000004.
    return "" if value is None else cell_text(value)


def _plain(value: object) -> object:
    if isinstance(value, list):
        return list(map(_plain, value))
    if isinstance(value, Decimal):
        return int(value) if value.is_finite() and value == int(value) else float(value)
    return value if isinstance(value, str | int | float | None) else str(value)
