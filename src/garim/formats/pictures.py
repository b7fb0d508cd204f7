"""Pictures, which cannot be read: each is kept, or replaced by a grey one of its own type."""

import re
import struct
import zlib
from shutil import copyfileobj
from typing import IO

from garim.formats.known import HEAD_BYTES, PICTURE_SIGNATURES
from garim.formats.walk import Walk

GREY = 0xD9
_PREVIEW = re.compile(r"(?:thumbnail|PrvImage)[^/]*$|ObjectReplacements/", re.IGNORECASE)


def _png() -> bytes:
    chunks = (
        b"IHDR" + struct.pack(">IIBBBBB", 1, 1, 8, 0, 0, 0, 0),
        b"IDAT" + zlib.compress(bytes((0, GREY))),
        b"IEND",
    )
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )


def _jpeg() -> bytes:
    segments = (
        (0xE0, b"JFIF\0\x01\x01\0\0\x01\0\x01\0\0"),
        (0xDB, b"\0" + b"\x08" * 64),
        (0xC0, b"\x08\0\x01\0\x01\x01\x01\x11\0"),
        (0xC4, b"\x00\x01" + bytes(15) + b"\x07"),
        (0xC4, b"\x10\x01" + bytes(15) + b"\x00"),
        (0xDA, b"\x01\x01\0\0\x3f\0"),
    )
    head = b"".join(
        struct.pack(">BBH", 0xFF, mark, len(body) + 2) + body for mark, body in segments
    )
    return b"\xff\xd8" + head + bytes((GREY - 128, 0x7F)) + b"\xff\xd9"


_BLANKS = {
    "jpeg": _jpeg(),
    "gif": b"GIF89a\x01\0\x01\0\x80\0\0"
    + bytes([GREY] * 6)
    + b",\0\0\0\0\x01\0\x01\0\0\x02\x02D\x01\0;",
    "bmp": b"BM"
    + struct.pack("<IIIIiiHH24x", 58, 0, 54, 40, 1, 1, 1, 24)
    + bytes((GREY, GREY, GREY, 0)),
    "emf": struct.pack("<II8i", 1, 88, 0, 0, 1, 1, 0, 0, 26, 26)
    + struct.pack("<4sIIIHH3I4i", b" EMF", 0x10000, 108, 2, 1, 0, 0, 0, 0, 1024, 768, 270, 203)
    + struct.pack("<5I", 14, 20, 0, 16, 20),
    "wmf": struct.pack("<HHHIHIHIH", 1, 9, 0x300, 12, 0, 3, 0, 3, 0),
}
_SVG = (
    b'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 1 1">'
    b'<path fill="#d9d9d9" d="M0 0h1v1H0z"/></svg>'
)


def rewrite(source: IO[bytes], target: IO[bytes], walk: Walk) -> None:
    if walk.editor.keeps_picture(preview=bool(_PREVIEW.search(walk.where))):
        copyfileobj(source, target)
    else:
        target.write(blank(source.read(HEAD_BYTES)))


def blank(head: bytes) -> bytes:
    """Return a grey picture of the type that `head` begins. A PNG stands in for the rare types."""
    for name, signature in PICTURE_SIGNATURES.items():
        if re.match(signature, head, re.DOTALL):
            return _BLANKS.get(name) or _png()
    return _SVG
