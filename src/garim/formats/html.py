"""HTML as browsers take it: text split by inline tags, attributes, comments and scripts."""

import html
import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import IO

from garim.formats.codings import COMMENT, SCRIPT, XML_ATTRIBUTE, XML_TEXT, Coding
from garim.formats.draft import Draft, Piece
from garim.formats.json_text import is_json, read_json
from garim.formats.links import around_inline_files, read_link, read_value
from garim.formats.markup import tags
from garim.formats.tables import Tables
from garim.formats.text import joined, rewrite_text
from garim.formats.walk import AUTHOR, FETCHED, INCIDENTAL, Walk
from garim.tokens.edits import Edit

TAG = (
    r"<(?P<closing>/?)(?P<tag>[A-Za-z][^\s/>]*+)"
    r"""(?P<attributes>(?:[^>=]++|=\s*+(?:"[^"]*+"|'[^']*+')?)*+)(?:>|\Z)"""
)
_MARKUP = re.compile(rf"{TAG}|<!--(?P<comment>.*?)(?:-->|\Z)|<[!?](?P<other>[^>]*+)>?", re.DOTALL)
_LAYOUT_ONLY = re.compile(
    r'</?[A-Za-z]{1,10}\d?(?: (?:class|v?align|width|height)="[a-z -]{0,40}\d{0,4}%?")*+ ?/?>'
)
_ATTRIBUTE = re.compile(r"""([^\s=/"']++)(?:\s*=\s*(?:"([^"]*+)"|'([^']*+)'|(\S++)))?""")
_STORED_NUMBER = re.compile(r' (?:sdval|x:num)="[^"]*"')
_HOLDS_HANGUL = re.compile(r"[가-힣]|charset=[\"']?utf-8", re.IGNORECASE)
_CELL_END = re.compile(r"</?t[dhr]\b|\Z", re.IGNORECASE)
_UNQUOTED = Coding(
    lambda text: f'"{XML_ATTRIBUTE.write(text)}"', XML_ATTRIBUTE.escape, html.unescape, whole=True
)
INLINE = tags(
    "a abbr b bdi bdo big cite code data del dfn em font i ins kbd mark nobr o:p q s samp small "
    "span strike strong sub sup time tt u var wbr"
)
_GRID = {"table": "table", "tr": "row", "td": "cell", "th": "cell"}
_LINKS = tags("href src srcset action formaction poster background cite data ping xlink:href")
_GEOMETRY = tags("d points viewbox transform coords integrity")
_NAMELESS = tags("name id class for type rel face lang target role media charset http-equiv")


def rewrite(source: IO[bytes], target: IO[bytes], walk: Walk) -> None:
    rewrite_text(source, target, walk, _rewrite, unencodable="xmlcharrefreplace", shown=False)


def _rewrite(blocks: Iterator[str], walk: Walk) -> Iterator[str]:
    text = joined(blocks, walk)
    draft = Draft(text)
    _read(draft, walk)
    new = draft.rewrite(walk)
    # A page in ASCII may declare any encoding, or none, so it has to stay in ASCII.
    narrow = text.isascii() and not re.search(r"charset=[\"']?utf-8", text, re.IGNORECASE)
    yield new.encode("ascii", "xmlcharrefreplace").decode() if narrow else new


def _read(draft: Draft, walk: Walk) -> None:
    source = draft.source
    tables = Tables(draft, shown=True)
    line: list[Piece | str] = []
    narrow = not _HOLDS_HANGUL.search(source)

    def end_line() -> None:
        if any(isinstance(it, Piece) and source[it.start : it.end].strip() for it in line):
            tables.add(line.copy())
            draft.add_apart(line)
        line.clear()

    at = 0
    while found := _MARKUP.search(source, at):
        if at < found.start():
            line.append(Piece(at, found.start(), XML_TEXT))
        at = found.end()
        if not found["tag"]:
            draft.add([Piece(*found.span(found.lastgroup or 0), COMMENT)])
            continue
        tag = found["tag"].lower()
        attributes = {} if _LAYOUT_ONLY.fullmatch(found[0]) else read_attributes(draft, found, walk)
        if tag == "br":
            line.append("\n")
        elif line and tag not in INLINE:
            end_line()
        if tag in _GRID:
            (tables.close if found["closing"] else tables.open)(_GRID[tag])
            if _GRID[tag] == "cell" and not found["closing"]:
                tables.span(attributes.get("colspan"), attributes.get("rowspan"))
                _drop_number_with_text(draft, found)
        elif tag in ("script", "style") and not found["closing"]:
            closing = re.compile(f"</{tag}", re.IGNORECASE).search(source, at)
            end = closing.start() if closing else len(source)
            _read_code(draft, at, end, walk, narrow)
            at = end
    line.append(Piece(at, len(source), XML_TEXT))
    end_line()
    tables.finish()


def _drop_number_with_text(draft: Draft, cell: re.Match[str]) -> None:
    """A spreadsheet's export stores a number beside the text that shows it."""
    if number := _STORED_NUMBER.search(draft.source, *cell.span()):
        end = _CELL_END.search(draft.source, cell.end())
        draft.follow(cell.end(), end.start() if end else cell.end(), Edit(*number.span(), ""))


def _read_code(draft: Draft, start: int, end: int, walk: Walk, narrow: bool = False) -> None:
    """A script decodes no character references, so in a `narrow` page it gets its own escapes."""
    unsafe = re.compile(r"<|[^\0-\x7f]" if narrow else "<")

    def escaped(text: str) -> str:
        return unsafe.sub(lambda it: "\\u003c" if it[0] == "<" else json.dumps(it[0])[1:-1], text)

    if is_json(draft.source[start:end]):
        read_json(draft.within(Piece(start, end, Coding(escaped))), walk)
        return
    coding = replace(SCRIPT, write=lambda text: escaped(SCRIPT.write(text)))
    for stretch in around_inline_files(draft, start, end, walk):
        draft.add([Piece(*stretch, coding)], FETCHED)


def read_attributes(draft: Draft, tag: re.Match[str], walk: Walk) -> dict[str, str]:
    """Add the places in a match of `TAG`, and return its attributes."""
    pieces = []
    for found in _ATTRIBUTE.finditer(draft.source, *tag.span("attributes")):
        if found.lastindex == 1 or not re.fullmatch(r"[A-Za-z:_-]+\d?", found[1]):
            draft.add([Piece(*found.span(1), XML_ATTRIBUTE)])
        if found.lastindex != 1:
            coding = _UNQUOTED if found[4] else XML_ATTRIBUTE
            pieces.append((found[1].lower(), Piece(*found.span(found.lastindex or 0), coding)))
    if "@" in tag["tag"] or re.search(r"\d{4}", tag["tag"]):
        draft.add([Piece(*tag.span("tag"), XML_ATTRIBUTE)])  # Such as <mina@example.com>.
    values = {name: draft.read(piece) for name, piece in pieces}
    for name, piece in pieces:
        if name in _LINKS:
            read_link(draft, piece, walk, fetched=tag["tag"].lower() != "a" or name != "href")
        elif name == "srcdoc":
            _read(draft.within(piece), walk)
        elif name.startswith("on") or name == "style":
            inner = draft.within(piece)
            _read_code(inner, 0, len(inner.source), walk)
        elif name in ("value", "content"):
            field = FETCHED if "http-equiv" in values else values.get("name")
            read_value(draft, piece, walk, AUTHOR if field == "author" else field)
        elif name not in _GEOMETRY:
            read_value(
                draft, piece, walk, INCIDENTAL if name in _NAMELESS else name.removeprefix("data-")
            )
    return values
