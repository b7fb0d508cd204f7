"""A frozen call, laid out for the person who decides on it."""

import json
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

from ahocorasick_rs import AhoCorasick, MatchKind

from garim.gate.tools.screening.arguments import Frozen
from garim.gate.tools.screening.attachments import Trail
from garim.tokens.syntax import TokenSyntax

_DESTINATION_KEYS = frozenset(
    {"to", "cc", "bcc", "recipient", "recipients", "email", "address", "phone"}
    | {"url", "uri", "host", "channel", "channel_id", "chat_id", "room", "path", "bucket"}
    | {"owner", "repo", "repository", "project", "issue", "issue_number"}
)


class Piece(NamedTuple):
    """A stretch of a value. An `unrestored` one is a token that will go out as a token."""

    text: str
    mark: Literal["", "restored", "unrestored"] = ""


def fields(frozen: Frozen, syntax: TokenSyntax) -> list[tuple[str, list[Piece]]]:
    """Return every value under its path. A file stands as its name."""
    names = {file.trail: file.name for file in frozen.files}
    restored = AhoCorasick([v for v in frozen.restored if v], matchkind=MatchKind.LeftmostLongest)
    return [
        (_path(trail), list(_pieces(names.get(trail, text), restored, syntax)))
        for trail, text in _texts(frozen.arguments, ())
    ]


def unrestored(frozen: Frozen, syntax: TokenSyntax) -> list[str]:
    """Return the tokens that will go out as they are, in arguments, keys and files."""
    texts = [f"{path} {''.join(p.text for p in pieces)}" for path, pieces in fields(frozen, syntax)]
    texts += [file.text for file in frozen.files]
    return list(dict.fromkeys(syntax.write(m.token) for t in texts for m in syntax.find(t)))


def destination(frozen: Frozen, place: str, keys: Sequence[str] | None) -> str:
    """Name where the call goes: the tool's own place, and the arguments that address it."""
    files = {file.trail for file in frozen.files}
    addressed = [
        f"{_path(trail)}: {text}"
        for trail, text in _texts(frozen.arguments, ())
        if trail not in files and _addresses([str(s) for s in trail if isinstance(s, str)], keys)
    ]
    return "; ".join(filter(None, [place, *addressed]))


def _addresses(trail: list[str], keys: Sequence[str] | None) -> bool:
    if keys is None:
        return bool(trail) and not _DESTINATION_KEYS.isdisjoint(map(str.lower, trail[:2]))
    return any(trail[: key.count(".") + 1] == key.split(".") for key in keys)


def _texts(node: Any, trail: Trail) -> Iterator[tuple[Trail, str]]:
    if isinstance(node, dict | list) and (node or not trail):
        for step, inner in node.items() if isinstance(node, dict) else enumerate(node):
            yield from _texts(inner, (*trail, step))
    else:
        yield trail, node if isinstance(node, str) else json.dumps(node)


def _path(trail: Trail) -> str:
    return "".join(f"[{s}]" if isinstance(s, int) else f".{s}" for s in trail).removeprefix(".")


def _pieces(text: str, restored: AhoCorasick, syntax: TokenSyntax) -> Iterator[Piece]:
    marks: list[tuple[int, int, Literal["restored", "unrestored"]]] = [
        (start, end, "restored") for _, start, end in restored.find_matches_as_indexes(text)
    ]
    marks += [(mention.start, mention.end, "unrestored") for mention in syntax.find(text)]
    position = 0
    for start, end, mark in sorted(marks):
        if start >= position:
            yield from [Piece(text[position:start])] if start > position else []
            yield Piece(text[start:end], mark)
            position = end
    if position < len(text) or not text:
        yield Piece(text[position:])
