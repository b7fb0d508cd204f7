"""HWP 5, the binary format of Hancom's Hangul."""

import re
import struct
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field

from garim.formats.binary import starred
from garim.formats.compound.storage import Compound
from garim.formats.draft import Cell, headed
from garim.formats.walk import Walk

_COMPRESSED = 0x1
_PROTECTIONS = {
    0x2: "is encrypted; remove the password",
    0x4: "is protected for distribution (배포용), so its text cannot be read; get the original",
    0x10 | 0x100 | 0x400: "is under DRM; have it decrypted",
}
_FACE_NAME, _TRACKING_OPTIONS, _PARAGRAPH_TEXT, _LIST_HEADER, _TABLE = 19, 32, 67, 72, 77
_LONG_RECORD = 0xFFF
# A control with data takes eight code units; the others take one.
_CONTROL = re.compile(r"([\x01-\x09\x0b\x0c\x0e-\x17]).{6}\1|[\x00-\x1f]", re.DOTALL)
_READS_AS = {"\t": "\t", "\n": "\n", "\x18": "-", "\x1e": " ", "\x1f": " "}
_COUNTED_STRING = re.compile(rb"(?s)[\x02-\xff][\0-\x07](?=(?:[ -~]\0|.[\xac-\xd7]){2})")


@dataclass
class _Table:
    level: int
    position: tuple[int, int] | None = None
    cells: list[Cell] = field(default_factory=list)


def read(file: Compound) -> None:
    walk = file.walk
    file.advice = "save it as HWPX, or ask for its text with --text"
    header = file.read("FileHeader")
    if not header.startswith(b"HWP Document File"):
        raise walk.refusal("is not an HWP 5 document")
    (flags,) = struct.unpack_from("<I", header, 36)
    for bits, reason in _PROTECTIONS.items():
        if flags & bits:
            raise walk.refusal(reason)
    for stream in sorted(file.streams, key=lambda name: (len(name), name)):
        data = file.read(stream)
        folder = stream.partition("/")[0]
        if folder in ("BodyText", "ViewText", "DocInfo"):
            records = _inflated(data, walk) if flags & _COMPRESSED else data
            _read_records(file, records, shown=folder == "BodyText")
        elif folder in ("BinData", "PrvImage"):
            _replace_picture(file, stream, data)
        elif folder == "PrvText":
            file.check([data.decode("utf-16-le", "replace")], {})
        elif stream.startswith("\x05"):
            file.star_properties(stream)
        elif folder == "Scripts":
            file.sweep(_inflated(data, walk) if flags & _COMPRESSED else data)
        elif folder in ("FileHeader", "DocOptions", "XMLTemplate"):
            file.overwrite(stream, starred(data, walk))
        elif walk.editor.hides and walk.transcript is None:
            with walk.inside(stream):
                raise walk.refusal(f"cannot be read; {file.advice}")


def _inflated(data: bytes, walk: Walk) -> bytes:
    inflater = zlib.decompressobj(-zlib.MAX_WBITS)
    inflated = inflater.decompress(data, walk.limits.held + 1)
    walk.hold(len(inflated))
    if not inflater.eof:
        raise zlib.error
    walk.unpack(len(inflated))
    return inflated


def _replace_picture(file: Compound, stream: str, stored: bytes) -> None:
    if file.walk.transcript is not None or not file.walk.editor.hides or not any(stored):
        return
    try:
        data = _inflated(stored, file.walk)
    except zlib.error:
        data = stored  # Each item says for itself whether it is compressed.
    new = file.walk.nested(stream if "." in stream else stream + ".bin", data)
    if new != data:
        file.overwrite(stream, new if data is stored else zlib.compress(new, 9, -zlib.MAX_WBITS))


def _records(data: bytes) -> Iterator[tuple[int, int, bytes]]:
    """Yield each record's tag, level and body."""
    at = 0
    while at < len(data):
        (head,) = struct.unpack_from("<I", data, at)
        size = head >> 20
        at += 4
        if size == _LONG_RECORD:
            (size,) = struct.unpack_from("<I", data, at)
            at += 4
        (body,) = struct.unpack_from(f"{size}s", data, at)
        yield head & 0x3FF, head >> 10 & 0x3FF, body
        at += size


def _read_records(file: Compound, data: bytes, shown: bool) -> None:
    texts: list[str] = []
    ends: list[str] = []
    others: list[str] = []
    tables: list[_Table] = []
    inside: list[_Table] = []
    for tag, level, body in _records(data):
        while inside and level < inside[-1].level:
            inside.pop()
            ends[-1:] = ["\n"] * bool(ends)
        if tag == _TABLE:
            tables.append(_Table(level))
            inside.append(tables[-1])
        elif tag == _LIST_HEADER and inside and level == inside[-1].level:
            column, row = struct.unpack_from("<HH", body, 8)
            if (before := inside[-1].position) and ends:
                ends[-1] = "\t" if before[0] == row else "\n"
            inside[-1].position = row, column
        if tag == _PARAGRAPH_TEXT:
            if inside and inside[-1].position:
                inside[-1].cells.append(Cell(*inside[-1].position, len(texts)))
            texts.append(_paragraph(body))
            ends.append("\n")
        elif tag == _TRACKING_OPTIONS:
            # Hangul leaves the words of its own menus here. Authors have records of their own.
            others += (text for text in _counted_strings(body) if re.search(r"[\d@]", text))
        elif tag != _FACE_NAME:
            others += _counted_strings(body)
    fields: dict[int, str] = {}
    for table in tables:
        fields |= headed(table.cells, texts, file.walk.editor.headings())
    file.check(texts, fields, ends if shown else ())
    file.check_incidental(others)


def _paragraph(body: bytes) -> str:
    # Controls are counted in code units, so surrogate pairs are joined only afterwards.
    units = "".join(map(chr, struct.unpack(f"<{len(body) // 2}H", body)))
    text = _CONTROL.sub(lambda control: _READS_AS.get(control[0][0], ""), units)
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


def _counted_strings(body: bytes) -> Iterator[str]:
    """Yield the strings, each stored after its length, that links, fields and styles hold."""
    at = 0
    while found := _COUNTED_STRING.search(body, at):
        end = found.end() + 2 * int.from_bytes(found[0], "little")
        text = body[found.end() : end].decode("utf-16-le", "replace")
        at = found.start() + 1
        if end <= len(body) and "\0" not in text:
            yield text
            at = end
