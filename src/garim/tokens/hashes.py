"""The spelling of a hashed cell: letters only, so that no detector takes it for a number."""

import re

REFERENCE_BYTES = 12
"""96 bits: the odds of any collision among 100 million keys are under one in 10^13."""

HASH_PATTERN = re.compile(rf"h_[a-p]{{{2 * REFERENCE_BYTES}}}")

_TO_LETTERS = bytes.maketrans(b"0123456789abcdef", b"abcdefghijklmnop")
_TO_HEX = str.maketrans("abcdefghijklmnop", "0123456789abcdef")


def write_hashes(references: list[bytes]) -> list[str]:
    """Spell keyed references as hashes."""
    letters = b"".join(references).hex(" ", REFERENCE_BYTES).encode().translate(_TO_LETTERS)
    return ["h_" + word for word in letters.decode().split()]


def read_hash(text: str) -> bytes | None:
    """Return the reference that `text` spells, if it is a hash."""
    return bytes.fromhex(text[2:].translate(_TO_HEX)) if HASH_PATTERN.fullmatch(text) else None
