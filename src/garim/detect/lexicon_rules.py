"""Whether a known value, met in folded text, stands there as itself.

A rule looks at most `LEFT` characters before the value and `RIGHT` after it.
"""

import re
from collections.abc import Callable

from garim.detect.names.grammar import (
    HONORIFICS,
    NAME_LABELS,
    PARTICLES,
    PERSONAL_PARTICLES,
    TITLES,
    title_of,
)

Rule = Callable[[str, int, int], bool]

LEFT = 10
RIGHT = 10

_HANGUL_RUN = re.compile("[가-힣]*")
_FIELD_EDGES = frozenset(("", "\n", "\r", "\t", "|", '"', "'", ",", ";"))


def is_hangul(char: str) -> bool:
    return "가" <= char <= "힣"


def _is_latin_or_digit(char: str) -> bool:
    return char.isalnum() and char < "\u1100"


def _run(text: str, start: int, stop: int) -> str:
    return _HANGUL_RUN.match(text, start, stop)[0]  # type: ignore[index]


def _run_before(text: str, start: int, end: int) -> str:
    backwards = text[max(start, 0) : end][::-1]
    return _run(backwards, 0, LEFT)[::-1]


def _attaches(rest: str) -> bool:
    return not rest or rest in PARTICLES or rest[0] in "님씨" or bool(title_of(rest))


def long_korean_name(text: str, start: int, end: int) -> bool:
    """Three syllables or more: a name unless it is most of one longer word."""
    rest = _run(text, end, end + RIGHT)
    if start and is_hangul(text[start - 1]):
        if rest and (rest in PERSONAL_PARTICLES or rest[0] in "님씨" or title_of(rest)):
            return True
        if len(_run_before(text, start - 2, start)) < 2:
            return False
    return _attaches(rest) or not _attaches(rest[1:])


def short_korean_name(text: str, start: int, end: int) -> bool:
    """Two syllables: a name only where the words or the layout round it say so."""
    rest = _run(text, end, end + RIGHT)
    glued = _run_before(text, start - LEFT, start)
    if not _attaches(rest) or (glued and glued not in NAME_LABELS and glued not in TITLES):
        return False
    if glued or rest in PERSONAL_PARTICLES or (rest and rest not in PARTICLES):
        return True
    before = text[max(start - LEFT, 0) : start]
    label = before.rstrip(" :=\"'")
    label = _run_before(label, 0, len(label))
    if label in NAME_LABELS or (label[:-1] in NAME_LABELS and label[-1] in "은는이가"):
        return True
    if rest:
        return False
    after = text[end : end + RIGHT]
    if after[:1] == " " and (title := title_of(_run(after, 1, RIGHT))):
        return title in HONORIFICS or title in TITLES
    return before.rstrip(" ")[-1:] in _FIELD_EDGES and after.lstrip(" ")[:1] in _FIELD_EDGES


def latin_name(text: str, start: int, end: int) -> bool:
    """Several Latin words: a name on word boundaries, in any case."""
    before, after = text[max(start - 1, 0) : start], text[end : end + 1]
    return not any(char.isalpha() and char < "\u1100" for char in (before, after))


def latin_word_name(text: str, start: int, end: int) -> bool:
    """One Latin word: it needs its capital, since `mark` and `will` are also verbs."""
    return text[start].isupper() and latin_name(text, start, end)


def whole_value(text: str, start: int, end: int) -> bool:
    """Any other value: not part of a longer number or word."""
    first, last = text[start], text[end - 1]
    before, after = text[max(start - 2, 0) : start], text[end : end + 2]
    if _is_latin_or_digit(first) and _is_latin_or_digit(before[-1:]):
        return False
    if _is_latin_or_digit(last) and _is_latin_or_digit(after[:1]):
        return False
    if end - start >= 7:
        return True
    if first.isdigit() and len(before) == 2 and before[0].isdigit() and before[1] in ".,-":
        return False
    if last.isdigit() and len(after) == 2 and after[1].isdigit() and after[0] in ".,-":
        return False
    if before[-1:] == "-" and after[:1] == "]":  # the number of a token
        return False
    if is_hangul(first) and is_hangul(before[-1:]):
        return False
    return not is_hangul(last) or _attaches(_run(text, end, end + RIGHT))


def undecided(after: str) -> bool:
    """Say whether more text could change the verdict on a value that `after` follows so far."""
    if len(after) > RIGHT:
        return False
    rest = after.lstrip(" ")
    word = _run(rest, 0, RIGHT)
    return len(word) == len(rest) or rest in (".", ",", "-") or "\u1100" <= rest[-1] <= "\u11ff"
