"""Reports as XLSX and as CSV."""

import csv
import io
import math
import unicodedata
from collections.abc import Sequence
from datetime import date, datetime, time
from decimal import Decimal
from typing import IO, Any, cast

import xlsxwriter

from garim.errors import InputRefused
from garim.formats.delimited import as_text
from garim.formats.writing.blocks import Block, Chart, Paragraph, Table, holds_codes, is_number

_MOST_ROWS, _MOST_COLUMNS, _LONGEST_CELL = 1_048_576, 16_384, 32_767
_EXACT_DIGITS = 15
_SAMPLED_ROWS = 500
_ROOM_FOR_A_VALUE = 18
"""A column of tokens is made wide enough for what they restore to."""


def write_csv(blocks: Sequence[Block], target: IO[bytes], chart: Chart | None) -> None:
    """Write UTF-8 with a byte order mark, without which Excel would garble Hangul."""
    text = io.TextIOWrapper(target, "utf-8-sig", newline="")
    writer = csv.writer(text)
    for block in blocks:
        for row in [block.columns, *block.rows] if isinstance(block, Table) else [[block.text]]:
            writer.writerow(
                cell if cell is None or is_number(cell) else as_text(str(cell)) for cell in row
            )
    text.detach()


def write_xlsx(blocks: Sequence[Block], target: IO[bytes], chart: Chart | None) -> None:
    """Write the blocks one under another on one sheet, and the chart beside the first table."""
    book = xlsxwriter.Workbook(target, {"in_memory": True, "remove_timezone": True})
    sheet = _Sheet(book)
    for block in blocks:
        if isinstance(block, Paragraph):
            sheet.write_paragraph(block)
        else:
            sheet.write_table(block, chart)
            chart = None
    book.close()


class _Sheet:
    def __init__(self, book: Any) -> None:
        self._book = book
        self._sheet = book.add_worksheet()
        self._sheet.fit_to_pages(1, 0)
        self._row = 0
        self._widths: dict[int, int] = {}
        self._dates: dict[type, object] = {
            kind: book.add_format({"num_format": code})
            for kind, code in (
                (datetime, "yyyy-mm-dd hh:mm:ss"),
                (date, "yyyy-mm-dd"),
                (time, "hh:mm:ss"),
            )
        }

    def write_paragraph(self, paragraph: Paragraph) -> None:
        look = {"bold": True, "font_size": 15 - min(paragraph.level, 4)} if paragraph.level else {}
        style = self._book.add_format(look | {"indent": paragraph.indent})
        for line in paragraph.text.splitlines():
            self._write(0, line, style)
            self._row += 1

    def write_table(self, table: Table, chart: Chart | None) -> None:
        top = self._row = self._row + bool(self._row)
        if top + len(table.rows) >= _MOST_ROWS or len(table.columns) > _MOST_COLUMNS:
            raise InputRefused("the table is larger than a sheet can be; write it as CSV")
        heading = self._book.add_format({"bold": True, "bg_color": "#E8EEF4", "bottom": 1})
        styles = []
        first = not self._widths
        for column, name in enumerate(table.columns):
            values = [row[column] for row in table.rows]
            styles.append(self._book.add_format({"num_format": _number_format(name, values)}))
            width = max(map(_width, [name + "▼", *values[:_SAMPLED_ROWS]])) + 2
            self._widths[column] = max(self._widths.get(column, 8), min(width, 60))
            self._sheet.set_column(column, column, self._widths[column])
            self._write(column, name, heading)
        for row in table.rows:
            self._row += 1
            for column, value in enumerate(row):
                self._write(column, value, styles[column])
        if first and table.columns:
            self._sheet.autofilter(top, 0, self._row, len(table.columns) - 1)
            if top < 6:
                self._sheet.freeze_panes(top + 1, 0)
        if chart and table.rows:
            self._draw(chart, table, top)
        self._row += 2

    def _write(self, column: int, value: object, style: object) -> None:
        sheet, row = self._sheet, self._row
        if isinstance(value, bool):
            sheet.write_boolean(row, column, value)
        elif _fits_a_number_cell(value):
            sheet.write_number(row, column, value, style)
        elif type(value) in self._dates and getattr(value, "year", 1900) >= 1900:
            sheet.write_datetime(row, column, value, self._dates[type(value)])
        elif value is not None:
            if len(text := str(value)) > _LONGEST_CELL:
                raise InputRefused("a value is longer than a cell can be; write it as CSV or DOCX")
            if text.startswith("<r>") and text.endswith("</r>"):
                text += " "  # XlsxWriter would take it for its own rich text, and not escape it.
            sheet.write_string(row, column, text, style)

    def _draw(self, chart: Chart, table: Table, top: int) -> None:
        columns = list(table.columns)
        if not {chart.x or columns[0], *chart.y} <= set(columns):
            raise InputRefused("the chart names a column that the table does not have")
        x = columns.index(chart.x or columns[0])
        ys = [columns.index(name) for name in chart.y] or [
            at
            for at in range(len(columns))
            if at != x and any(is_number(row[at]) for row in table.rows)
        ]
        if not ys:
            raise InputRefused("the chart needs a column of numbers")
        drawn = self._book.add_chart({"type": chart.type})
        name = self._sheet.name
        for y in ys:
            drawn.add_series(
                {
                    "name": [name, top, y],
                    "categories": [name, top + 1, x, self._row, x],
                    "values": [name, top + 1, y, self._row, y],
                }
            )
        drawn.set_legend({"position": "bottom", "none": len(ys) == 1 and chart.type != "pie"})
        drawn.set_size({"width": 640, "height": 360})
        self._sheet.insert_chart(top + 1, len(columns) + 1, drawn)


def _fits_a_number_cell(value: object) -> bool:
    """Excel has no infinity, and rounds away the digits of a longer whole number."""
    return (
        is_number(value)
        and math.isfinite(number := float(cast(float, value)))
        and abs(number) < 10**_EXACT_DIGITS
    )


def _number_format(name: str, values: Sequence[object]) -> str:
    numbers = [Decimal(str(value)) for value in values if _fits_a_number_cell(value)]
    if not numbers:
        return "General"
    decimals = max(-int(number.normalize().as_tuple().exponent) for number in numbers)
    if decimals <= 0:
        return "0" if holds_codes(name) else "#,##0"
    smallest = min(abs(number) for number in numbers if number)
    return "#,##0.00" if decimals <= 2 or smallest >= 1 else "General"


def _width(value: object) -> int:
    text = f"{value:,.2f}" if is_number(value) else str(value)
    width = sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in text[:60])
    return max(width, _ROOM_FOR_A_VALUE) if text.startswith("[") else width
