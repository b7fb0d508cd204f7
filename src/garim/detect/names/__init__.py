"""Finds people's names that no dictionary lists, with a small model that ships in the package."""

import re

from garim.detect.fold import fold
from garim.detect.span import Span

_LETTER = re.compile(r"[^\W\d_]")


def find_names(text: str) -> list[Span]:
    """Return the names in `text`, in order, each without its particle or title."""
    folded = fold(text)
    return folded.unfold(find_folded_names(folded.text))


def find_folded_names(text: str) -> list[Span]:
    """As `find_names`, for text that is folded already."""
    if not _LETTER.search(text):
        return []
    from garim.detect.names import assembly, network  # These load numpy, which is slow to import.

    return assembly.assemble(text, network.shipped_network().parts(text, assembly.POSSIBLE))
