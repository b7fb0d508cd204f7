"""Runs the name model over folded text."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from garim.detect.names.assembly import assemble, completed
from garim.detect.names.network import WEIGHTS, Network, Part
from garim.detect.names.page import BLANK_WORDS
from garim.detect.names.verdict import FAINT
from garim.detect.span import Span


class NameFinder:
    """The model that ships in the package, and the rules that follow it."""

    def __init__(self) -> None:
        with np.load(WEIGHTS) as weights:
            self._network = Network(dict(weights))

    def names_in(self, text: str) -> list[Span]:
        return _names(text, self._network.parts(text, FAINT))

    def names_in_each(self, texts: Sequence[str]) -> dict[str, list[Span]]:
        """Return the names in each of the texts that holds any."""
        whole = BLANK_WORDS.join(texts)
        starts = list(accumulate((len(text) + len(BLANK_WORDS) for text in texts), initial=0))
        parts = defaultdict(list)
        for start, end, odds, joins in self._network.parts(whole, FAINT):
            number = bisect_right(starts, start) - 1
            parts[number].append((start - starts[number], end - starts[number], odds, joins))
        # The rules read each text alone, since its neighbours may be another user's.
        return {
            text: spans for n, text in enumerate(texts) if (spans := _names(text, parts.get(n)))
        }


def _names(text: str, parts: list[Part] | None) -> list[Span]:
    return completed(text, assemble(text, parts) if parts else [])
