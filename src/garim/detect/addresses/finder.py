"""Both kinds of address behind one call."""

from garim.detect.addresses.korean import find_korean
from garim.detect.addresses.latin import find_latin
from garim.detect.fold import fold
from garim.detect.span import Span


def find_addresses(text: str) -> list[Span]:
    """Return the addresses in `text`, in any order and perhaps overlapping."""
    folded = fold(text)
    return folded.unfold(find_korean(folded.text) + find_latin(folded.text))
