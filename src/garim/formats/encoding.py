"""Bytes to text, for what does not say how it is encoded."""

import math
import re

lazy from charset_normalizer import from_bytes

NOT_TEXT = "is not text in UTF-8, UTF-16, CP949 or Windows-1252 throughout; save it as UTF-8"

_ENCODINGS = ["utf_8", "utf_16", "cp949", "cp1252"]
_BYTE_ORDERS = {b"\xff\xfe": "utf_16_le", b"\xfe\xff": "utf_16_be"}
_HANGUL_BYTES = re.compile(rb"[\x80-\xff]{4}")


def encoding_of(data: bytes) -> str:
    """Return the codec that reads `data` and writes it back the same, or raise UnicodeError."""
    # A table of codes or a minified page looks like noise, so no reading is too untidy.
    readings = from_bytes(
        data, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    # Valid UTF-8 is no accident, even where another reading looks more like words.
    for reading in sorted(readings, key=lambda it: it.encoding != "utf_8"):
        return _BYTE_ORDERS[data[:2]] if reading.encoding == "utf_16" else reading.encoding
    raise UnicodeError(NOT_TEXT)


def decoded(data: bytes) -> str:
    """Return `data` as text, with any byte order mark, or raise UnicodeError."""
    encoding = encoding_of(data)
    return legible(data.decode(encoding), encoding)


def legible(text: str, encoding: str) -> str:
    """Refuse text in which no detector would know a value, as it does not read as it was typed.

    Nearly any bytes are valid Windows-1252, damaged Hangul and binary data among them.
    """
    if "\0" in text or (encoding == "cp1252" and _HANGUL_BYTES.search(text.encode(encoding))):
        raise UnicodeError(NOT_TEXT)
    return text
