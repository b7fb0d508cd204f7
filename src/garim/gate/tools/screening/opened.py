"""A string that holds JSON, taken apart so that column rules reach into it."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import orjson

from garim.errors import InputRefused
from garim.gate.tools.screening.editor import distinct
from garim.gate.tools.screening.embedded import from_base64, stretches, to_base64

_VALUE = re.compile(r"\S")
_DECODER = json.JSONDecoder(
    object_pairs_hook=distinct,
    parse_float=Decimal,
    parse_int=Decimal,
    parse_constant=Decimal,
    strict=False,
)


@dataclass(frozen=True)
class Opened:
    """`parts` are the words and the JSON values in `text`, each at one of `places`."""

    text: str
    parts: list[Any]
    places: list[tuple[int, int, bool]]
    encode: Callable[[str], str] = str

    def closed(self, masked: list[Any]) -> str:
        """Write the text with `masked` parts. One that has not changed stays exactly as it was."""
        pieces, done = [], 0
        for (start, end, is_json), old, new in zip(self.places, self.parts, masked, strict=True):
            if new != old:
                lines = "\n" in self.text[start:end]
                pieces += [self.text[done:start], _written(new, lines) if is_json else new or ""]
                done = end
        return self.encode("".join([*pieces, self.text[done:]]))


def opened(text: str, encode: Callable[[str], str] = str) -> Opened | None:
    """Return the parts of a text that holds JSON, as it stands or in base64."""
    if "{" not in text and "[" not in text:
        inside = from_base64(text)
        return opened(inside, lambda it: encode(to_base64(it))) if isinstance(inside, str) else None
    found = Opened(text, [], [], encode)
    for start, end, is_json, _ in stretches(text):
        while first := _VALUE.search(text, start, end):
            at = first.start()
            part, start = _DECODER.raw_decode(text, at) if is_json else (text[at:end], end)
            found.parts.append(part)
            found.places.append((at, start, is_json))
    return found if any(is_json for _, _, is_json in found.places) else None


def _written(value: Any, indented: bool) -> str:
    """Write JSON in which every number keeps its digits."""
    option = orjson.OPT_INDENT_2 if indented else None
    with suppress(orjson.JSONEncodeError):
        return orjson.dumps(value, lambda number: orjson.Fragment(str(number)), option).decode()
    raise InputRefused("JSON in the result is too deep, or holds half of a surrogate pair")
