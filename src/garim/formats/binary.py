"""Text lying in binary records whose layout does not matter: printer settings, properties."""

import re
from collections.abc import Callable, Iterator

from garim.formats.walk import Walk

_NARROW = re.compile(rb"[ -~]{7,}")
_WIDE = re.compile(rb"(?:[ -~]\0|[\0-\xff][\xac-\xd7]){2,}")


def strings(data: bytes) -> Iterator[tuple[int, str, str]]:
    """Yield the offset, text and encoding of each stretch of `data` that reads as text."""
    for found in _NARROW.finditer(data):
        yield found.start(), found[0].decode(), "ascii"
    for found in _WIDE.finditer(data):
        # Noise often reads as a little Hangul, but seldom ends as a stored string does.
        if len(found[0]) >= 10 or not any(data[found.end() : found.end() + 2]):
            yield found.start(), found[0].decode("utf-16-le"), "utf-16-le"


def long_wide_strings(data: bytes) -> Iterator[tuple[int, str, str]]:
    """As `strings`, for data that is mostly compressed: only what noise would never read as."""
    for found in re.finditer(rb"(?:[ -~]\0){11,}", data):
        yield found.start(), found[0].decode("utf-16-le"), "utf-16-le"


def starred(
    data: bytes, walk: Walk, find: Callable[[bytes], Iterator[tuple[int, str, str]]] = strings
) -> bytes:
    """Return `data` with asterisks over whatever may not pass. Every offset in it still holds."""
    runs = list(find(data))
    if walk.passes([text for _, text, _ in runs]):
        return data
    new = bytearray(data)
    for start, text, encoding in runs:
        if not walk.passes([text]):
            stars = ("*" * len(text)).encode(encoding)
            new[start : start + len(stars)] = stars
    return bytes(new)
