"""JSON and JSON Lines: keys, strings, long numbers, and JSON held inside a string."""

import json
import re
from collections.abc import Iterator
from itertools import chain
from typing import IO

from garim.formats.codings import JSON_STRING, Coding
from garim.formats.draft import Cell, Draft, Piece
from garim.formats.encoding import JSON_ESCAPES, batches, joined, rewrite_text
from garim.formats.links import read_value
from garim.formats.walk import INCIDENTAL, Walk

_TOKEN = re.compile(
    r'"(?P<string>[^"\\]*+(?:\\.[^"\\]*+)*+)"(?P<key>\s*:)?|(?P<number>-?\d[\d.eE+-]*)|[\[\]{}]'
    r"|true|false|null"
)
_NUMBER = Coding(lambda text: f'"{JSON_STRING.write(text)}"', whole=True)
_SHORTEST_NUMBER = 6
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, strict=False)
_SPACE = re.compile(r"\s*")


def rewrite(source: IO[bytes], target: IO[bytes], walk: Walk) -> None:
    rewrite_text(source, target, walk, _rewrite, unencodable=JSON_ESCAPES)


def _rewrite(blocks: Iterator[str], walk: Walk) -> Iterator[str]:
    head = next(blocks, "")
    first_line, newline, _ = head.lstrip().partition("\n")
    blocks = chain([head], blocks)
    if newline and _fault(first_line) is None:
        texts = batches(blocks, walk, lambda text: text.rfind("\n") + 1)
    else:
        texts = iter([joined(blocks, walk)])
    lines = 0
    for text in texts:
        if fault := _fault(text):
            raise walk.refusal(f"is not valid JSON at line {lines + fault}")
        lines += text.count("\n")
        draft = Draft(text)
        read_json(draft, walk)
        yield draft.rewrite(walk)


def is_json(text: str) -> bool:
    """Return whether `text` is a JSON object or array."""
    return text.lstrip()[:1] in ("{", "[") and _fault(text) is None


def _fault(text: str) -> int | None:
    """Return the line on which `text` stops being a series of JSON values."""
    at = 0
    try:
        while (space := _SPACE.match(text, at)) and space.end() < len(text):
            at = _DECODER.raw_decode(text, space.end())[1]
    except json.JSONDecodeError as error:
        return error.lineno
    return None


class _Level:
    """An open object or array. An array of arrays is a table."""

    def __init__(self, array: bool, field: str | None) -> None:
        self.array = array
        self.field = field
        self.length = 0
        self.cells: list[Cell] = []


def read_json(draft: Draft, walk: Walk) -> None:
    """Add the places of a draft whose source is valid JSON."""
    levels = [_Level(False, None)]
    for token in _TOKEN.finditer(draft.source):
        level = levels[-1]
        if token["key"]:
            key = Piece(*token.span("string"), JSON_STRING)
            draft.add([key], INCIDENTAL)
            level.field = draft.read(key)
            continue
        if token[0] in ("]", "}"):
            if levels.pop().cells:
                draft.add_table(level.cells)
            continue
        level.length += 1
        if token[0] in ("[", "{"):
            levels.append(_Level(token[0] == "[", level.field if token[0] == "[" else None))
            continue
        if text := token["string"]:
            piece = Piece(*token.span("string"), JSON_STRING)
            if text[0] in "{[ \\" and is_json(draft.read(piece)):
                read_json(draft.within(piece), walk)
                continue
            if ":" in text:
                read_value(draft, piece, walk, level.field)
                continue
        elif len(token["number"] or "") >= _SHORTEST_NUMBER:
            piece = Piece(*token.span(), _NUMBER)
        else:
            continue
        place = draft.add([piece], level.field)
        if level.array and levels[-2].array:
            levels[-2].cells.append(Cell(levels[-2].length, level.length, place))
