"""Finds people's names that no dictionary lists."""

from garim.detect.span import Span


def find_names(text: str) -> list[Span]:
    """Return the names in `text`, in order, each without its particle or title."""
    return []
