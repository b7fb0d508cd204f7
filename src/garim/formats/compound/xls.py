"""Excel 97-2003 workbooks, as found alone or embedded in newer documents."""

import io
import re
import struct

import xlrd  # type: ignore[import-untyped]

from garim.columns.cells import cell_text
from garim.formats.compound.storage import Compound
from garim.formats.draft import Cell, headed
from garim.formats.excel.numbers import shown_date
from garim.formats.pictures import blank
from garim.formats.walk import AUTHOR

_PICTURE = re.compile(
    rb"\x89PNG\r\n|\xff\xd8\xff[\xe0\xe1\xdb]|[\x1a\x1b\x1f]\xf0.{2}\0\0.{16}", re.DOTALL
)
_PASSWORD, _LAST_WRITER, _DRAWINGS, _FONT = 0x2F, 0x5C, 0xEB, 0x31


def read(file: Compound) -> None:
    walk = file.walk
    file.advice = "save it as XLSX, or ask for its text with --text"
    for stream in file.streams:
        if stream == "Workbook":
            _read_records(file)
        elif stream.startswith("\x05"):
            file.star_properties(stream)
        elif stream.startswith(("\x03EPRINT", "\x02OlePres")):
            if not walk.editor.keeps_picture(preview=True):
                file.overwrite(stream, blank(file.read(stream)))
        elif stream in ("\x01CompObj", "\x01Ole", "\x03ObjInfo"):
            file.sweep(file.read(stream))
        elif walk.editor.hides and walk.transcript is None:
            raise walk.refusal(f"holds macros or objects that cannot be read; {file.advice}")
    book = xlrd.open_workbook(file_contents=file.copy.getvalue(), logfile=io.StringIO())
    for sheet in book.sheets():
        texts, ends, cells = [f"\n## {sheet.name}"], ["\n"], []
        for row in range(sheet.nrows):
            for column, cell in enumerate(sheet.row(row)):
                cells.append(Cell(row, column, len(texts)))
                text = cell_text(cell.value)
                is_date = cell.ctype == xlrd.XL_CELL_DATE and cell.value >= 1
                texts.append(shown_date(text, bool(book.datemode)) if is_date else text)
                ends.append("\t")
            ends[-1] = "\n"
        file.check(texts, headed(cells, texts, walk.editor.headings()), ends)


def _read_records(file: Compound) -> None:
    """Check what is no cell: comments, headers, names, links and text boxes."""
    walk = file.walk
    data = bytearray(file.read("Workbook"))
    bodies = []
    at = 0
    while at + 4 <= len(data):
        kind, size = struct.unpack_from("<HH", data, at)
        body = bytes(data[at + 4 : at + 4 + size])
        if kind == _PASSWORD:
            raise walk.refusal("is encrypted; remove the password")
        if kind == _LAST_WRITER:
            writer = body[3:].decode("utf-16-le" if body[2] else "latin-1", "ignore")[: body[0]]
            if walk.transcript is None and not walk.editor.passes([writer], {0: AUTHOR}):
                data[at + 4 : at + 4 + size] = b"\x01\0\0*".ljust(size)
        elif kind != _FONT:
            bodies.append(body)
        if (
            kind == _DRAWINGS
            and _PICTURE.search(body)
            and walk.transcript is None
            and not walk.editor.keeps_picture(False)
        ):
            raise walk.refusal(f"holds pictures that cannot be blanked; {file.advice}")
        at += 4 + size
    file.overwrite("Workbook", bytes(data))
    file.sweep(b"\0\0".join(bodies))
