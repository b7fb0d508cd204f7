"""Many short texts as one, so that one pass reads them all."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate, count
from operator import add

from garim.detect.span import Span, new_span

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


def find_in_each(
    find: Callable[[str], list[Span]], texts: Sequence[str], indexes: Sequence[int]
) -> Iterator[tuple[int, Span]]:
    """Run `find` once over the texts at `indexes`, and yield each span with its text's index."""
    joined = Joined(texts if len(indexes) == len(texts) else [texts[n] for n in indexes])
    spans = find(joined.text)
    starts = joined.starts if spans else []
    for start, end, kind in spans:
        n = bisect_right(starts, start) - 1
        yield indexes[n], new_span((start - starts[n], end - starts[n], kind))
