"""A query's rows on standard output. Each writer takes the first batch, and the rows after it."""

import csv
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from functools import cache
from itertools import chain
from typing import Any

import orjson
from rich.cells import get_character_cell_size

from garim.columns.cells import cell_text
from garim.masked import MaskedTable
lazy from garim.formats.delimited import as_text

type Rows = Sequence[Sequence[Any]]

_SIGNED_NUMBER = re.compile(r"[-+]\d+(?:\.\d+)?")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_WIDEST_PADDING = 60
_character_width = cache(get_character_cell_size)


def _write_json(first: MaskedTable, rest: Iterable[Rows]) -> None:
    sys.stdout.write(f'{{"columns":{_json(first.columns)},"rows":[{_json(first.rows)[1:-1]}')
    for rows in rest:
        sys.stdout.write(f",{_json(rows)[1:-1]}")
    sys.stdout.write('],"truncated":true}\n' if first.truncated else "]}\n")


def _write_csv(first: MaskedTable, rest: Iterable[Rows]) -> None:
    def field(cell: object) -> str:
        if isinstance(cell, str):
            return cell if cell[:1].isalnum() or _SIGNED_NUMBER.fullmatch(cell) else as_text(cell)
        return "" if cell is None else _text(cell)

    rows = chain([first.columns], first.rows, chain.from_iterable(rest))
    csv.writer(sys.stdout, lineterminator="\n").writerows(map(field, row) for row in rows)


def _write_table(first: MaskedTable, rest: Iterable[Rows]) -> None:
    """Nothing is wrapped or cut, so that every token can be piped into `garim release`."""
    head = _by_column([first.columns, *first.rows])
    widths = [min(max(map(_width, column)), _WIDEST_PADDING) for column in head]
    for column, width in zip(head, widths, strict=True):
        column.insert(1, "-" * width)
    for columns in chain([head], map(_by_column, rest)):
        padded = [
            [text + " " * (width - _width(text)) for text in column]
            for column, width in zip(columns, widths, strict=True)
        ]
        lines = ("  ".join(row).rstrip() + "\n" for row in zip(*padded, strict=True))
        sys.stdout.write("".join(lines))


def _by_column(rows: Rows) -> list[list[str]]:
    """The cells as a terminal may be given them."""
    columns = []
    for cells in zip(*rows, strict=True):
        texts = [c if type(c) is str else "NULL" if c is None else _text(c) for c in cells]
        if _CONTROL.search("".join(texts)):
            texts = [_CONTROL.sub(lambda char: repr(char[0])[1:-1], text) for text in texts]
        columns.append(texts)
    return columns


def _width(text: str) -> int:
    """In a terminal's cells, of which Hangul takes two."""
    return len(text) if text.isascii() else sum(map(_character_width, text))


def _text(cell: object) -> str:
    if type(cell) is int:
        return str(cell)
    return _json(cell) if isinstance(cell, dict | list | bool) else cell_text(cell)


def _json(value: object) -> str:
    try:
        return orjson.dumps(value, _other, orjson.OPT_PASSTHROUGH_DATETIME).decode()
    except orjson.JSONEncodeError:
        return orjson.dumps(_widened(value), _other, orjson.OPT_PASSTHROUGH_DATETIME).decode()


def _other(cell: object) -> object:
    exact = isinstance(cell, Decimal) and cell.is_finite()
    return orjson.Fragment(cell_text(cell)) if exact else cell_text(cell)


def _widened(value: object) -> object:
    """A JSON cell may hold an integer of any length, and orjson writes only 64 bits."""
    if isinstance(value, dict):
        return {key: _widened(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_widened, value))
    return Decimal(value) if type(value) is int else value


WRITERS: dict[str, Callable[[MaskedTable, Iterable[Rows]], None]] = {
    "table": _write_table,
    "json": _write_json,
    "csv": _write_csv,
}
