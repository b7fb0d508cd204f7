"""What the model looks at: substrings in and round a word, each looked up in a vocabulary."""

from typing import NamedTuple

type Edge = tuple[int, int]
"""A place in the text: the start of a run counted from the word's own, and characters from it."""

LEXICON, LETTERS = -1, -2
"""Shared vocabularies, which give a substring's traits, such as "common noun" or "capital"."""


class Clue(NamedTuple):
    """`vocabulary` is a shared one, or the number of substrings that the clue learns for itself."""

    start: Edge
    end: Edge
    vocabulary: int


def _head(run: int, skip: int, stop: int, vocabulary: int) -> Clue:
    return Clue((run, skip), (run, stop), vocabulary)


def _tail(run: int, size: int, vocabulary: int) -> Clue:
    return Clue((run + 1, -size), (run + 1, 0), vocabulary)


def _whole(run: int, vocabulary: int, skip: int = 0, drop: int = 0) -> Clue:
    return Clue((run, skip), (run + 1, -drop), vocabulary)


# Words and gaps alternate: run 0 is the word, 2 the next word, and 1 the gap between them.
SIEVE = (
    _head(0, 0, 1, LETTERS),
    _head(0, 0, 2, 6000),
    _head(0, 0, 2, LEXICON),
    _head(0, 0, 3, LEXICON),
    _head(0, 1, 3, LEXICON),
    _head(0, 3, 5, LEXICON),
    _whole(0, LEXICON),
    _whole(0, LEXICON, drop=1),
    _head(0, 2, 3, 1000),
    _tail(0, 2, 3000),
    _whole(-2, LEXICON),
    _head(2, 0, 2, 2500),
)
"""Enough to dismiss most words. Every word of a text pays for these, so they are few."""

JUDGE = (
    # The word's own letters.
    _head(0, 0, 1, 900),
    _head(0, 1, 2, 900),
    _head(0, 2, 3, 900),
    _head(0, 3, 4, 600),
    _head(0, 4, 5, 400),
    _head(0, 0, 1, LETTERS),
    _head(0, 1, 2, LETTERS),
    _head(0, 2, 3, LETTERS),
    _head(0, 0, 2, 2500),
    _head(0, 0, 3, 2000),
    _head(0, 2, 4, 1000),
    _tail(0, 1, 600),
    _tail(0, 2, 1500),
    _tail(0, 3, 1200),
    _whole(0, 2000),
    _whole(0, 400, skip=3),
    # The ways to split it into a surname, a given name, and a particle or title.
    _head(0, 0, 2, LEXICON),
    _head(0, 0, 3, LEXICON),
    _head(0, 0, 4, LEXICON),
    _head(0, 1, 3, LEXICON),
    _head(0, 2, 4, LEXICON),
    _head(0, 3, 5, LEXICON),
    _head(0, 3, 6, LEXICON),
    _whole(0, LEXICON),
    _whole(0, LEXICON, drop=1),
    _whole(0, LEXICON, drop=2),
    _whole(0, LEXICON, skip=1),
    _whole(0, LEXICON, skip=2),
    _whole(0, LEXICON, skip=3),
    _whole(0, LEXICON, skip=4),
    _tail(0, 2, LEXICON),
    # The gaps on either side.
    _tail(-1, 1, 60),
    _tail(-1, 2, 300),
    _whole(-1, 200),
    _head(1, 0, 1, 100),
    _head(1, 0, 2, 400),
    _head(1, 0, 4, 400),
    _whole(1, 200),
    # The word before.
    _head(-2, 0, 1, LETTERS),
    _head(-2, 0, 3, LEXICON),
    _head(-2, 1, 3, LEXICON),
    _whole(-2, 2000),
    _whole(-2, LEXICON),
    _whole(-2, LEXICON, drop=1),
    _tail(-2, 1, 400),
    _tail(-2, 2, 800),
    _tail(-2, 2, LEXICON),
    # The word after.
    _head(2, 0, 1, LETTERS),
    _head(2, 0, 1, 400),
    _head(2, 0, 2, 1500),
    _head(2, 0, 2, LEXICON),
    _head(2, 0, 3, LEXICON),
    _head(2, 1, 3, LEXICON),
    _whole(2, 1500),
    _whole(2, LEXICON),
    _tail(2, 2, LEXICON),
    _head(3, 0, 2, 150),
    # One word further each way.
    _tail(-3, 2, 150),
    _head(-4, 0, 1, LETTERS),
    _whole(-4, 700),
    _whole(-4, LEXICON),
    _head(4, 0, 1, LETTERS),
    _head(4, 0, 2, 700),
    _whole(4, LEXICON),
)
"""For the words that pass the sieve."""

CUTS = (
    *(slice(0, size) for size in range(1, 8)),
    slice(0, None),
    *(slice(0, -size) for size in range(1, 7)),
    *(slice(skip, skip + 3) for skip in range(1, 5)),
)
"""The parts of a word that may be the name: 김민수 is the first three syllables of 김민수님께."""
