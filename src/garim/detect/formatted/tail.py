"""The end of a folded text that more text could still turn into a value."""

import re

# Read backwards from the end of the text.
_TAIL = re.compile(
    r"(?:[^\n\d]{0,12}(?:\d[^\n\d]{0,4})*\d[(+]*)?(?:[공영일이삼사오육칠팔구][ -]?)*(?: ?[!-~]+)?"
)


def uncertain_from(text: str) -> int:
    key = text.rfind("-----BEGIN")
    if key >= 0 and not re.search(r"-----END [A-Z ]+-----", text[key:]):
        return key
    tail = _TAIL.match(text[::-1])
    return len(text) - (tail.end() if tail else 0)
