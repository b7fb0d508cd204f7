"""A frozen call, laid out for the person who decides on it."""

from collections.abc import Iterator, Sequence
from functools import cache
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


class Layout:
    """Every value of a call under its path. A file stands as its name."""

    def __init__(self, frozen: Frozen, syntax: TokenSyntax) -> None:
        self._frozen = frozen
        self._syntax = syntax
        self._files = {file.trail: file for file in frozen.files}
        self._values = [
            (trail, _path(trail), self._files[trail].name if trail in self._files else text)
            for trail, text in spelled(frozen.arguments)
        ]

    def fields(self) -> list[tuple[str, list[Piece]]]:
        codings = (VERBATIM, JSON_STRING, URL)
        spellings = {c.write(value) for value in self._frozen.restored if value for c in codings}
        restored = AhoCorasick(spellings, matchkind=MatchKind.LeftmostLongest)
        pieces = cache(lambda text: list(_pieces(text, restored, self._syntax)))
        return [(path, pieces(text)) for _, path, text in self._values]

    def unrestored(self) -> list[str]:
        """Return the tokens that will go out as they are, in arguments, keys, links and files."""
        texts = [unquote("\n".join(f"{path}\n{text}" for _, path, text in self._values))]
        found = self._syntax.find("\n".join(texts + [file.text for file in self._frozen.files]))
        return list(map(self._syntax.write, dict.fromkeys(mention.token for mention in found)))

    def destination(self, place: str, keys: Sequence[str] | None) -> str:
        """Name where the call goes: the tool's own place, and the arguments that address it."""
        addressed = [
            f"{path}: {text}"
            for trail, path, text in self._values
            if trail not in self._files and is_destination(trail, keys)
        ]
        return "; ".join(filter(None, [place, *addressed]))


def _path(trail: Trail) -> str:
    return "".join([f"[{s}]" if isinstance(s, int) else f".{s}" for s in trail]).removeprefix(".")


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
