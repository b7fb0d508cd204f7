"""Joins the model's verdicts on single words into names."""

from collections.abc import Iterable

from garim.detect.names.network import Part
from garim.detect.span import Span

LIKELY = 0.0
"""The log-odds that some part of a name must reach."""

POSSIBLE = -2.0
"""The log-odds that its other parts must reach: half a name left in the open is a leak."""

_JOINTS = frozenset((" ", "  ", "   ", "-", "'", "’", ".", ". ", ", ", "·"))


def assemble(text: str, parts: Iterable[Part]) -> list[Span]:
    """Return the names that `parts` make up."""
    names = []
    first = last = 0
    best = POSSIBLE
    for start, end, score, joins in parts:
        if joins and last and text[last:start] in _JOINTS:
            last, best = end, max(best, score)
            continue
        if best > LIKELY:
            names.append(Span(first, last, "person"))
        first, last, best = start, end, score
    if best > LIKELY:
        names.append(Span(first, last, "person"))
    return names
