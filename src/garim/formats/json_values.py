"""The places where text lives in a Python value made of dicts and lists."""

import datetime
from collections.abc import Mapping, Sequence
from decimal import Decimal
from functools import partial
from typing import Any, NamedTuple
from uuid import UUID

from garim.columns.cells import cell_text
from garim.errors import InputRefused

Json = dict[str, Any]
"""A JSON object."""

MAX_DEPTH = 100
_NO_TEXT = (type(None), bool, datetime.time, datetime.timedelta, UUID)
_NUMBERS = (int, float, Decimal)
_LISTS = (list, tuple, set, frozenset)
_PLAIN = frozenset({str, int, float, bool, type(None), list})
_LONG_NUMBER = 100_000
"""No shorter number is personal data."""


class Leaf(NamedTuple):
    """A key or a value as text. `key` is the nearest key above a value."""

    text: str
    key: str | None


_leaf = partial(tuple.__new__, Leaf)
"""Builds a `Leaf` without a Python-level call."""


def leaves(value: object, numbers: bool = True) -> list[Leaf]:
    """List every key and value that could hold personal data, in a fixed order.

    Without `numbers`, long numbers and dates are left out.
    """
    found: list[Leaf] = []
    add = found.append

    def visit(node: Any, key: str | None, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise InputRefused(f"a value is nested more than {MAX_DEPTH} levels deep")
        if _is_mapping(node):
            for name, inner in node.items():
                if type(name) is str and type(inner) is str:
                    add(_leaf((name, None)))
                    add(_leaf((inner, name)))
                else:
                    visit(name, None, depth + 1)
                    visit(inner, name if isinstance(name, str) else None, depth + 1)
        elif isinstance(node, _LISTS):
            for inner in node:
                visit(inner, key, depth + 1)
        elif (text := _text(node, numbers)) is not None:
            add(_leaf((text, key)))

    visit(value, None, 0)
    return found


def with_texts(value: object, texts: Sequence[str], numbers: bool = True) -> Any:
    """Rebuild `value` with one text per leaf. A leaf whose text is unchanged keeps its type."""
    take = iter(texts).__next__

    def rebuilt(node: Any) -> Any:
        if _is_mapping(node):
            mapping = {
                take() if type(name) is str else rebuilt(name): (
                    take() if type(inner) is str else rebuilt(inner)
                )
                for name, inner in node.items()
            }
            if len(mapping) < len(node):
                raise InputRefused("two keys of one object are spellings of the same value")
            return mapping
        if isinstance(node, _LISTS):
            items = [take() if type(inner) is str else rebuilt(inner) for inner in node]
            if isinstance(node, list):
                return items
            return next(kind for kind in _LISTS if isinstance(node, kind))(items)
        if (text := _text(node, numbers)) is None:
            return node
        new = take()
        return node if new == text else new

    return rebuilt(value)


def _is_mapping(node: object) -> bool:
    """Asking an abstract class is slow, so the usual types answer first."""
    kind = type(node)
    return kind is dict or (kind not in _PLAIN and isinstance(node, Mapping))


def _text(node: object, numbers: bool) -> str | None:
    if isinstance(node, str):
        return node
    if isinstance(node, _NO_TEXT):
        return None
    if isinstance(node, datetime.date):
        return cell_text(node) if numbers else None
    if isinstance(node, _NUMBERS):
        long = numbers and node == node and not -_LONG_NUMBER < node < _LONG_NUMBER
        return cell_text(node) if long else None
    if isinstance(node, bytes | bytearray | memoryview):
        return bytes(node).decode(errors="replace")
    return str(node)
