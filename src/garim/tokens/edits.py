"""Replacements in a text, as the entrance and the exit hand them back."""

from collections.abc import Iterable
from typing import NamedTuple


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
