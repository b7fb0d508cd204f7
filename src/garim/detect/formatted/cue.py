"""Words and marks that give a value away, each with the function that reads on from it."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from garim.detect.span import Span

Reader = Callable[[str, int, int], Span | None]
"""Given the text and where a cue starts and ends, returns the value that the cue belongs to."""


class Cue(NamedTuple):
    """`words` are Korean, or written as in an outline: lower case, with 0 for any digit."""

    words: Iterable[str]
    read: Reader
