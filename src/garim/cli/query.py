"""`garim query`."""

import csv
import io
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from enum import StrEnum
from itertools import chain
from typing import TYPE_CHECKING, Annotated, Any

import typer

from garim.cli.options import Config, Conversation, User, open_session

if TYPE_CHECKING:
    from garim.masked import MaskedTable

Batches = Iterable[list[tuple[Any, ...]]]

_FORMULA = re.compile(r"(?![-+]\d+(?:\.\d+)?\Z)\s*[-+=@]|[\t\r]")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_WIDEST_PADDING = 60


class Format(StrEnum):
    table = "table"
    json = "json"
    csv = "csv"


def query(
    connection: Annotated[str, typer.Argument(help="A name under connections: in the policy.")],
    sql: Annotated[str | None, typer.Argument(help="One SELECT; - reads standard input.")] = None,
    format: Annotated[Format, typer.Option(help="How to print the rows.")] = Format.table,
    template: Annotated[str | None, typer.Option(help="Run this template instead of SQL.")] = None,
    arg: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="A parameter. Repeat a name to give a list."),
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="Stream past the row cap.")] = False,
    config: Config = None,
    user: User = None,
    conversation: Conversation = None,
) -> None:
    """Run a read-only query and print the result as a model may see it."""
    if (sql is None) == (template is None) or (template and everything):
        raise typer.BadParameter("give either SQL or --template; --all goes with SQL")
    arguments = _arguments(arg or [])
    with open_session(config, user, conversation, needs_policy=True) as session:
        tables: Iterator[MaskedTable]
        if template is not None:
            tables = iter([session.sql.template(connection, template, arguments)])
        else:
            text = str(sql)
            if sql == "-":
                text = io.TextIOWrapper(sys.stdin.buffer, "utf-8", "surrogateescape").read()
            if everything:
                tables = session.sql.stream(connection, text, arguments=arguments)
            else:
                tables = iter([session.sql.query(connection, text, arguments=arguments)])
        first = next(tables)
        _WRITERS[format](first, chain([first.rows], (table.rows for table in tables)))
    if first.truncated:
        mend = "raise max_rows:" if template else "narrow the query, or add --all"
        typer.echo(f"The result was cut at {len(first.rows):,} rows; {mend}", err=True)


def _arguments(options: list[str]) -> dict[str, object]:
    given: dict[str, list[str]] = {}
    for name, equals, value in (option.partition("=") for option in options):
        if not equals:
            raise typer.BadParameter("write NAME=VALUE", param_hint="--arg")
        given.setdefault(name, []).append(value)
    return {name: values if len(values) > 1 else values[0] for name, values in given.items()}


def _json(value: object) -> str:
    import orjson

    from garim.columns.cells import cell_text

    def other(cell: object) -> object:
        exact = isinstance(cell, Decimal) and cell.is_finite()
        return orjson.Fragment(cell_text(cell)) if exact else cell_text(cell)

    try:
        return orjson.dumps(value, other, orjson.OPT_PASSTHROUGH_DATETIME).decode()
    except orjson.JSONEncodeError:
        return orjson.dumps(_widened(value), other, orjson.OPT_PASSTHROUGH_DATETIME).decode()


def _widened(value: object) -> object:
    """A JSON cell may hold an integer of any length, and orjson writes only 64 bits."""
    if isinstance(value, dict):
        return {key: _widened(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_widened, value))
    return Decimal(value) if type(value) is int else value


def _text(cell: object) -> str:
    from garim.columns.cells import cell_text

    if type(cell) is str:
        return cell
    return _json(cell) if isinstance(cell, dict | list | bool) else cell_text(cell)


def _write_json(first: "MaskedTable", batches: Batches) -> None:
    sys.stdout.write(f'{{"columns":{_json(first.columns)},"rows":[')
    for number, rows in enumerate(batches):
        sys.stdout.write("," * (number > 0) + _json(rows)[1:-1])
    sys.stdout.write('],"truncated":true}\n' if first.truncated else "]}\n")


def _write_csv(first: "MaskedTable", batches: Batches) -> None:
    def field(cell: object) -> str:
        # The apostrophe keeps a spreadsheet from running the cell.
        formula = isinstance(cell, str) and _FORMULA.match(cell)
        return "" if cell is None else f"'{cell}" if formula else _text(cell)

    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerows(
        map(field, row) for row in chain([first.columns], chain.from_iterable(batches))
    )


def _write_table(first: "MaskedTable", batches: Batches) -> None:
    """Nothing is wrapped or cut, so that every token can be piped into `garim release`."""
    from rich.cells import cell_len

    def shown(row: Iterable[object]) -> list[str]:
        texts = ("NULL" if cell is None else _text(cell) for cell in row)
        return [_CONTROL.sub(lambda char: repr(char[0])[1:-1], text) for text in texts]

    head = [shown(row) for row in (first.columns, *first.rows)]
    widths = [min(max(map(cell_len, cells)), _WIDEST_PADDING) for cells in zip(*head, strict=True)]
    rule = ["-" * width for width in widths]
    for row in chain([head[0], rule], map(shown, chain.from_iterable(batches))):
        cells = (text + " " * (w - cell_len(text)) for text, w in zip(row, widths, strict=True))
        sys.stdout.write("  ".join(cells).rstrip() + "\n")


_WRITERS: dict[Format, Callable[["MaskedTable", Batches], None]] = {
    Format.table: _write_table,
    Format.json: _write_json,
    Format.csv: _write_csv,
}
