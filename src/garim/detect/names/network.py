"""The model: a linear sieve over every word, then a small network over the words that pass.

All arithmetic is on whole numbers, so every machine gives the same result.
"""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from garim.detect.names.clues import CUTS, JUDGE, SIEVE, Clue
from garim.detect.names.lookup import SLOT_BITS, VACANT, Lookup, Table
from garim.detect.names.page import LONGEST, ORIGIN, read_page

type Weights = Mapping[str, NDArray[Any]]

type Part = tuple[int, int, float, bool]
"""One word's share of a name: start, end, log-odds, and whether it continues the word before."""

WEIGHTS = Path(__file__).parent / "weights" / "model.npz"

_BATCH = 64
_CONTEXT = 256
_EVERY_CLUE = np.ones(len(SIEVE), int)  # A product with this sums faster than `sum` does.
_ZERO, _NOUGHT = np.array(0.0), np.array(0)


def unpack_table(weights: Weights) -> Table:
    """Rebuild the hash table, which is stored as its filled slots."""
    table = np.full(1 << SLOT_BITS, VACANT, np.uint32)
    # In place, since at this size a new array costs more than the arithmetic.
    slots, filling = weights["slot_steps"].astype(np.intp), weights["checks"].astype(np.uint32)
    filling <<= 24
    filling |= weights["entries"]
    table[np.add.accumulate(slots, out=slots)] = filling
    return table


def _unpack_rows(
    clues: Sequence[Clue], stored: NDArray[Any], traits: NDArray[np.bool_]
) -> NDArray[np.int16]:
    """Under a shared vocabulary, an entry's row is the sum of the rows of its traits."""
    # Products this small stay on one thread. A large one wakes a BLAS pool that then spins.
    batches = np.zeros((-(-len(traits) // _BATCH), _BATCH, traits.shape[1]), np.float32)
    batches.reshape(-1, traits.shape[1])[: len(traits)] = traits
    sizes = [len(traits) if clue.vocabulary < 0 else clue.vocabulary + 1 for clue in clues]
    rows = np.empty((sum(sizes), stored.shape[1]), np.int16)
    for clue, block in zip(clues, np.split(rows, np.cumsum(sizes)), strict=False):
        own, stored = np.split(stored, [traits.shape[1] if clue.vocabulary < 0 else len(block)])
        if clue.vocabulary < 0:
            own = (batches @ own.astype(np.float32)).reshape(-1, own.shape[1])
        block[:] = own[: len(block)]
    return rows


class Network:
    """Scores words with the weights that `training/` writes."""

    def __init__(self, weights: Weights) -> None:
        trait_sets = len(weights["traits"]) - 1
        self._table = unpack_table(weights)
        self._sieve, self._judge = Lookup(SIEVE, trait_sets), Lookup(JUDGE, trait_sets)
        self._sieve_rows = (
            _unpack_rows(SIEVE, weights["sieve"], weights["traits"]).ravel().astype(int)
        )
        self._judge_rows = _unpack_rows(JUDGE, weights["judge"], weights["traits"])
        self._hidden = weights["hidden"].astype(np.float64)
        self._output = weights["output"] / weights["unit"]  # A power of two, so nothing rounds.

    def parts(self, text: str, floor: float) -> list[Part]:
        """Return, in order, the parts whose log-odds of being in a name are above `floor`."""
        if len(text) <= LONGEST:
            return self._parts_of_page(text, 0, floor)
        parts: list[Part] = []
        step = LONGEST - 2 * _CONTEXT
        for first in range(0, len(text), step):
            origin = max(first - _CONTEXT, 0)
            page = text[origin : first + step + _CONTEXT]
            found = self._parts_of_page(page, origin, floor)
            parts += [part for part in found if first <= part[0] < first + step]
        return parts

    def _parts_of_page(self, text: str, origin: int, floor: float) -> list[Part]:
        page = read_page(text)
        rows = self._sieve.rows(self._table, page, page.words)
        words = page.words[_EVERY_CLUE.dot(self._sieve_rows.take(rows)) > _NOUGHT]
        if not len(words):
            return []
        rows = self._judge.rows(self._table, page, words)
        layer = np.add.reduce(self._judge_rows.take(rows, 0), 0, np.int16).astype(np.float64)
        # A large `dot` would wake the BLAS pool. Row by row, `vecmat` stays on this thread.
        times: Callable[..., Any] = np.ndarray.dot if len(words) < _BATCH else np.vecmat
        layer = times(np.maximum(layer, _ZERO), self._hidden)
        scores = times(np.maximum(layer, _ZERO), self._output)
        odds = scores[:, 0].tolist()
        if max(odds) <= floor:
            return []
        edge, origin, parts = page.bounds.item, origin - ORIGIN, []
        cuts = scores[:, 2:].argmax(1)
        for number, score in enumerate(odds):
            if score > floor:
                word = words.item(number)
                whole = range(origin + edge(word), origin + edge(word + 1))
                name = whole[CUTS[cuts.item(number)]] or whole
                parts.append((name.start, name.stop, score, scores.item(number, 1) > 0))
        return parts
