"""A frozen call, laid out for the person who decides on it."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple
from urllib.parse import unquote

from ahocorasick_rs import AhoCorasick, MatchKind

from garim.formats.codings import JSON_STRING, URL, VERBATIM
from garim.gate.tools.screening.frozen import Frozen
from garim.gate.tools.screening.trails import Trail, is_destination, spelled
from garim.tokens.syntax import TokenSyntax


class Piece(NamedTuple):
    """A stretch of a value. An `unrestored` one is a token that will go out as a token."""

    text: str
    mark: Literal["", "restored", "unrestored"] = ""


def fields(frozen: Frozen, syntax: TokenSyntax) -> list[tuple[str, list[Piece]]]:
    """Return every value under its path. A file stands as its name."""
    names = {file.trail: file.name for file in frozen.files}
    codings = (VERBATIM, JSON_STRING, URL)
    spellings = {coding.write(value) for value in frozen.restored if value for coding in codings}
    restored = AhoCorasick(spellings, matchkind=MatchKind.LeftmostLongest)
    return [
        (_path(trail), list(_pieces(names.get(trail, text), restored, syntax)))
        for trail, text in spelled(frozen.arguments)
    ]


def unrestored(frozen: Frozen, syntax: TokenSyntax) -> list[str]:
    """Return the tokens that will go out as they are, in arguments, keys and files."""
    files = {file.trail: f"{file.name}\n{file.text}" for file in frozen.files}
    texts = [
        f"{_path(trail)}\n{files.get(trail) or unquote(text)}"
        for trail, text in spelled(frozen.arguments)
    ]
    return list(dict.fromkeys(syntax.write(m.token) for m in syntax.find("\n".join(texts))))


def destination(frozen: Frozen, place: str, keys: Sequence[str] | None) -> str:
    """Name where the call goes: the tool's own place, and the arguments that address it."""
    files = {file.trail for file in frozen.files}
    addressed = [
        f"{_path(trail)}: {text}"
        for trail, text in spelled(frozen.arguments)
        if trail not in files and is_destination(trail, keys)
    ]
    return "; ".join(filter(None, [place, *addressed]))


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
