"""The places where text lives in a Python value made of dicts and lists."""

import datetime
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from typing import Any, NamedTuple
from uuid import UUID

from garim.columns.cells import cell_text
from garim.errors import InputRefused

MAX_DEPTH = 100
_NO_TEXT = (type(None), bool, datetime.date, datetime.time, datetime.timedelta, UUID)
_NUMBERS = (int, float, Decimal)
_LISTS = (list, tuple, set, frozenset)
_SHORTEST_PERSONAL_NUMBER = 100_000


class Leaf(NamedTuple):
    """A key or a value as text. `key` is the nearest key above a value."""

    text: str
    key: str | None


def leaves(value: object, numbers: bool = True) -> list[Leaf]:
    """List every key and value that could hold personal data, in a fixed order."""
    found: list[Leaf] = []

    def visit(node: object, key: str | None, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise InputRefused(f"a value is nested more than {MAX_DEPTH} levels deep")
        if isinstance(node, Mapping):
            for name, inner in node.items():
                visit(name, None, depth + 1)
                visit(inner, name if isinstance(name, str) else None, depth + 1)
        elif isinstance(node, _LISTS):
            for inner in node:
                visit(inner, key, depth + 1)
        elif (text := _text(node, numbers)) is not None:
            found.append(Leaf(text, key))

    visit(value, None, 0)
    return found


def with_texts(value: object, texts: Sequence[str], numbers: bool = True) -> Any:
    """Rebuild `value` with one text per leaf. A leaf whose text is unchanged keeps its type."""
    return _rebuilt(value, iter(texts), numbers)


def _rebuilt(node: object, texts: Iterator[str], numbers: bool) -> Any:
    if isinstance(node, Mapping):
        rebuilt = dict(_rebuilt(item, texts, numbers) for item in node.items())
        if len(rebuilt) < len(node):
            raise InputRefused("two keys of one object are spellings of the same value")
        return rebuilt
    if isinstance(node, _LISTS):
        items = [_rebuilt(inner, texts, numbers) for inner in node]
        return next(kind for kind in _LISTS if isinstance(node, kind))(items)
    if (text := _text(node, numbers)) is None:
        return node
    new = next(texts)
    return node if new == text else new


def _text(node: object, numbers: bool) -> str | None:
    if isinstance(node, str):
        return node
    if isinstance(node, _NO_TEXT):
        return None
    if isinstance(node, _NUMBERS):
        long = numbers and node == node and abs(node) >= _SHORTEST_PERSONAL_NUMBER
        return cell_text(node) if long else None
    if isinstance(node, bytes | bytearray | memoryview):
        return bytes(node).decode(errors="replace")
    return str(node)
