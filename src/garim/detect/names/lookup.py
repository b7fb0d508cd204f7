"""Turns clues into the numbers of rows of weights, through one hash table."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from garim.detect.names.clues import JUDGE, LETTERS, SIEVE, Clue
from garim.detect.names.page import CAPITAL_BIT, INVERSE_POWERS, Integers, Page

type Table = NDArray[np.uint32]
"""A key's top bits choose a slot, which holds the key's low 32 bits xor a 16-bit entry.

Bits 24 to 31 of a key thus check that the slot is its own; the bits below are zero.
"""

SLOT_BITS = 22
SLOT_SHIFT = 64 - SLOT_BITS
VACANT = 0xFFFF

_SLOT_SHIFT = np.array(SLOT_SHIFT)  # numpy converts a Python number anew on every call.
_SMALL = 1024
_OWNERS = (*SIEVE, *JUDGE)


def salt(clue: Clue) -> int:
    """Return the factor that makes a substring's hash a key of the clue's vocabulary."""
    number = clue.vocabulary if clue.vocabulary < 0 else _OWNERS.index(clue)
    odd = pow(0x5851F42D4C957F2D, number + 3, 1 << 64)
    # Multiplying by a shifted factor pushes the capital bit out of the key, or just keeps it.
    shift = 63 - CAPITAL_BIT if clue.vocabulary == LETTERS else 64 - CAPITAL_BIT
    return ((odd << shift) + (1 << 63)) % (1 << 64) - (1 << 63)


class _Constants(NamedTuple):
    """What is fixed about each clue (the last axis but one), for each word (the last)."""

    runs: Integers
    shifts: Integers
    salts: Integers
    unknown: NDArray[np.uint32]
    firsts: NDArray[np.uint32]
    words: Integers
    """Which word each element is for, or empty if the last axis is left to broadcasting."""


class Lookup:
    """Each clue owns a block of rows: one for each entry of its vocabulary, then "unknown"."""

    def __init__(self, clues: Sequence[Clue], trait_sets: int) -> None:
        edges = np.array([[clue.start for clue in clues], [clue.end for clue in clues]])
        known = [trait_sets if clue.vocabulary < 0 else clue.vocabulary for clue in clues]
        self.blocks = np.cumsum([0, *(size + 1 for size in known)])
        self._columns = _Constants(
            edges[..., :1].copy(),
            edges[..., 1:].copy(),
            np.array([[salt(clue)] for clue in clues]),
            np.array(known, np.uint32)[:, None],
            self.blocks[:-1, None].astype(np.uint32),
            np.empty(0, np.int64),
        )
        self._few = _SMALL // len(clues)
        self._spread: dict[int, _Constants] = {}

    def keys(self, page: Page, words: Integers) -> Integers:
        """Return a key for each clue (the first axis) and word (the second)."""
        return _keys(page, words, self._columns)

    def rows(self, table: Table, page: Page, words: Integers) -> NDArray[np.uint32]:
        """Return the row for each of `keys`."""
        constants = self._spread.get(len(words)) or self._constants(len(words))
        keys = _keys(page, words, constants)
        rows: NDArray[np.uint32] = table.take(keys >> _SLOT_SHIFT)
        rows ^= keys.astype(np.uint32)
        rows = np.minimum(rows, constants.unknown)
        rows += constants.firsts
        return rows

    def _constants(self, words: int) -> _Constants:
        """For a few words, broadcasting costs more than the arithmetic, so it is done ahead."""
        if words > self._few:
            return self._columns
        spread = _Constants._make(each.repeat(words, -1) for each in self._columns)
        which = np.broadcast_to(np.arange(words), spread.runs.shape).copy()
        return self._spread.setdefault(words, spread._replace(words=which))


def _keys(page: Page, words: Integers, constants: _Constants) -> Integers:
    """A substring's hash is the difference of the sums at its edges, moved to offset zero."""
    runs, shifts, salts, _, _, which = constants
    edges = page.bounds.take(runs + (words.take(which) if len(which) else words))
    edges += shifts
    sums = page.sums.take(edges)
    keys: Integers = sums[1] - sums[0]
    keys *= INVERSE_POWERS.take(edges[0])
    keys *= salts
    return keys
