"""What the formats that are text share: they are read in blocks, and keep their encoding."""

import codecs
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, filterfalse
from typing import IO

from garim.formats.encoding import NOT_TEXT, encoding_of, legible
from garim.formats.walk import MEGABYTE, Walk

type Rewriter = Callable[[Iterator[str], Walk], Iterable[str]]
"""Takes a text in blocks, cut anywhere, and yields it rewritten."""

BATCH_CHARS = 1 << 19
"""About how much of a streamed file is held, and checked, at a time."""

_BLOCK_BYTES = 1 << 16
_BOM = "\ufeff"


def rewrite_text(
    source: IO[bytes],
    target: IO[bytes],
    walk: Walk,
    rewriter: Rewriter,
    *,
    unencodable: str = "strict",
    shown: bool = True,
) -> None:
    """Run `rewriter` over the file's text.

    `unencodable` is the codec error handler for a format that can escape any character. With
    `shown`, the rewritten text is its own transcript.
    """
    try:
        encoding = encoding_of(_sample(source, walk))
        source.seek(0)
        unread = blocks(source, encoding)
        head = next(unread, "")
        target.write((_BOM * head.startswith(_BOM)).encode(encoding))
        for text in rewriter(chain([head.removeprefix(_BOM)], unread), walk):
            if shown:
                walk.show(text)
            if walk.transcript is None:
                target.write(_encoded(text, encoding, unencodable, walk))
    except UnicodeError:
        raise walk.refusal(NOT_TEXT) from None


def blocks(source: IO[bytes], encoding: str) -> Iterator[str]:
    for text in codecs.iterdecode(iter(lambda: source.read(_BLOCK_BYTES), b""), encoding):
        yield legible(text, encoding)


def joined(blocks: Iterable[str], walk: Walk) -> str:
    """Return the whole text, within the limit."""
    return "".join(batches(blocks, walk, lambda text: 0))


def batches(blocks: Iterable[str], walk: Walk, cut: Callable[[str], int]) -> Iterator[str]:
    """Regroup blocks so that each ends where `cut` says it may. `cut` gives 0 for nowhere."""
    held: list[str] = []
    size, wanted = 0, BATCH_CHARS
    for block in blocks:
        if size >= wanted:
            text = "".join(held)
            if end := cut(text):
                yield text[:end]
            held, size = [text[end:]], size - end
            # Doubling keeps the search for a cut linear in one very long record.
            wanted = BATCH_CHARS if end else 2 * size
        held.append(block)
        size += len(block)
        walk.hold(size)
    if size:
        yield "".join(held)


def _sample(source: IO[bytes], walk: Walk) -> bytes:
    """Return the first whole lines that are more than ASCII, since a file may be too large to
    hold. In UTF-16 a line ends with one byte more."""
    stretches = iter(lambda: source.read(MEGABYTE) + source.readline(walk.limits.held), b"")
    sample = next(filterfalse(bytes.isascii, stretches), b"")
    walk.hold(len(sample) - MEGABYTE + 1)
    return sample + b"\0" * (len(sample) % 2 * sample.endswith(b"\n"))


def _encoded(text: str, encoding: str, unencodable: str, walk: Walk) -> bytes:
    if encoding == "cp1252" and unencodable == "strict":
        text = walk.editor.in_english(text)
    try:
        return text.encode(encoding, unencodable)
    except UnicodeEncodeError:
        raise walk.refusal(
            f"is in {encoding.upper()}, which lacks a character of a restored value; "
            "save it as UTF-8"
        ) from None
