"""Link targets, which are percent-encoded, and the files that a `data:` link holds."""

import base64
import mimetypes
import re
from urllib.parse import unquote_to_bytes

from garim.formats.codings import URL
from garim.formats.draft import Draft, Piece
from garim.formats.walk import FETCHED, INCIDENTAL, Walk

INLINE_FILE = re.compile(
    r"data:([\w.+-]+/[\w.+-]+)(?:;[\w-]+=[\w-]+)*;base64,((?:[A-Za-z0-9+/=]|%[0-9A-Fa-f]{2})++"
    r"(?:\r?\n[A-Za-z0-9+/=]{4,}+(?=[\r\n\"')]|\Z))*+)"
)
LINK = re.compile(r"\s*(?:[a-zA-Z][a-zA-Z0-9+.-]{1,20}://|mailto:|tel:|sms:|file:)\S*\Z")


def read_link(draft: Draft, piece: Piece, walk: Walk, fetched: bool = False) -> None:
    """Read a piece that is a link target. One that is `fetched` is loaded with no click."""
    inner = draft.within(piece)
    for start, end in around_inline_files(inner, 0, len(inner.source), walk):
        inner.add([Piece(start, end, URL)], FETCHED if fetched else INCIDENTAL)


def read_value(draft: Draft, piece: Piece, walk: Walk, field: str | None = None) -> int | None:
    """Read a piece that stands alone. Return its place, unless it is a link or holds files."""
    text = draft.read(piece)
    if ":" in text and LINK.match(text):
        read_link(draft, piece, walk)
    elif ";base64," in text:
        inner = draft.within(piece)
        for start, end in around_inline_files(inner, 0, len(text), walk):
            inner.add([Piece(start, end)])
    else:
        return draft.add([piece], field)
    return None


def around_inline_files(draft: Draft, start: int, end: int, walk: Walk) -> list[tuple[int, int]]:
    """Rewrite the `data:` files in a stretch of the source. Return the stretches between them."""
    stretches = []
    for found in INLINE_FILE.finditer(draft.source, start, end):
        stretches.append((start, found.start(2)))
        start = found.end()
        if not found[1].startswith(("font/", "application/font", "application/x-font")):
            name = "inline file" + extension_of(found[1])
            rewrite_base64(draft, Piece(*found.span(2)), name, walk)
    return [*stretches, (start, end)]


def rewrite_base64(draft: Draft, piece: Piece, name: str, walk: Walk) -> None:
    """Rewrite the file that a piece holds in base64."""
    data = base64.b64decode(unquote_to_bytes(draft.read(piece)) + b"==")
    rewritten = walk.nested(name, data)
    if rewritten != data:
        draft.splice(piece.start, piece.end, base64.b64encode(rewritten).decode())


def extension_of(media_type: str) -> str:
    """Return the extension, dot included, that stands for a media type."""
    known = {"application/xml": ".xml", "text/markdown": ".md", "message/rfc822": ".eml"}
    guessed = known.get(media_type) or mimetypes.guess_extension(media_type)
    return guessed or (".txt" if media_type.startswith("text/") else ".bin")
