"""What a tool's text may hold besides words: stretches of JSON, and base64."""

import base64
import binascii
import json
import re
from collections.abc import Iterator

from garim.formats.json_text import is_json
from garim.formats.known import HEAD_BYTES, PLAIN, identify
from garim.gate.files.unfiled import Stretch

BASE64 = re.compile(r"[A-Za-z0-9+/]{11}[A-Za-z0-9+/\r\n]*+={0,2}\s*")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1f\x7f]")
_RECORDS = re.compile(r'(?:\[\s*)?\{\s*"')
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, strict=False)
_MOST_FALSE_STARTS = 200
"""Each costs a pass over the text before it."""


def stretches(text: str) -> Iterator[Stretch]:
    """Cut a text into words and the JSON among them, as in `Found 2: [{...}, {...}]`."""
    if is_json(text):
        yield Stretch(0, len(text), True)
        return
    done = at = false_starts = 0
    while false_starts < _MOST_FALSE_STARTS and (found := _RECORDS.search(text, at)):
        try:
            at = _DECODER.raw_decode(text, found.start())[1]
        except json.JSONDecodeError:
            at, false_starts = found.start() + 1, false_starts + 1
            continue
        yield Stretch(done, found.start(), False)
        yield Stretch(found.start(), at, True)
        done = at
    yield Stretch(done, len(text), False)


def from_base64(text: str) -> str | bytes | None:
    """Return the text, or the document or picture, that the whole of `text` is the base64 of."""
    if not BASE64.fullmatch(text):
        return None
    try:
        data = base64.b64decode(text)
        if identify("", data[:HEAD_BYTES]) is not PLAIN:
            return data
        return None if _CONTROL.search(inside := data.decode()) else inside
    except binascii.Error, UnicodeError:
        return None


def to_base64(inside: str | bytes) -> str:
    return base64.b64encode(inside.encode() if isinstance(inside, str) else inside).decode()
