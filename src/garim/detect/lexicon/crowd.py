"""Finds very many keys at once, as arrays of hashes.

An automaton over a million names is several times larger, and reports a short name in every
eighth word. Here the matches that no rule could accept are dropped before Python sees them.
"""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from garim.detect.joined import BARRIER
from garim.detect.lexicon.index import Match, encode
from garim.detect.lexicon.rules import FIELD_EDGES, LABEL_SEPARATORS, Rule, introduced_korean_name
from garim.detect.names.grammar import (
    COMMON_TITLES,
    HONORIFICS,
    NAME_LABELS,
    PARTICLES,
    PERSONAL_PARTICLES,
    TITLES,
)

type Codes = NDArray[np.uint16]
type Places = NDArray[np.intp]
type Flags = NDArray[np.bool_]
type Hashes = NDArray[np.uint64]

FEW = 24
"""Up to this many matches are cheaper to hand to the rules than to sift."""

_FACTOR = np.uint64(0x9E3779B97F4A7C15)
_SLOT_BITS = 23
# Pairs have flags of their own, or they would share a slot with one of the many longer keys.
_IS_SHORT_NAME, _IS_PAIR, _IS_LONGER_KEY, _BEGINS_KEY = 1, 2, 4, 8
_BLOCK = 1 << 16
_NEAR = np.arange(-5, 9)[:, None]  # In the rows that this gives, row 5 is where a match starts.


def _codes(text: str) -> Codes:
    return np.frombuffer(encode(text), ">u2").astype(np.uint16)


def _slots(hashes: Hashes) -> Places:
    return (hashes >> np.uint64(64 - _SLOT_BITS)).view(np.intp)


def _pairs(first: Codes, second: Codes) -> Codes:
    """Return a 16-bit number for each pair of characters."""
    return first * np.uint16(251) + second


def _table(members: Iterable[str], size: int) -> Flags:
    """Return a table that is true for the members of `size` characters, and for few others."""
    codes = _codes("".join(member for member in members if len(member) == size))
    table = np.zeros(1 << 16, bool)
    table[codes if size == 1 else _pairs(codes[::2], codes[1::2])] = True
    return table


_CUES = {cue[:2] for cue in (TITLES | HONORIFICS | PERSONAL_PARTICLES) - COMMON_TITLES}
_CUE_PAIRS, _CUE_LETTERS = _table(_CUES, 2), _table((*_CUES, "(", "0"), 1)
_COMMON = {title[:2] for title in COMMON_TITLES}
_COMMON_PAIRS, _COMMON_LETTERS = _table(_COMMON, 2), _table(_COMMON, 1)
_PARTICLE_STARTS = _table((particle[0] for particle in PARTICLES), 1)
_ATTACHED_PAIRS = _table((word[:2] for word in PARTICLES | TITLES), 2)
_SHORT_PARTICLES, _SHORT_TITLES = _table(PARTICLES, 1), _table(TITLES | HONORIFICS, 1)
_HONORIFICS = _table("님씨", 1)
_COPULA = _table(["입니"], 2)
_LABEL_ENDINGS = _table((label[-2:] for label in NAME_LABELS), 2)
_ROLE_ENDINGS = _LABEL_ENDINGS | _table((title[-2:] for title in TITLES), 2)
_SEPARATORS = _table(LABEL_SEPARATORS, 1)
_EDGES = _table((*FIELD_EDGES, " ", BARRIER), 1)
_HANGUL = np.zeros(1 << 16, bool)
_HANGUL[0xAC00:0xD7A4] = True


def _starts_word(near: Codes) -> Flags:
    starts: Flags = ~_HANGUL.take(near[4]) | _ROLE_ENDINGS.take(_pairs(near[3], near[4]))
    return starts


def _may_be_introduced(codes: Codes, starts: Places) -> Flags:
    """False only where `introduced_korean_name` is sure to refuse a name of two syllables."""
    near = codes.take(starts + _NEAR)
    before, spaced = near[:5], near[7] == ord(" ")
    after = np.where(spaced, near[8:], near[7:-1])
    opening = _pairs(after[0], after[1])
    cued = _CUE_PAIRS.take(opening) | _CUE_LETTERS.take(after[0])
    common = _COMMON_PAIRS.take(opening) | _COMMON_LETTERS.take(after[0])
    cued |= common & (after[1:] == ord("님")).any(0)
    cued |= (after[0] == ord(",")) & (after[2] == ord("0"))
    gap = _SEPARATORS.take(before[2:])
    labelled = _LABEL_ENDINGS.take(_pairs(before[:-1], before[1:])).any(0) | gap.all(0)
    takes_particle = ~spaced & _PARTICLE_STARTS.take(after[0])
    colon = (before == ord(":")).any(0) | gap.all(0)
    labelled &= takes_particle | ~_HANGUL.take(after[0]) | (spaced & colon)
    last = np.where(before[-1] == ord(" "), before[-2], before[-1])
    fills_field = _EDGES.take(last) & _EDGES.take(after[0])
    possible: Flags = _starts_word(near) & (cued | labelled | fills_field)
    return possible


def _may_be_a_word(codes: Codes, starts: Places) -> Flags:
    """False only for two syllables that are part of a Korean word, which every rule refuses."""
    near = codes.take(starts + _NEAR[:9])
    ends_word = ~_HANGUL.take(near[7]) | _ATTACHED_PAIRS.take(_pairs(near[7], near[8]))
    ends_word |= _SHORT_TITLES.take(near[7]) | _SHORT_PARTICLES.take(near[7]) & ~_HANGUL[near[8]]
    whole = (_starts_word(near) | _HONORIFICS.take(near[7])) & ends_word
    possible: Flags = whole | ~(_HANGUL.take(near[5]) & _HANGUL.take(near[6]))
    return possible


def _may_stand_apart(codes: Codes, starts: Places) -> Flags:
    """False only for three characters in the middle of a Korean word, which every rule refuses."""
    near = codes.take(starts + _NEAR)
    opening = _pairs(near[8], near[9])
    addressed = _CUE_PAIRS.take(opening) | _COMMON_PAIRS.take(opening) | _COPULA.take(opening)
    addressed |= _CUE_LETTERS.take(near[8]) | _COMMON_LETTERS.take(near[8])
    possible: Flags = _starts_word(near) | addressed | ~_HANGUL.take(near[5])
    return possible


def _hash_keys(keys: Sequence[str], slots: NDArray[np.uint8]) -> Hashes:
    """Return the hash of each key, and note in `slots` the hash of each of its beginnings."""
    codes = _codes("".join(keys))
    sizes = np.fromiter(map(len, keys), np.intp, len(keys))
    starts = sizes.cumsum() - sizes
    hashes: Hashes = codes[starts] * _FACTOR
    growing = np.arange(len(keys))
    for size in range(1, sizes.max()):
        growing = growing[sizes[growing] > size]
        slots[_slots(hashes[growing])] |= _BEGINS_KEY
        hashes[growing] = (hashes[growing] + codes[starts[growing] + size]) * _FACTOR
    return hashes


class CrowdFinder:
    """A `Finder` whose `numbers` are indexes into `rules`."""

    def __init__(self, keys: Sequence[str], numbers: Sequence[int], rules: list[Rule]) -> None:
        introduced = [n for n, rule in enumerate(rules) if rule is introduced_korean_name]
        self._slots = np.zeros(1 << _SLOT_BITS, np.uint8)
        hashes, entries = np.empty(len(keys), np.uint64), np.asarray(numbers)
        self._spelling = np.arange(1 << 16, dtype=np.uint16)
        self._spelling[[ord("\n"), ord("İ"), ord("ς")]] = ord(" "), ord("i"), ord("σ")
        self._initials = np.zeros(1 << 16, bool)
        for first in range(0, len(keys), _BLOCK):
            block, place = keys[first : first + _BLOCK], slice(first, first + _BLOCK)
            hashes[place] = _hash_keys(block, self._slots)
            pair = np.array([len(key) == 2 for key in block])
            short = pair & np.isin(entries[place], introduced)
            flags = np.select([short, pair], [_IS_SHORT_NAME, _IS_PAIR], _IS_LONGER_KEY)
            np.bitwise_or.at(self._slots, _slots(hashes[place]), flags.astype(np.uint8))
            self._initials[_codes("".join(key[0] for key in block))] = True
            for small in set("".join(block)):
                if small != (capital := small.upper()) and len(capital + small) == 2:
                    self._spelling[_codes(capital)] = _codes(small)
        order = hashes.argsort(kind="stable")
        self._hashes, self._numbers = hashes[order], entries[order]
        self._margin = " " * (max(map(len, keys)) + len(_NEAR))

    def find(self, text: str, *, finished: bool) -> list[Match]:
        codes, margin = _codes(f"{self._margin}{text}{self._margin}"), len(self._margin)
        spelled = self._spelling.take(codes)
        found: list[Match] = []
        for first in range(margin, margin + len(text), _BLOCK):
            starts = self._initials.take(spelled[first : first + _BLOCK]).nonzero()[0] + first
            hashes, size = spelled.take(starts) * _FACTOR, 1
            while len(starts) and size < margin:
                hashes = (hashes + spelled.take(starts + size)) * _FACTOR
                size += 1
                flags = self._slots.take(_slots(hashes))
                chosen = (flags & (_IS_PAIR if size == 2 else _IS_LONGER_KEY) > 0).nonzero()[0]
                if size == 2:
                    short = (flags & _IS_SHORT_NAME > 0).nonzero()[0]
                    if finished and len(short) > FEW:
                        short = short[_may_be_introduced(codes, starts.take(short))]
                    if finished and len(chosen) > FEW:
                        chosen = chosen[_may_be_a_word(codes, starts.take(chosen))]
                    chosen = np.concatenate([chosen, short])
                elif size == 3 and finished and len(chosen) > FEW:
                    chosen = chosen[_may_stand_apart(codes, starts.take(chosen))]
                if len(chosen):
                    found += self._confirm(hashes.take(chosen), starts.take(chosen) - margin, size)
                longer = (flags >= _BEGINS_KEY).nonzero()[0]
                starts, hashes = starts.take(longer), hashes.take(longer)
        return found

    def _confirm(self, hashes: Hashes, starts: Places, size: int) -> Iterable[Match]:
        # In sorted order, the searches mostly stay in the processor's cache.
        order = hashes.argsort()
        hashes, starts = hashes.take(order), starts.take(order)
        entries = self._hashes.searchsorted(hashes)
        real = self._hashes.take(entries, mode="clip") == hashes
        numbers, starts = self._numbers.take(entries[real]), starts[real]
        return zip(numbers.tolist(), starts.tolist(), (starts + size).tolist(), strict=True)
