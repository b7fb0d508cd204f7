"""Values that have passed the entrance. Only these can go into a prompt."""

import json
import sys
from collections.abc import Iterable, Sequence
from types import CodeType
from typing import Any, LiteralString, NoReturn, Self

from garim.errors import InputRefused


class Masked:
    """Text that a model may see. It is not a `str`, and only the gate makes one."""

    __slots__ = ("_text",)
    _text: str

    def __new__(cls, *args: NoReturn, **kwargs: NoReturn) -> Self:
        raise InputRefused("a Masked comes from the gate; call session.mask or session.query")

    def __init_subclass__(cls) -> None:
        if cls.__module__ != __name__:
            raise InputRefused("Masked cannot be subclassed")

    @property
    def text(self) -> str:
        return self._text

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"Masked({self.text!r})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Masked) and self.text == other.text

    def __hash__(self) -> int:
        return hash(self.text)

    def __reduce__(self) -> tuple[Any, ...]:
        return _vouch, (self._text,)


class MaskedTable(Masked):
    """Rows that a model may see. `.text` is the table as JSON.

    `columns` and `rows` are the caller's copies: changing them does not change `.text`.
    """

    __slots__ = ("_columns", "_rows", "_truncated", "columns", "rows", "warnings")
    _columns: tuple[str, ...]
    _rows: tuple[tuple[Any, ...], ...]
    _truncated: bool
    columns: list[str]
    rows: list[tuple[Any, ...]]
    warnings: tuple[str, ...]

    @property
    def truncated(self) -> bool:
        """Whether the row cap cut the result."""
        return self._truncated

    @property
    def text(self) -> str:
        table: dict[str, object] = {"columns": self._columns, "rows": self._rows}
        if self._truncated:
            table["truncated"] = True
        text = json.dumps(table, ensure_ascii=False, default=str)
        if "NaN" in text or "Infinity" in text:  # JSON has no such numbers, so they become strings
            return json.dumps(json.loads(text, parse_constant=str), ensure_ascii=False)
        return text

    def records(self) -> list[dict[str, Any]]:
        """Return the rows as dicts, which `pandas.DataFrame` and `polars.DataFrame` take."""
        if len(set(self._columns)) < len(self._columns):
            raise InputRefused("two columns have the same name; give one an alias, or use .rows")
        return [dict(zip(self._columns, row, strict=True)) for row in self._rows]

    def __repr__(self) -> str:
        return f"MaskedTable(columns={self.columns!r}, {len(self._rows)} rows)"

    def __reduce__(self) -> tuple[Any, ...]:
        return _vouch_table, (self._columns, self._rows, self._truncated, self.warnings)


def literal(text: LiteralString) -> Masked:
    """Admit text that a developer wrote.

    It must be written out in the function or module that makes this call. Anything computed,
    formatted or read is refused.
    """
    if type(text) is not str or not _is_constant(text, sys._getframe(1).f_code):
        raise InputRefused(
            "literal() takes a string written out where it is called; pass data through "
            "session.mask, and give it to build_prompt as a part of its own"
        )
    return _vouch(text)


def unchecked(text: str, *, reason: str) -> Masked:
    """Admit text without masking it: the one way round the entrance. Say why that is safe."""
    if not reason.strip():
        raise InputRefused(
            "unchecked() needs a reason that says why the text holds no personal data"
        )
    return _vouch(text)


def _is_constant(text: str, code: CodeType) -> bool:
    return any(
        constant is text or (isinstance(constant, tuple) and any(c is text for c in constant))
        for constant in code.co_consts
    )


def _vouch(text: str) -> Masked:
    """For the entrance alone, once its audit row is committed."""
    masked = object.__new__(Masked)
    masked._text = text
    return masked


def _vouch_table(
    columns: Iterable[str],
    rows: Sequence[tuple[Any, ...]],
    truncated: bool,
    warnings: Iterable[str],
) -> MaskedTable:
    """For the entrance alone, once its audit row is committed."""
    table = object.__new__(MaskedTable)
    table._columns, table._rows, table._truncated = tuple(columns), tuple(rows), truncated
    table.columns, table.rows, table.warnings = list(table._columns), list(rows), tuple(warnings)
    return table
