"""Markdown: text split by emphasis or tags, escapes, links, tables, code and front matter."""

import html
import re
from collections.abc import Iterator
from typing import IO

from garim.formats.codings import ENTITY, URL, Coding
from garim.formats.draft import Cell, Draft, Piece
from garim.formats.html import INLINE, TAG, read_attributes, read_html
from garim.formats.links import around_inline_files
from garim.formats.text import joined, rewrite_text
from garim.formats.walk import FETCHED, Walk

_TOKEN = r"\[[^\[\]\s]{1,64}-\d+\]"
_SPECIAL = re.compile(rf"{_TOKEN}|([\\`*\[\]<>|~]|&(?=#?\w+;)|(?<!\w)_|_(?!\w)|^[#=]|^[+-](?= ))")
_END = "\0"
"""Follows each replacement in running text until its surroundings have been seen to."""
_EMPTIED = re.compile(rf"(\*{{1,3}}|_{{1,3}}|~~){_END}\1")
_BEFORE_BRACKET = re.compile(rf"(?m)\]{_END}(?=\()|^ *{_TOKEN}{_END}(?=:)")
_BEFORE_ESCAPE = re.compile(rf"(?<!\]){_END}\\(?=[(:])")


def _escaped(text: str) -> str:
    text = _SPECIAL.sub(lambda found: "\\" * bool(found[1]) + found[0], text)
    return re.sub(r"[\r\n\0]", " ", text) + _END


_TEXT = Coding(
    _escaped,
    re.compile(rf"\\[!-/:-@\[-`{{-~]|{ENTITY}"),
    lambda escape: escape[1] if escape[0] == "\\" else html.unescape(escape),
)
_CODE = Coding(lambda text: re.sub(r"[\r\n\0]", " ", text).replace("`", "'"))
_HTML_TABLE = r"<table\b(?:[^\n<]++|<(?!/table>)|\n(?![ \t\r]*+\n)|\s++(?=</?t[abdhr]))*+"
"""It ends at its end tag, or at an empty line that no more of it follows."""
_BLOCK = re.compile(
    r"\A---\r?\n(?P<front>(?s:.*?))^(?:---|\.\.\.)\r?$"
    r"|^ {0,3}(?P<fence>`{3,}+|~{3,}+)(?P<code>(?s:.*?))(?:^ {0,3}(?P=fence)|\Z)"
    rf"|(?P<html>^ {{0,3}}(?i:{_HTML_TABLE}))"
    r"|(?P<table>^(?=.*\|).*+\n[ \t|:>]*+-[ \t|:-]*+\r?(?:\n(?=.*\|).*+)++)",
    re.MULTILINE,
)
_INLINE = re.compile(
    r"(?P<escape>\\.)|`(?P<code>[^`\n]{1,2000}+)`"
    r"|(?<=\]: )(?P<definition>[a-z]++://\S++)|(?P<image>!)(?=\[)"
    r"|(?<=\])\((?P<target>(?:[a-z][a-z+.-]{1,20}:|[./#])[^\s)]*+)"
    r"|<(?P<autolink>[a-z][a-z+.-]{1,20}:[^\s<>]*+)>"
    rf"|(?=<[^<>@]{{1,2000}}>|<\w+\s[^<>]{{1,2000}}>){TAG}"
    r"|(?P<mark>(?<!\*)\*{1,3}+(?!\*)|~~|(?<![^\W_])_{1,3}+|_{1,3}+(?![^\W_]))"
)
_ROW = re.compile(r"(?:[ \t>]|\x1b\[[0-9;]{0,8}m)*+\|?([^\r\n]*+)\r?\n?")
_CELL = re.compile(r"((?:\\.?|[^|\\])*+)\|?")
_FRONT_LINE = re.compile(r"(?m)^(?:([\w-]+): *[\"']?)?(.+?)[\"']?\r?$")


def rewrite(source: IO[bytes], target: IO[bytes], walk: Walk) -> None:
    rewrite_text(source, target, walk, _rewrite)


def _rewrite(blocks: Iterator[str], walk: Walk) -> Iterator[str]:
    text = joined(blocks, walk)
    draft = Draft(text)
    start = 0
    for block in _BLOCK.finditer(re.sub(r"\r(?!\n)", "\n", text)):
        _read_prose(draft, start, block.start(), walk)
        start = block.end()
        if block["table"]:
            _read_table(draft, block.start(), block.end(), walk)
        elif block["html"] and "![" not in block["html"]:
            read_html(draft.within(Piece(*block.span())), walk, shown=False)
        elif block["html"]:  # A renderer that takes no HTML would load the image.
            _read_prose(draft, *block.span(), walk)
        elif block["fence"]:
            draft.add([Piece(*block.span("code"), _CODE)])
        else:
            for line in _FRONT_LINE.finditer(block.string, *block.span("front")):
                key = Piece(line.start(), line.start(2))
                draft.add([key])
                draft.add([Piece(*line.span(2), _CODE)], line[1])
    _read_prose(draft, start, len(text), walk)
    new = _EMPTIED.sub("", draft.rewrite(walk))
    # A token before a bracket would read as a link, and its value no longer needs the escape.
    new = _BEFORE_BRACKET.sub(r"\g<0>\\", _BEFORE_ESCAPE.sub("", new))
    yield new.replace(_END, "")


def _read_prose(draft: Draft, start: int, end: int, walk: Walk) -> None:
    for stretch in around_inline_files(draft, start, end, walk):
        pieces = _pieces(draft, *stretch, walk)
        draft.add(pieces)
        draft.add_apart([piece for piece in pieces if piece])


def _read_table(draft: Draft, start: int, end: int, walk: Walk) -> None:
    cells = []
    for row, line in enumerate(_ROW.finditer(draft.source, start, end)):
        if row == 1:
            continue
        for column, cell in enumerate(_CELL.finditer(draft.source, *line.span(1))):
            if ";base64," in cell[1]:
                _read_prose(draft, *cell.span(1), walk)
            elif cell[1]:
                place = draft.add(_pieces(draft, *cell.span(1), walk))
                cells.append(Cell(max(row, 1), column, place))
    draft.add_table(cells)


def _pieces(draft: Draft, start: int, end: int, walk: Walk) -> list[Piece | str]:
    """Return a stretch as it reads, with the marks and tags that only format it left out."""
    pieces: list[Piece | str] = []
    image = False
    for found in _INLINE.finditer(draft.source, start, end):
        image = image or bool(found["image"])
        if found["escape"] or found["image"]:
            continue
        pieces.append(Piece(start, found.start(), _TEXT))
        start = found.end()
        if found["code"]:
            pieces.append(Piece(*found.span("code"), _CODE))
        elif found["tag"]:
            read_attributes(draft, found, walk)
            pieces.append("" if found["tag"].lower() in INLINE else "\n")
        elif not found["mark"]:
            draft.add(
                [Piece(*found.span(found.lastgroup or 0), URL)],
                FETCHED if image or found["definition"] else None,
            )
            image = False
            pieces.append(" ")
    return [*pieces, Piece(start, end, _TEXT)]
