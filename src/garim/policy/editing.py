"""Changing one place in a YAML text. Every other byte stays, and with it every comment.

The text is spliced where the parser says the place is. The result is then read back, and must
hold exactly what was asked.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import orjson
from yaml import YAMLError, events, load, parse

from garim.errors import PolicyError
from garim.policy.loader import Loader
from garim.policy.parse import Location

_INDENT = 2
_PLAIN = re.compile(r"[^\W\d][\w.]*")
_YAML_WORDS = ("null", "true", "false", "yes", "no", "on", "off")


def edited(text: str, location: Location, value: object) -> str:
    """Return `text` with `value` at `location`, or with nothing there if `value` is None.

    Missing parents are made, and the index after a list's last item appends. A mapping replaces
    a mapping key by key, so the comments inside it stay too.
    """
    newline = "\r\n" if "\r\n" in text else "\n"
    result = text.replace("\r\n", "\n")
    result += "\n" * (result[-1:] not in ("", "\n"))
    old = _read(result)
    wanted = _with(old, location, value)
    if wanted == old:
        return text
    with suppress(YAMLError, LookupError):
        for place, part in _changes(old, wanted, (), location):
            result = _spliced(result, place, part)
        if _read(result) == wanted:
            return result.replace("\n", newline)
    raise PolicyError(
        f"{'.'.join(map(str, location))} cannot be changed on its own, as happens where a YAML "
        "anchor shares it with another place; edit the file itself"
    )


def _read(text: str) -> Any:
    return _unshared(load(text, Loader) or {})


def _unshared(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _unshared(each) for key, each in value.items()}
    return list(map(_unshared, value)) if isinstance(value, list) else value


def _child(parent: Any, step: str | int) -> Any:
    if isinstance(parent, list):
        return parent[step] if isinstance(step, int) and 0 <= step < len(parent) else None
    return parent.get(step) if isinstance(parent, dict) else None


def _with(parent: Any, location: Location, value: object) -> Any:
    if not location:
        return value
    step = location[0]
    child = _with(_child(parent, step), location[1:], value)
    if child is None and _child(parent, step) is None:
        return parent
    if isinstance(step, int):
        items = list(parent or ())
        return [*items[:step], *([] if child is None else [child]), *items[step + 1 :]]
    entries = {**(parent or {}), step: child}
    return {key: each for key, each in entries.items() if key != step or child is not None}


def _changes(old: Any, new: Any, at: Location, towards: Location) -> Iterator[tuple[Location, Any]]:
    """Yield the smallest places that differ. None stands for a removal."""
    if old and isinstance(old, dict) and isinstance(new, dict):
        for key in (*new, *(key for key in old if key not in new)):
            if old.get(key) != new.get(key) or key not in new:
                yield from _changes(old.get(key), new.get(key), (*at, key), towards[1:])
    elif old and isinstance(old, list) and towards:
        index = min(int(towards[0]), len(old))
        child = None if len(new) < len(old) else new[index]
        yield from _changes(_child(old, index), child, (*at, index), towards[1:])
    elif at:
        yield at, new
    else:
        yield from (((key,), each) for key, each in new.items())


@dataclass
class _Node:
    """Where a value stands. `entries` hold, by key or index, where each begins and its value."""

    start: int
    end: int
    flow: bool = True
    entries: dict[str | int, tuple[int, _Node]] = field(default_factory=dict)


def _node(text: str, event: Any, rest: Iterator[Any]) -> _Node:
    node = _Node(event.start_mark.index, event.end_mark.index)
    if not isinstance(event, events.CollectionStartEvent):
        # A block scalar takes in the blank lines after it.
        node.end = node.start + len(text[node.start : node.end].rstrip())
        return node
    node.flow = bool(event.flow_style)
    while not isinstance(first := next(rest), events.CollectionEndEvent):
        child = _node(text, first, rest)
        key: str | int = len(node.entries)
        start = child.start
        if isinstance(event, events.MappingStartEvent):
            key, after = getattr(first, "value", ""), child.end
            child = _node(text, next(rest), rest)
            if child.start == child.end:
                child.start = child.end = text.index(":", after) + 1
        elif not node.flow:
            start = _dash_before(text, start)
        node.entries[key], node.end = (start, child), child.end
    if node.flow and first.end_mark:
        node.end = first.end_mark.index
    return node


def _dash_before(text: str, position: int) -> int:
    """The parser does not say where an item's dash is, and a comment may stand in between."""
    while True:
        start = _line_start(text, position)
        if (dash := text[start:position].partition("#")[0].rfind("-")) >= 0:
            return start + dash
        if not start:
            raise LookupError
        position = start - 1


def _spliced(text: str, place: Location, value: object) -> str:
    stream = parse(text, Loader)
    first = next((each for each in stream if isinstance(each, events.NodeEvent)), None)
    if not isinstance(first, events.MappingStartEvent):
        return text + _block({place[0]: value}, 0).lstrip("\n") + "\n"
    parent, opening = _node(text, first, stream), 0
    for step in place[:-1]:
        opening, parent = parent.entries[step]
    if place[-1] not in parent.entries:
        return _added(text, parent, place[-1], value)
    if value is None:
        return _removed(text, parent, place[-1], opening)
    start, old = parent.entries[place[-1]]
    if parent.flow or not old.flow or not _is_nested(value):
        gap = " " * (old.start == old.end)
        if not old.flow and isinstance(place[-1], str):  # The value moves up beside its key.
            old.start, gap = text.index(":", start) + 1, " "
        return text[: old.start] + gap + _flow(value) + text[old.end :]
    end = text.index("\n", old.end)
    lines = _block(value, _column(text, start) + _INDENT)
    return text[: old.start].rstrip(" ") + text[old.end : end] + lines + text[end:]


def _added(text: str, parent: _Node, step: str | int, value: object) -> str:
    if parent.flow:
        entry = _flow(value) if isinstance(step, int) else f"{_flow(step)}: {_flow(value)}"
        if not parent.entries:
            return text[: parent.end - 1] + entry + text[parent.end - 1 :]
    start, last = next(reversed(parent.entries.values()))
    if parent.flow:
        return f"{text[: last.end]}, {entry}{text[last.end :]}"
    end = text.index("\n", last.end)
    lines = _block([value] if isinstance(step, int) else {step: value}, _column(text, start))
    return text[:end] + lines + text[end:]


def _removed(text: str, parent: _Node, step: str | int, opening: int) -> str:
    start, node = parent.entries[step]
    before, after = text[:start], text[node.end :]
    alone = not before[_line_start(text, start) :].strip()
    if parent.flow:
        if comma := re.match(r"\s*, *", after):
            after = after[comma.end() :]
        elif not alone:
            before = before.rstrip(" ").removesuffix(",")
        if not (alone and after.lstrip(" ").startswith(("\n", "#"))):
            return before + after
    elif not alone:  # The first key of a list item shares its line with the dash.
        return before.rstrip(" ") + after[after.index("\n") :]
    result = before.rstrip(" ") + after.partition("\n")[2]
    if len(parent.entries) > 1 or parent.flow or opening == start:
        return result
    colon = result.index(":", opening) + 1
    return result[:colon] + (" []" if isinstance(step, int) else " {}") + result[colon:]


def _line_start(text: str, position: int) -> int:
    return text.rfind("\n", 0, position) + 1


def _column(text: str, position: int) -> int:
    return position - _line_start(text, position)


def _is_nested(value: object) -> bool:
    """Whether it holds a mapping, and so reads better on several lines."""
    if not isinstance(value, dict | list):
        return False
    parts = value.values() if isinstance(value, dict) else value
    return any(isinstance(part, dict) or _is_nested(part) for part in parts)


def _block(value: Any, column: int) -> str:
    """Write a line for each entry, with the line break before it."""
    margin = "\n" + " " * column
    if isinstance(value, list):
        return "".join(f"{margin}- {_flow(each)}" for each in value)
    return "".join(
        f"{margin}{_flow(key)}:"
        + (_block(each, column + _INDENT) if _is_nested(each) else f" {_flow(each)}")
        for key, each in value.items()
    )


def _flow(value: object) -> str:
    if isinstance(value, Mapping):
        return f"{{{', '.join(f'{_flow(key)}: {_flow(each)}' for key, each in value.items())}}}"
    if isinstance(value, str):
        return scalar(value)
    if isinstance(value, Sequence):
        return f"[{', '.join(map(_flow, value))}]"
    return orjson.dumps(value).decode()


def scalar(text: str) -> str:
    """Write text as YAML, quoted only if it has to be. A regex keeps its backslashes readable."""
    if _PLAIN.fullmatch(text) and text.lower() not in _YAML_WORDS:
        return text
    if text.isprintable() and "\\" in text:
        return "'" + text.replace("'", "''") + "'"
    escaped = (c if c.isprintable() and c not in '"\\' else _escape(c) for c in text)
    return f'"{"".join(escaped)}"'


def _escape(character: str) -> str:
    return f"\\{character}" if character in '"\\' else f"\\U{ord(character):08x}"
