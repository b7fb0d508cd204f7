"""Builds the hash table that holds every vocabulary, and labels the words of the corpus."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from garim.detect.names.clues import CUTS, JUDGE, LETTERS, LEXICON, SIEVE, Clue
from garim.detect.names.lookup import SLOT_BITS, SLOT_SHIFT, Lookup, salt
from garim.detect.names.page import (
    BASE,
    BLANK_WORDS,
    LONGEST,
    NUMBERS,
    ORIGIN,
    Integers,
    Page,
    read_page,
)
from training.templates import Example
from training.traits import Traits


class Sheet(NamedTuple):
    """A page of examples, with what is true of each of its `words`."""

    page: Page
    words: Integers
    cuts: Integers
    """A bit for each of `CUTS` that gives the word's share of a name. Zero outside names."""
    joins: NDArray[np.bool_]
    """Whether the word continues a name."""


def _sheet(text: str, names: list[tuple[int, int]], unsure: set[int]) -> Sheet:
    page = read_page(text)
    starts, ends = page.bounds[page.words] - ORIGIN, page.bounds[page.words + 1] - ORIGIN
    cuts, joins = np.zeros(len(starts), np.int64), np.zeros(len(starts), bool)
    teaches = np.ones(len(starts), bool)
    firsts = np.searchsorted(ends, [start for start, _ in names], "right").tolist()
    lasts = np.searchsorted(starts, [end for _, end in names]).tolist()
    for (start, end), first, last in zip(names, firsts, lasts, strict=True):
        for number in range(first, last):
            word = range(starts[number], ends[number])
            share = range(max(word.start, start), min(word.stop, end))
            cuts[number] = bits = sum(1 << n for n, cut in enumerate(CUTS) if word[cut] == share)
            joins[number], teaches[number] = number > first, bits != 0 and start not in unsure
    return Sheet(page, page.words[teaches], cuts[teaches], joins[teaches])


def sheets(examples: Sequence[Example]) -> Iterator[Sheet]:
    """Lay the examples out on pages. Most stand alone; the rest follow another, as lines do."""
    text, names, unsure = "", [], set()
    for number, example in enumerate(examples):
        if len(text) + len(example.text) + len(BLANK_WORDS) > LONGEST:
            yield _sheet(text, names, unsure)
            text, names, unsure = "", [], set()
        names += [(len(text) + start, len(text) + end) for start, end in example.names]
        unsure |= {len(text) + start for start, _ in example.unsure}
        text += example.text + (BLANK_WORDS if number % 3 else "\n")
    yield _sheet(text, names, unsure)


def _keys(words: Sequence[str], vocabulary: int) -> Integers:
    """Return the keys that a page would give these words."""
    width = max(map(len, words))
    codes = np.array(words, f"U{width}").view(np.uint32).reshape(-1, width)
    powers = np.full(width, BASE, np.int64).cumprod()
    keys: Integers = NUMBERS[codes] @ powers * salt(Clue((0, 0), (0, 0), vocabulary))
    return keys


def _learned(corpus: Sequence[Sheet]) -> Iterator[Integers]:
    """Yield, for each clue that learns its own vocabulary, its keys from the commonest down."""
    # Names count for more, so that a vocabulary is spent on their surroundings too.
    samples = [
        (sheet.page, np.concatenate([sheet.words[::3], sheet.words[sheet.cuts > 0]]))
        for sheet in corpus
    ]
    for clue in dict.fromkeys((*SIEVE, *JUDGE)):
        if clue.vocabulary > 0:
            lookup = Lookup([clue], 0)
            met = np.concatenate([lookup.keys(page, words)[0] for page, words in samples])
            keys, counts = np.unique(met[met != 0], return_counts=True)
            yield keys[np.argsort(-counts, kind="stable")[: clue.vocabulary - 1]]


def build_table(corpus: Sequence[Sheet], words: Traits, letters: Traits) -> dict[str, NDArray]:
    """Return the stored form of the table, and `traits`: which traits each shared entry has.

    Entry 0 of every vocabulary is the empty string, whose key is always 0.
    """
    described = [("empty",)] + [tuple(sorted(t)) for t in (*letters.values(), *words.values())]
    ranked = dict.fromkeys(
        [described[0], *(traits for traits, _ in Counter(described).most_common())]
    )
    numbers = {traits: number for number, traits in enumerate(ranked)}
    learned = list(_learned(corpus))
    keys = np.concatenate(
        [*learned, [0], _keys(list(letters), LETTERS), _keys(list(words), LEXICON)]
    )
    entries = np.concatenate(
        [*(np.arange(1, len(own) + 1) for own in learned), [numbers[t] for t in described]]
    )
    # Of two keys that want one slot, the one nearer the head of its own vocabulary keeps it.
    ranks = [*(100 * np.arange(1, len(own) + 1) for own in learned), np.zeros(1 + len(letters))]
    order = np.argsort(np.concatenate([*ranks, np.arange(len(words))]), kind="stable")
    slots, firsts = np.unique((keys[order] >> SLOT_SHIFT) % (1 << SLOT_BITS), return_index=True)
    winners = order[firsts]
    trait_sets = [*numbers, ("unknown",)]
    names = sorted({trait for traits in trait_sets for trait in traits})
    return {
        "slot_steps": np.diff(slots, prepend=0).astype(np.uint8, casting="same_value"),
        "checks": (keys[winners] >> 24).astype(np.uint8),
        "entries": entries[winners].astype(np.uint16),
        "traits": np.array([[name in traits for name in names] for traits in trait_sets]),
    }
