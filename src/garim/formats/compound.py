"""Compound files: HWP 5 and Excel 97-2003. They are read in full, and their text is not rewritten.

One passes if its text is clean. Pictures and properties are overwritten where they lie.
"""

import io
import struct
from collections.abc import Sequence
from typing import IO

import olefile

from garim.formats.binary import long_wide_strings, starred, strings
from garim.formats.encoding import encoding_of
from garim.formats.walk import AUTHOR, INCIDENTAL, Fields, Walk
from garim.tokens.edits import edited

_AUTHORS = (4, 8)
_NARROW_STRING, _WIDE_STRING = 0x1E, 0x1F


class Compound:
    """An open compound file. What is overwritten changes the copy in memory."""

    def __init__(self, data: bytes, walk: Walk) -> None:
        self.walk = walk
        self.copy = io.BytesIO(data)
        self.storage = olefile.OleFileIO(self.copy, write_mode=True)
        self.streams = ["/".join(path) for path in self.storage.listdir()]
        self.advice = ""

    def read(self, stream: str) -> bytes:
        return self.storage.openstream(stream).read()

    def overwrite(self, stream: str, data: bytes) -> None:
        """Put `data`, cut or padded to size, in place of a stream."""
        size = self.storage.get_size(stream)
        self.storage.write_stream(stream, data[:size].ljust(size, b"\0"))

    def check(self, texts: Sequence[str], fields: Fields, ends: Sequence[str] = ()) -> None:
        """Refuse unless `texts` are clean, or show them, each followed by its item of `ends`."""
        if self.walk.transcript is None:
            if not self.walk.editor.passes(texts, fields):
                raise self.walk.refusal(
                    f"holds personal values, and its format cannot be rewritten; {self.advice}"
                )
            if ends:
                self.walk.editor.leaves(texts)
        elif ends:
            changes = self.walk.editor.edits(texts, fields)
            for at, (text, end) in enumerate(zip(texts, ends, strict=True)):
                self.walk.show(edited(text, changes.get(at, ())) + end)

    def sweep(self, data: bytes) -> None:
        """Check whatever reads as text in records of no interest otherwise."""
        self.check_incidental([text for _, text, _ in strings(data)])

    def check_incidental(self, texts: Sequence[str]) -> None:
        self.check(texts, dict.fromkeys(range(len(texts)), INCIDENTAL))

    def star_properties(self, stream: str) -> None:
        """Write asterisks over the strings of a property set that may not pass."""
        data = bytearray(self.read(stream))
        (section,) = struct.unpack_from("<I", data, 44)
        (count,) = struct.unpack_from("<I", data, section + 4)
        for number, offset in struct.iter_unpack("<II", data[section + 8 :][: 8 * count]):
            kind, length = struct.unpack("<II", data[section + offset :][:8].ljust(8, b"\0"))
            if kind not in (_NARROW_STRING, _WIDE_STRING):
                continue
            start = section + offset + 8
            stored = bytes(data[start:][: length * (2 if kind == _WIDE_STRING else 1)])
            narrow = kind == _NARROW_STRING and b"\0" not in stored.rstrip(b"\0")
            encoding = (encoding_of(stored.rstrip(b"\0")) or "latin-1") if narrow else "utf-16-le"
            text = stored.decode(encoding, "replace").partition("\0")[0]
            if not self.walk.editor.passes([text], {0: AUTHOR} if number in _AUTHORS else {}):
                stars = ("*" * len(text)).encode(encoding).ljust(len(stored), b"\0")
                data[start : start + len(stored)] = stars[: len(stored)]
        self.overwrite(stream, starred(bytes(data), self.walk))


def rewrite(source: IO[bytes], target: IO[bytes], walk: Walk) -> None:
    compound = Compound(walk.whole(source), walk)
    if "EncryptedPackage" in compound.streams:
        raise walk.refusal("is encrypted; remove the password")
    if "FileHeader" in compound.streams:
        from garim.formats.hwp import read
    elif "Workbook" in compound.streams:
        from garim.formats.xls import read
    else:
        raise walk.refusal(
            "is an old Office file or an embedded object, which cannot be read; "
            "save it as DOCX, XLSX or PPTX, or remove it"
        )
    read(compound)
    # Sectors that no stream owns keep text from earlier saves.
    target.write(starred(compound.copy.getvalue(), walk, long_wide_strings))
