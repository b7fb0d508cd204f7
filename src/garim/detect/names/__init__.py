"""Finds people's names that no dictionary lists, with a small model that ships in the package."""

import re
from functools import cache

from garim.detect.joined import BARRIER
from garim.detect.span import Span, new_span
lazy from garim.detect.names.finder import NameFinder

# A text with no letter holds no name, and one lower-case word is a key or a code: max, lang.
_WORTH_READING = re.compile(r"(?![a-z_]+\Z)[\W\d_]*+.")


def find_names(text: str) -> list[Span]:
    """Return the names in folded text, sorted and disjoint, each without its particle or title.

    The pieces between barriers are read as if each stood alone, but about ten times faster.
    """
    if BARRIER not in text:
        return _model().names_in(text) if _WORTH_READING.match(text) else []
    pieces = text.split(BARRIER)
    worth = list(filter(_WORTH_READING.match, pieces))
    found = _model().names_in_each(worth) if worth else {}
    spans, offset = [], 0
    for piece in pieces if found else ():
        for start, end, kind in found.get(piece, ()):
            spans.append(new_span((offset + start, offset + end, kind)))
        offset += len(piece) + 1
    return spans


@cache
def _model() -> NameFinder:
    return NameFinder()
