"""HTML as browsers take it: text split by inline tags, attributes, comments and scripts."""

import html
import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import IO

from garim.columns.suggest import suggest_kind
from garim.formats.codings import COMMENT, SCRIPT, XML_ATTRIBUTE, XML_TEXT, Coding
from garim.formats.draft import Draft, Piece, Place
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
_LABELLED = tags("dd textarea")
_TYPED_IN = tags("text tel email number date password")
_GEOMETRY = tags("d points viewbox transform coords integrity")
_NAMELESS = tags("name id class for type rel face lang target role media charset http-equiv")


def rewrite(source: IO[bytes], target: IO[bytes], walk: Walk) -> None:
    rewrite_text(source, target, walk, _rewrite, unencodable="xmlcharrefreplace", shown=False)


def _rewrite(blocks: Iterator[str], walk: Walk) -> Iterator[str]:
    text = joined(blocks, walk)
    draft = Draft(text)
    read_html(draft, walk)
    new = draft.rewrite(walk)
    # A page in ASCII may declare any encoding, or none, so it has to stay in ASCII.
    narrow = text.isascii() and not re.search(r"charset=[\"']?utf-8", text, re.IGNORECASE)
    yield new.encode("ascii", "xmlcharrefreplace").decode() if narrow else new


def read_html(draft: Draft, walk: Walk, shown: bool = True) -> None:
    """Add the places of a draft whose source is HTML. With `shown`, they go into the transcript."""
    _Page(draft, walk, shown).read()


class _Page:
    def __init__(self, draft: Draft, walk: Walk, shown: bool) -> None:
        self._draft = draft
        self._walk = walk
        self._tables = Tables(draft, walk, shown)
        self._line: list[Piece | str] = []
        self._above: Place = ()
        """The last line, which may be the label of a form's control or of a definition."""
        self._attributes: dict[str, dict[str, str]] = {}

    def read(self) -> None:
        draft, source = self._draft, self._draft.source
        narrow = not _HOLDS_HANGUL.search(source)
        at = 0
        while found := _MARKUP.search(source, at):
            if at < found.start():
                self._line.append(Piece(at, found.start(), XML_TEXT))
            at = found.end()
            if not found["tag"]:
                draft.add([Piece(*found.span(found.lastgroup or 0), COMMENT)])
                continue
            tag = found["tag"].lower()
            self._tag(tag, found)
            if tag in ("script", "style") and not found["closing"]:
                closing = re.compile(f"</{tag}", re.IGNORECASE).search(source, at)
                end = closing.start() if closing else len(source)
                _read_code(draft, at, end, self._walk, narrow)
                at = end
        self._line.append(Piece(at, len(source), XML_TEXT))
        self._end_line()
        self._tables.finish()

    def _tag(self, tag: str, found: re.Match[str]) -> None:
        draft, tables = self._draft, self._tables
        if tag == "br":
            self._line.append("\n")
        elif self._line and tag not in INLINE:
            self._end_line()
        if tag == "input":
            read_attributes(draft, found, self._walk, self._label())
            return
        if draft.is_new(*found.span()):
            self._attributes[found[0]] = read_attributes(draft, found, self._walk)
        if found["closing"]:
            if tag in _GRID:
                tables.close(_GRID[tag])
            elif tag in _LABELLED:
                tables.field = None
            return
        attributes = self._attributes[found[0]]
        if tag in _LABELLED:
            tables.field = _telling(attributes.get("name"), self._label())
        elif tag in _GRID:
            tables.open(_GRID[tag])
            if _GRID[tag] == "cell" and attributes:
                tables.span(attributes.get("colspan"), attributes.get("rowspan"))
                _drop_number_with_text(draft, found)

    def _end_line(self) -> None:
        line, self._line = self._line, []
        source = self._draft.source
        if any(isinstance(it, Piece) and source[it.start : it.end].strip() for it in line):
            self._tables.add(line)
            self._draft.add_apart(line)
            self._above, self._tables.field = line, None

    def _label(self) -> str:
        """Return the text just before a control. It names that one alone."""
        line, self._above = self._above, ()
        return "".join(it if isinstance(it, str) else self._draft.read(it) for it in line)


def _telling(*names: str | None) -> str | None:
    """Return the first of a control's names that says what kind of value it holds."""
    return next((it for it in names if it and len(it) < 100 and suggest_kind(it)), names[0])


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


def read_attributes(
    draft: Draft, tag: re.Match[str], walk: Walk, label: str = ""
) -> dict[str, str]:
    """Add the places in a match of `TAG`, and return its attributes. `label` is an input's."""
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
            read_html(draft.within(piece), walk)
        elif name.startswith("on") or name == "style":
            inner = draft.within(piece)
            _read_code(inner, 0, len(inner.source), walk)
        elif name in ("value", "content"):
            typed = values.get("type", "text").lower() in _TYPED_IN
            field = _telling(values.get("name"), values.get("id"), label * typed)
            field = FETCHED if "http-equiv" in values else field
            read_value(draft, piece, walk, AUTHOR if field == "author" else field)
        elif name not in _GEOMETRY:
            read_value(
                draft, piece, walk, INCIDENTAL if name in _NAMELESS else name.removeprefix("data-")
            )
    return values
