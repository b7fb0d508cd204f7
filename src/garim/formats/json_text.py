"""JSON and JSON Lines: keys, strings, long numbers, and JSON held inside a string."""

import codecs
import json
import re
from collections.abc import Iterator
from itertools import chain
from typing import IO

from garim.columns.suggest import kind_in_parts
from garim.formats.codings import JSON_STRING, Coding
from garim.formats.draft import Cell, Draft, Piece
from garim.formats.links import read_value
from garim.formats.markup import tags
from garim.formats.text import batches, joined, rewrite_text
from garim.formats.walk import INCIDENTAL, Walk

_STRING = r'[^"\\]*+(?:\\.[^"\\]*+)*+'
_VALUE = re.compile(
    rf'[\s,]*+(?:"(?P<key>{_STRING})"\s*+:\s*+)?'
    rf'(?:"(?P<string>{_STRING})"|(?P<number>-?\d[\d.eE+-]*+)|(?P<open>[\[{{])|(?P<close>[\]}}])'
    r"|(?P<constant>true|false|null|NaN|-?Infinity)|\Z)"
)
_NUMBER = Coding(lambda text: f'"{JSON_STRING.write(text)}"', whole=True)
_SHORTEST_NUMBER = 6
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, strict=False)
LISTS_COLUMNS = re.compile(
    r"(?i)(?:col(?:umn)?|field|head(?:er|ing)?)(?:s|_?names)?|keys|schema|컬럼|열|헤더"
)
_COLUMN_NAME = frozenset({"name", "title", "label", "field", "text"})
_LABELS = frozenset({"key", "name", "label", "field", "title", "항목"})
"""Keys whose value names the `value` beside it."""
_VALUES = frozenset({"value", "val", "값"})
_FACETS = _VALUES | tags("text #text first middle last given family full number home work ko en")
"""Keys that say no more than the key of their object: `{"name": {"first": ...}}`."""
_OPENING = re.compile(r'\s*+(?:\{|\[\s*+(?:[-\d"\[\]{]|true|false|null|NaN|Infinity))')
_SPACE = re.compile(r"\s*")
_ESCAPED = "garim.json"


def _escaped(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    return json.dumps(error.object[error.start : error.end])[1:-1], error.end


codecs.register_error(_ESCAPED, _escaped)


def rewrite(source: IO[bytes], target: IO[bytes], walk: Walk) -> None:
    rewrite_text(source, target, walk, _rewrite, unencodable=_ESCAPED)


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
    return bool(_OPENING.match(text)) and _fault(text) is None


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
        self.name = field
        """The key that it stands under."""
        self.key = ""
        self.label: str | None = None
        self.field = field if array else None
        """What names the present value."""
        self.length = 0
        self.lists_columns = array and bool(field and LISTS_COLUMNS.fullmatch(field))
        self.cells: list[Cell] = []
        self.short: list[tuple[int, int, Piece]] = []
        """Its short numbers, which are read only if they may be the parts of a long one."""
        self.has_parts = False
        self.headings: list[Cell] = []
        self.tables: list[_Level] = []

    def enter(self, key: str) -> None:
        self.key = key
        if self.name == "dependentRequired":  # A JSON Schema lists other keys under each key.
            self.field = None
        elif self.label and key in _VALUES:
            self.field = self.label
        # pandas writes a column as an object whose keys are row numbers.
        elif self.name and (key in _FACETS or key.isdecimal()):
            self.field = self.name
        else:
            self.field = key

    @property
    def holds_places(self) -> bool:
        return bool(self.cells or self.short or self.headings or self.tables)

    def close(self, outer: _Level, draft: Draft) -> None:
        """A table waits for the end of its object, since its headings may come after it."""
        if self.lists_columns:
            outer.headings = self.headings
            outer.has_parts |= self.has_parts
        if self.cells or self.short:
            outer.tables.append(self)
        self.add_tables(draft)

    def add_tables(self, draft: Draft) -> None:
        for table in self.tables:
            cells = table.cells
            if self.has_parts or table.has_parts:
                cells = sorted(cells + [Cell(r, c, draft.add([it])) for r, c, it in table.short])
            headed = not self.array and table.name != "index"
            draft.add_table(self.headings + cells if headed else cells)


def read_json(draft: Draft, walk: Walk) -> None:
    """Add the places of a draft whose source is valid JSON."""
    levels = [_Level(False, None)]
    level = levels[0]
    for token in _VALUE.finditer(draft.source):
        kind = token.lastgroup
        if (key := token["key"]) is not None:
            if draft.is_new(*token.span("key")):
                draft.add([Piece(*token.span("key"), JSON_STRING)], INCIDENTAL)
            level.enter(JSON_STRING.decode(key) if "\\" in key else key)
        if kind == "close":
            levels.pop().close(level := levels[-1], draft)
            if draft.crowded and not any(it.holds_places for it in levels):
                draft.relieve(walk)
            continue
        level.length += 1
        if kind == "open":
            levels.append(level := _Level(token[kind] == "[", level.field))
            continue
        in_row = level.array and levels[-2].array
        place = None
        if kind == "string" and (text := token[kind]):
            piece = Piece(*token.span(kind), JSON_STRING)
            if level.key in _LABELS:
                level.label = draft.read(piece)
            if text[0] in "{[ \\" and is_json(draft.read(piece)):
                read_json(draft.within(piece), walk)
            elif ":" in text:
                place = read_value(draft, piece, walk, level.field)
            else:
                place = draft.add([piece], level.field)
        elif kind == "number":
            piece = Piece(*token.span(kind), _NUMBER)
            if len(token[kind]) >= _SHORTEST_NUMBER or kind_in_parts(level.field or ""):
                place = draft.add([piece], level.field)
            elif in_row:
                levels[-2].short.append((levels[-2].length, level.length, piece))
        if place is None:
            continue
        if in_row:
            table = levels[-2]
            table.cells.append(Cell(table.length, level.length, place))
            if table.length == 1 and kind_in_parts(draft.read(piece)):
                table.has_parts = True
        elif columns := _naming_a_column(levels):
            columns.headings.append(Cell(0, columns.length, place))
            columns.has_parts |= bool(kind_in_parts(draft.read(piece)))
    levels[0].add_tables(draft)


def _naming_a_column(levels: list[_Level]) -> _Level | None:
    """Return the list of columns in which the present value is a name, alone or in an object."""
    if levels[-1].lists_columns:
        return levels[-1]
    if len(levels) > 1 and levels[-2].lists_columns and levels[-1].key in _COLUMN_NAME:
        return levels[-2]
    return None
