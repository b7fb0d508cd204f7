"""Runs the name model over folded text."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from garim.detect.names.assembly import assemble, completed
from garim.detect.names.network import WEIGHTS, Network
from garim.detect.names.page import BLANK_WORDS
from garim.detect.names.verdict import FAINT
from garim.detect.span import Span


class NameFinder:
    """The model that ships in the package, and the rules that follow it."""

    def __init__(self) -> None:
        with np.load(WEIGHTS) as weights:
            self._network = Network(dict(weights))

    def names_in(self, text: str) -> list[Span]:
        parts = self._network.parts(text, FAINT)
        return completed(text, assemble(text, parts) if parts else [])

    def names_in_each(self, texts: Sequence[str]) -> dict[str, list[Span]]:
        """Return the names in each of the texts that holds any."""
        whole = BLANK_WORDS.join(texts)
        starts = list(accumulate((len(text) + len(BLANK_WORDS) for text in texts), initial=0))
        found = defaultdict(list)
        for start, end, doubtful in assemble(whole, self._network.parts(whole, FAINT)):
            number = bisect_right(starts, start) - 1
            found[number].append((start - starts[number], end - starts[number], doubtful))
        names = (completed(text, found.get(n, [])) for n, text in enumerate(texts))
        return {text: spans for text, spans in zip(texts, names, strict=True) if spans}
