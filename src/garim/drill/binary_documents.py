"""The least HWP 5 document and Excel 97-2003 workbook that hold given lines."""

import struct
from collections.abc import Callable, Mapping, Sequence
from itertools import accumulate

import olefile

_SECTOR, _LARGE_STREAM = 512, 4096
_TABLE_SECTOR, _END, _NONE = 0xFFFFFFFD, 0xFFFFFFFE, 0xFFFFFFFF
_STORAGE, _STREAM, _ROOT = 1, 2, 5
_PARAGRAPH_TEXT = 67
_BEGIN, _SHEET, _LABEL, _FINISH = 0x809, 0x85, 0x204, 0x0A


def _hwp(lines: Sequence[str]) -> bytes:
    texts = [f"{line}\r".encode("utf-16-le") for line in lines]
    section = b"".join(struct.pack("<I", _PARAGRAPH_TEXT | len(it) << 20) + it for it in texts)
    # The stream's padding is read as empty records, which are four bytes each.
    if len(section) % 4:
        section += struct.pack("<I2x", 2 << 20)
    return _compound({"FileHeader": b"HWP Document File", "BodyText": None, "Section0": section})


def _xls(lines: Sequence[str]) -> bytes:
    def record(kind: int, body: bytes = b"") -> bytes:
        return struct.pack("<HH", kind, len(body)) + body

    def book(sheet_at: int) -> bytes:
        sheet = record(_SHEET, struct.pack("<IHBB", sheet_at, 0, 5, 0) + b"Notes")
        return record(_BEGIN, struct.pack("<HH12x", 0x600, 0x5)) + sheet + record(_FINISH)

    cells = b"".join(
        record(_LABEL, struct.pack("<4HB", row, 0, 0, len(line), 1) + line.encode("utf-16-le"))
        for row, line in enumerate(lines)
    )
    sheet = record(_BEGIN, struct.pack("<HH12x", 0x600, 0x10)) + cells + record(_FINISH)
    return _compound({"Workbook": book(len(book(0))) + sheet})


def _compound(members: Mapping[str, bytes | None]) -> bytes:
    """Return a compound file of up to 60 KB. None is a folder, which holds all that follows it.

    Streams are padded past the size at which they would need a table of their own.
    """
    chains = {
        name: data.ljust(max(_LARGE_STREAM, -(-len(data) // _SECTOR) * _SECTOR), b"\0")
        for name, data in members.items()
        if data is not None
    }
    # Sector 0 is the allocation table, and sector 1 the directory.
    bounds = list(accumulate((len(data) // _SECTOR for data in chains.values()), initial=2))
    starts = dict(zip(chains, bounds, strict=False))
    table = [_TABLE_SECTOR, *(_END if n in bounds else n for n in range(2, bounds[-1] + 1))]
    entries = [_entry("Root Entry", _ROOT, _NONE, 1, _END, 0)]
    for number, name in enumerate(members, 1):
        following = number + 1 if number < len(members) else _NONE
        if name in chains:
            entries.append(_entry(name, _STREAM, following, _NONE, starts[name], len(chains[name])))
        else:
            entries.append(_entry(name, _STORAGE, _NONE, following, 0, 0))
    versions = struct.pack("<16x5H10x", 0x3E, 3, 0xFFFE, 9, 6)
    places = struct.pack("<9I", 1, 1, 0, _LARGE_STREAM, _END, 0, _END, 0, 0)
    return b"".join(
        [
            (olefile.MAGIC + versions + places).ljust(_SECTOR, b"\xff"),
            struct.pack(f"<{len(table)}I", *table).ljust(_SECTOR, b"\xff"),
            b"".join(entries).ljust(_SECTOR, b"\0"),
            *chains.values(),
        ]
    )


def _entry(name: str, type: int, sibling: int, child: int, start: int, size: int) -> bytes:
    wide = f"{name}\0".encode("utf-16-le")
    return struct.pack(
        "<64sHBB3I36xIQ", wide, len(wide), type, 1, _NONE, sibling, child, start, size
    )


BINARY_WRITERS: dict[str, Callable[[Sequence[str]], bytes]] = {"hwp": _hwp, "xls": _xls}
