"""Finds people's names that no dictionary lists, with a small model that ships in the package."""

import re
from collections.abc import Callable, Sequence
from functools import cache

from garim.detect.fold import fold
from garim.detect.span import Span

# A text with no letter holds no name, and one lower-case word is a key or a code: max, lang.
_WORTH_READING = re.compile(r"(?![a-z_]+\Z)[\W\d_]*+.")


@cache
def _load_finder() -> Callable[[str], list[Span]]:
    from garim.detect.names.finder import names_in  # It loads numpy, which is slow to import.

    return names_in


def find_names(text: str) -> list[Span]:
    """Return the names in `text`, sorted and disjoint, each without its particle or title."""
    if not _WORTH_READING.match(text):
        return []
    folded = fold(text)
    return folded.unfold(_load_finder()(folded.text))


def find_names_in_each(texts: Sequence[str]) -> dict[int, list[Span]]:
    """Return what `find_names` gives for each text, by index, leaving out texts with no name.

    Many short texts, such as the cells of a column, go about ten times faster this way.
    """
    distinct = list(filter(_WORTH_READING.match, dict.fromkeys(texts)))
    if not distinct:
        return {}
    from garim.detect.names.finder import names_in_each

    folded = list(map(fold, distinct))
    found = names_in_each([each.text for each in folded])
    by_text = {distinct[n]: folded[n].unfold(spans) for n, spans in found.items()}
    return {n: list(by_text[text]) for n, text in enumerate(texts) if text in by_text}
