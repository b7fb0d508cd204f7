"""Many short texts as one, so that one pass reads them all."""

from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate, count
from operator import add

BARRIER = "\0"
"""No built-in value, and no context, crosses this character."""


class Joined:
    """`text` is the texts with a `BARRIER` between each two."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._texts = texts
        self.text = BARRIER.join(texts)

    @cached_property
    def starts(self) -> list[int]:
        return list(map(add, accumulate(map(len, self._texts), initial=0), count()))

    def index(self, offset: int) -> int:
        """Return which text `offset` is in. A barrier belongs to the text before it."""
        return bisect_right(self.starts, offset) - 1
