"""Words and marks that give a value away, each with the function that reads on from it."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from garim.detect.span import Span

type Reader = Callable[[str, int, int], list[Span]]
"""Given the text and where a cue starts and ends, returns the values that the cue points to."""

OUTLINE = bytes.maketrans(
    b"123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ", b"000000000abcdefghijklmnopqrstuvwxyz"
)
"""Turns UTF-8 text into its outline: ASCII letters in lower case, and 0 for every digit."""


class Cue(NamedTuple):
    """`words` are written as they stand in an outline."""

    words: Iterable[str]
    read: Reader


FAR = 512
"""Over more bytes than this, `fewest_characters` saves more searching than it costs."""


def fewest_characters(text: str, data: bytes, byte: int, known_byte: int, known: int) -> int:
    """Return a lower bound for the index in `text` of `byte`, given that of an earlier byte.

    No character takes more than four bytes, and together they take only as many as `data` has.
    """
    return max(known + (byte - known_byte) // 4, byte - (len(data) - len(text)))
