"""The end of a folded text that more text could still turn into a value, or change."""

from functools import cache

from garim.detect.formatted import (
    birthdates,
    codes,
    dictated,
    emails,
    numbers,
    secrets,
    spelled,
    tables,
)
from garim.detect.unfinished import Unfinished


def uncertain_from(text: str) -> int:
    """Return the index before which every value is decided, unless it runs across that index."""
    return min(_unfinished().start(text), tables.unfinished_from(text))


@cache
def _unfinished() -> Unfinished:
    # A module's FORMS match each of its values, with all that its reader looks at after one.
    modules = (numbers, spelled, emails, birthdates, codes, secrets, dictated)
    return Unfinished(f"(?i:{'|'.join(form for module in modules for form in module.FORMS)})")
