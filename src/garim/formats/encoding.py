"""Bytes to text and back, for the formats that are text. The output keeps the encoding."""

import codecs
import re
from collections.abc import Callable, Iterable, Iterator
from typing import IO

from garim.formats.walk import BATCH_CHARS, Walk

Rewriter = Callable[[Iterator[str], Walk], Iterable[str]]
"""Takes a text in blocks, cut anywhere, and yields it rewritten."""

_SAMPLE_BYTES = 1 << 16
_BOM = "\ufeff"
_NOT_TEXT = "is not text in UTF-8, UTF-16, CP949 or Windows-1252 throughout; save it as UTF-8"


def _characters(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    units = error.object[error.start : error.end].encode("utf-16-be").hex()
    return "".join(f"\\u{units[at : at + 4]}" for at in range(0, len(units), 4)), error.end


JSON_ESCAPES = "garim.json"
codecs.register_error(JSON_ESCAPES, _characters)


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
    encoding = _encoding(source, walk)
    source.seek(0)
    blocks = _blocks(source, encoding, walk)
    bom = next(blocks)
    target.write(bom.encode(encoding))
    for text in rewriter(blocks, walk):
        if shown:
            walk.show(text)
        if walk.transcript is None:
            target.write(_encoded(text, encoding, unencodable, walk))


def joined(blocks: Iterable[str], walk: Walk) -> str:
    """Return the whole text, within the limit."""
    held = []
    size = 0
    for block in blocks:
        size += len(block)
        walk.hold(size)
        held.append(block)
    return "".join(held)


def batches(blocks: Iterable[str], walk: Walk, cut: Callable[[str], int]) -> Iterator[str]:
    """Regroup blocks so that each ends where `cut` says it may. `cut` gives 0 for nowhere."""
    held = ""
    wanted = BATCH_CHARS
    for block in blocks:
        if len(held) >= wanted:
            end = cut(held)
            if end:
                yield held[:end]
                held = held[end:]
            # Doubling keeps the search for a cut linear in one very long record.
            wanted = BATCH_CHARS if end else 2 * len(held)
        held += block
        walk.hold(len(held))
    if held:
        yield held


def encoding_of(sample: bytes) -> str | None:
    """Return which of the encodings that Garim reads `sample` is in."""
    if sample.isascii() and b"\0" not in sample:
        return "utf_8"
    from charset_normalizer import from_bytes

    big_endian = sample.startswith(codecs.BOM_UTF16_BE)
    if big_endian or sample.startswith(codecs.BOM_UTF16_LE):
        return "utf_16_be" if big_endian else "utf_16_le"
    wide = b"\0" in sample
    candidates = ["utf_16_le", "utf_16_be"] if wide else ["utf_8", "cp949"]
    # Damaged Hangul would decode as Western letters, in which no detector would know it.
    if not wide and not re.search(rb"[\x80-\xff]{4}", sample):
        candidates.append("cp1252")
    best = from_bytes(
        sample, cp_isolation=candidates, threshold=0.2 if wide else 9, preemptive_behaviour=False
    ).best()
    return best.encoding if best else None


def _encoding(source: IO[bytes], walk: Walk) -> str:
    # ASCII says nothing about the encoding, so the sample is the first stretch with more in it.
    while (sample := source.read(_SAMPLE_BYTES)).isascii() and b"\0" not in sample:
        if not sample:
            return "utf_8"
    sample += source.read(_SAMPLE_BYTES)
    if b"\0" not in sample and source.read(1):
        sample = sample[: max(map(sample.rfind, b"\n ,")) + 1 or None]
    encoding = encoding_of(sample)
    if encoding is None:
        raise walk.refusal(_NOT_TEXT)
    return encoding


def _blocks(source: IO[bytes], encoding: str, walk: Walk) -> Iterator[str]:
    """Yield the byte order mark, or an empty string, and then the text."""
    decoder = codecs.getincrementaldecoder(encoding)()
    first = True
    while True:
        data = source.read(_SAMPLE_BYTES)
        try:
            text = decoder.decode(data, final=not data)
        except UnicodeDecodeError:
            raise walk.refusal(_NOT_TEXT) from None
        if "\0" in text:
            raise walk.refusal(_NOT_TEXT)
        if first:
            yield _BOM if text.startswith(_BOM) else ""
            text = text.removeprefix(_BOM)
            first = False
        if not data:
            return
        yield text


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
