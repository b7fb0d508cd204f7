"""The streams of a compound file, checked or overwritten where they lie."""

import io
import struct
from collections.abc import Sequence

import olefile

from garim.formats.binary import starred, strings
from garim.formats.encoding import decoded
from garim.formats.walk import AUTHOR, INCIDENTAL, Fields, Walk
from garim.tokens.edits import edited

_AUTHORS = (4, 8)
_UNIT_BYTES = {0x1E: 1, 0x1F: 2}
"""The types of property that are strings."""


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
        # olefile reads wide strings past their end, and skips those that then do not decode.
        data = bytearray(self.read(stream))
        (section,) = struct.unpack_from("<I", data, 44)
        (count,) = struct.unpack_from("<I", data, section + 4)
        for number, offset in struct.iter_unpack("<II", data[section + 8 :][: 8 * count]):
            kind, length = struct.unpack("<II", data[section + offset :][:8].ljust(8, b"\0"))
            start = section + offset + 8
            stored = bytes(data[start:][: length * _UNIT_BYTES.get(kind, 0)])
            if _UNIT_BYTES.get(kind) == 2 or b"\0" in stored.rstrip(b"\0"):
                text, star = stored.decode("utf-16-le", "replace").partition("\0")[0], b"*\0"
            else:
                text, star = decoded(stored.rstrip(b"\0")), b"*"
            if not self.walk.editor.passes([text], {0: AUTHOR} if number in _AUTHORS else {}):
                stars = (star * len(text)).ljust(len(stored), b"\0")
                data[start : start + len(stored)] = stars[: len(stored)]
        self.overwrite(stream, starred(bytes(data), self.walk))
