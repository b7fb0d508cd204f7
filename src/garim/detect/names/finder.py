"""Runs the name model over folded text."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate

from garim.detect.names.assembly import LIKELY, POSSIBLE, assemble, completed
from garim.detect.names.network import shipped_network
from garim.detect.names.page import BLANK_WORDS
from garim.detect.span import Span


def names_in(text: str) -> list[Span]:
    """Return the names in one text."""
    parts = shipped_network().parts(text, POSSIBLE, LIKELY)
    return completed(text, assemble(text, parts) if parts else [])


def names_in_each(texts: Sequence[str]) -> dict[int, list[Span]]:
    """Return the names by the index of their text, leaving out the texts with none."""
    whole = BLANK_WORDS.join(texts)
    starts = list(accumulate((len(text) + len(BLANK_WORDS) for text in texts), initial=0))
    found = defaultdict(list)
    for start, end, doubtful in assemble(whole, shipped_network().parts(whole, POSSIBLE, LIKELY)):
        number = bisect_right(starts, start) - 1
        found[number].append((start - starts[number], end - starts[number], doubtful))
    return {
        n: spans for n, text in enumerate(texts) if (spans := completed(text, found.get(n, [])))
    }
