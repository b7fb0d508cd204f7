"""Runs the name model over folded text."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate

from garim.detect.names.assembly import POSSIBLE, assemble, with_repeats
from garim.detect.names.network import shipped_network
from garim.detect.names.page import BLANK_WORDS
from garim.detect.span import Span, new_span


def names_in(text: str) -> list[Span]:
    """Return the names in one text."""
    parts = shipped_network().parts(text, POSSIBLE)
    found = assemble(text, parts) if parts else []
    return with_repeats(text, found) if found else found


def names_in_each(texts: Sequence[str]) -> dict[int, list[Span]]:
    """Return the names by the index of their text, leaving out the texts with none."""
    whole = BLANK_WORDS.join(texts)
    starts = list(accumulate((len(text) + len(BLANK_WORDS) for text in texts), initial=0))
    found = defaultdict(list)
    for start, end, kind in assemble(whole, shipped_network().parts(whole, POSSIBLE)):
        number = bisect_right(starts, start) - 1
        found[number].append(new_span((start - starts[number], end - starts[number], kind)))
    return {number: with_repeats(texts[number], spans) for number, spans in found.items()}
