"""Turns clues into the numbers of rows of weights, through one hash table."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from garim.detect.names.clues import JUDGE, LETTERS, SIEVE, Clue
from garim.detect.names.page import CAPITAL_BIT, Integers, Page

Table = NDArray[np.uint32]
"""A key's top bits choose a slot, which holds the key's low 32 bits xor a 16-bit entry.

Bits 24 to 31 of a key thus check that the slot is its own; the bits below are zero.
"""

SLOT_BITS = 22
SLOT_SHIFT = 64 - SLOT_BITS
VACANT = 0xFFFF

_OWNERS = (*SIEVE, *JUDGE)


def salt(clue: Clue) -> int:
    """Return the factor that makes a substring's hash a key of the clue's vocabulary."""
    number = clue.vocabulary if clue.vocabulary < 0 else _OWNERS.index(clue)
    odd = pow(0x5851F42D4C957F2D, number + 3, 1 << 64)
    # Multiplying by a shifted factor pushes the capital bit out of the key, or just keeps it.
    shift = 63 - CAPITAL_BIT if clue.vocabulary == LETTERS else 64 - CAPITAL_BIT
    return ((odd << shift) + (1 << 63)) % (1 << 64) - (1 << 63)


class Lookup:
    """Each clue owns a block of rows: one for each entry of its vocabulary, then "unknown"."""

    def __init__(self, clues: Sequence[Clue], trait_sets: int) -> None:
        edges = np.array([[clue.start for clue in clues], [clue.end for clue in clues]])
        self._runs, self._shifts = edges[..., :1].copy(), edges[..., 1:].copy()
        self._salts = np.array([[salt(clue)] for clue in clues])
        known = [trait_sets if clue.vocabulary < 0 else clue.vocabulary for clue in clues]
        self._unknown = np.array(known, np.uint32)[:, None]
        self.blocks = np.cumsum([0, *(size + 1 for size in known)])
        self._firsts = self.blocks[:-1, None]

    def keys(self, page: Page, words: Integers) -> Integers:
        """Return a key for each clue (the first axis) and word (the second)."""
        edges = page.bounds.take(self._runs + words)
        edges += self._shifts
        keys = page.hashes(edges)
        keys *= self._salts
        return keys

    def rows(self, table: Table, keys: Integers) -> Integers:
        """Return the row for each key."""
        entries = table.take(keys >> SLOT_SHIFT)
        entries ^= keys.astype(np.uint32)
        rows: Integers = np.minimum(entries, self._unknown) + self._firsts
        return rows
