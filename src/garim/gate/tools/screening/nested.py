"""Text that hides inside a JSON string: more JSON, or base64."""

import base64
import binascii
import json
import re
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from functools import partial
from typing import Any, NamedTuple
from uuid import UUID

import orjson

from garim.errors import InputRefused
from garim.formats.json_values import MAX_DEPTH
from garim.formats.known import HEAD_BYTES, PLAIN, identify

INSIDE = None
"""The one key of a dict that stands for an opened string. No JSON key can be mistaken for it."""

_BASE64 = re.compile(r"(data:[\w.+/;=-]*;base64,)?([A-Za-z0-9+/][A-Za-z0-9+/\r\n]{10,}={0,2})\s*")
_JSON_START = re.compile(r'\s*[{["]')
_MAY_BE_ENCODED = re.compile(r'\s*[{["]|data:|[A-Za-z0-9+/]{11}')
_BRANCHES = (dict, list)
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1f\x7f]")


class _Opened(NamedTuple):
    text: str
    inside: Any
    write: Callable[[Any], str]


class Nested:
    """Opens such strings so that one walk sees into them, and closes them again.

    A string in which nothing changed comes back exactly as it was. `rewrite` is given each
    document or picture found in base64, and returns what stands in its place.
    """

    def __init__(self, rewrite: Callable[[bytes], str]) -> None:
        self._rewrite = rewrite
        self._opened: list[_Opened] = []

    def opened(self, node: Any, depth: int = 0) -> Any:
        if depth > MAX_DEPTH:
            raise InputRefused(f"a value is nested more than {MAX_DEPTH} levels deep")
        if isinstance(node, dict):
            return {key: self.opened(inner, depth + 1) for key, inner in node.items()}
        if isinstance(node, list):
            return [self.opened(inner, depth + 1) for inner in node]
        found = isinstance(node, str) and _MAY_BE_ENCODED.match(node) and self._read(node)
        if not found:
            return node
        place = len(self._opened)
        self._opened.append(found)
        inside = self.opened(found.inside, depth + 1)
        return {INSIDE: [Place(int=place), inside]}

    def closed(self, node: Any) -> Any:
        if not self._opened:
            return node
        if isinstance(node, list):
            return [self.closed(v) if isinstance(v, _BRANCHES) else v for v in node]
        if not isinstance(node, dict):
            return node
        if INSIDE not in node:
            return {k: self.closed(v) if isinstance(v, _BRANCHES) else v for k, v in node.items()}
        place, inside = node[INSIDE]
        opened, inside = self._opened[place.int], self.closed(inside)
        return opened.text if inside == opened.inside else opened.write(inside)

    def _read(self, text: str) -> _Opened | None:
        if found := as_json_text(text):
            return found
        if (data := from_base64(text)) is None:
            return None
        lead = text[: text.find(",") + 1]
        if identify("", data[:HEAD_BYTES]) is not PLAIN:
            return _Opened(lead + self._rewrite(data), None, str)
        try:
            inside = data.decode()
        except UnicodeError:
            return None
        if _CONTROL.search(inside):
            return None
        return _Opened(text, inside, lambda v: lead + base64.b64encode(str(v).encode()).decode())


class Place(UUID):
    """A bookmark in a JSON value. A walk finds no text in a UUID, and leaves it as it is."""


def as_json_text(text: str) -> _Opened | None:
    """Read text that is JSON, or a JSON value on each line."""
    if not _JSON_START.match(text):
        return None
    read = partial(json.loads, object_pairs_hook=_distinct, parse_float=Decimal, parse_int=Decimal)
    with suppress(ValueError, RecursionError):
        return _Opened(text, read(text), partial(_written, indented="\n" in text.strip()))
    with suppress(ValueError, RecursionError):
        lines = [read(line) for line in text.split("\n") if line.strip()]
        return _Opened(text, lines, lambda masked: "\n".join(map(_written, masked)))
    return None


def from_base64(text: str) -> bytes | None:
    """Decode text that is wholly base64, or a `data:` link."""
    try:
        return base64.b64decode(found[2]) if (found := _BASE64.fullmatch(text)) else None
    except binascii.Error:
        return None


def _written(value: Any, indented: bool = False) -> str:
    """Write JSON in which every number keeps its digits."""
    option = orjson.OPT_INDENT_2 if indented else None
    with suppress(orjson.JSONEncodeError):
        return orjson.dumps(value, lambda number: orjson.Fragment(str(number)), option).decode()
    raise InputRefused("JSON in the result holds half of a surrogate pair")


def _distinct(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A repeated key would hide its first value from the check, so such text stays text."""
    if len(found := dict(pairs)) < len(pairs):
        raise ValueError
    return found
