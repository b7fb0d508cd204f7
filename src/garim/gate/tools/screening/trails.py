"""Places in a call's arguments, and which of them say where the call goes."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from garim.formats.json_values import Json

type Trail = tuple[str | int, ...]
"""The keys and indexes that lead to a value."""

_DESTINATION_KEYS = frozenset(
    {"to", "cc", "bcc", "recipient", "recipients", "email", "address", "phone"}
    | {"url", "uri", "host", "channel", "channel_id", "chat_id", "room", "path", "bucket"}
    | {"owner", "repo", "repository", "project", "issue", "issue_number"}
)


def at(node: Any, trail: Trail) -> Any:
    for step in trail:
        node = node[step]
    return node


def put(arguments: Json, trail: Trail, value: object) -> None:
    at(arguments, trail[:-1])[trail[-1]] = value


def renamed(trail: Trail, before: Any, after: Any) -> Trail:
    """Return where a place of `before` is in `after`, whose keys may differ but not in order."""
    steps = []
    for step in trail:
        steps.append(list(after)[list(before).index(step)] if isinstance(step, str) else step)
        before, after = before[step], after[steps[-1]]
    return tuple(steps)


def under(node: Any, keys: Sequence[str], trail: Trail = ()) -> Iterator[tuple[Trail, Any]]:
    """Yield what is filled in under `keys`. Lists are followed."""
    if isinstance(node, list):
        for index, inner in enumerate(node):
            yield from under(inner, keys, (*trail, index))
    elif keys:
        if isinstance(node, dict) and keys[0] in node:
            yield from under(node[keys[0]], keys[1:], (*trail, keys[0]))
    elif node is not None and node != "":
        yield trail, node


def spelled(node: Any, trail: Trail = ()) -> Iterator[tuple[Trail, str]]:
    """Yield every value as text, empty lists and objects too."""
    if isinstance(node, dict | list) and (node or not trail):
        for step, inner in node.items() if isinstance(node, dict) else enumerate(node):
            yield from spelled(inner, (*trail, step))
    else:
        yield trail, node if isinstance(node, str) else json.dumps(node)


def is_destination(trail: Trail, destination: Sequence[str] | None) -> bool:
    """Say whether a value addresses the call, by a rule's `destination` or else the usual keys."""
    keys = [step for step in trail if isinstance(step, str)]
    if destination is None:
        return not _DESTINATION_KEYS.isdisjoint(map(str.lower, keys[:2]))
    return any(keys[: path.count(".") + 1] == path.split(".") for path in destination)
