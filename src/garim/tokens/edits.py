"""Replacements in a text, as the entrance and the exit hand them back."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from garim.detect.span import Span
from garim.tokens.hashes import HASH_PATTERN
from garim.tokens.syntax import Mention


class Edit(NamedTuple):
    """Put `text` in place of `[start:end]`."""

    start: int
    end: int
    text: str


class Restored(Edit):
    """An edit that puts a real value in place of its token."""

    __slots__ = ()


def edited(text: str, edits: Iterable[Edit], start: int = 0, end: int | None = None) -> str:
    """Return `text[start:end]` with sorted, disjoint edits applied."""
    pieces: list[str] = []
    for edit in edits:
        pieces += (text[start : edit.start], edit.text)
        start = edit.end
    pieces.append(text[start:end])
    return "".join(pieces)


def applied(texts: Sequence[str], edits: Mapping[int, list[Edit]]) -> list[str]:
    """Return the texts, each with the edits that are listed under its index."""
    result = list(texts)
    for index, found in edits.items():
        result[index] = edited(texts[index], found)
    return result


def outside(text: str, spans: Sequence[Span], tokens: Collection[Mention]) -> list[Span]:
    """Cut `tokens` and hashes out of sorted `spans`, so that neither is ever masked again."""
    holes = [(token.start, token.end) for token in tokens]
    if "h_" in text:
        holes = sorted([*holes, *(match.span() for match in HASH_PATTERN.finditer(text))])
    if not holes:
        return list(spans)
    pieces, hole = [], 0
    for start, end, kind in spans:
        while hole < len(holes) and holes[hole][1] <= start:
            hole += 1
        cut = False
        for index in range(hole, len(holes)):
            if holes[index][0] >= end:
                break
            if any(map(str.isalnum, text[start : holes[index][0]])):
                pieces.append(Span(start, holes[index][0], kind))
            start, cut = holes[index][1], True
        if not cut or any(map(str.isalnum, text[start:end])):
            pieces.append(Span(start, end, kind))
    return pieces
