"""XML, read tag by tag in the light of a vocabulary.

Every text node, attribute and comment is a place, unless the vocabulary knows it as structure.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from garim.formats.codings import CDATA, COMMENT, XML_ATTRIBUTE, XML_TEXT, Coding
from garim.formats.draft import Draft, Piece
from garim.formats.links import read_value
from garim.formats.tables import Tables
from garim.formats.walk import INCIDENTAL, Walk

_MARKUP = re.compile(
    r"""<(?:(/?)(?:[^\s/>:!?]++:)?([^\s/>!?][^\s/>]*+)((?:[^>"']++|"[^"]*+"|'[^']*+')*+)>"""
    r"|!--(.*?)-->|!\[CDATA\[(.*?)\]\]>|\?(.*?)\?>|!([^<>]*+)>?)",
    re.DOTALL,
)
_ATTRIBUTE = re.compile(
    r"""(?<!\s)\s++(?:([^\s=:]++):)?([^\s=]++)\s*=\s*(?:"([^"]*+)"|'([^']*+)')"""
)
_SCHEMA = re.compile(
    r"https?://(?:schemas\.[a-z.]+|purl\.o[a-z.]+|www\.w3\.org|www\.hancom\.co\.kr|www\.idpf\.org"
    r"|docs\.oasis-open\.org|openoffice\.org)/[A-Za-z0-9/#.-]*|urn:[a-z:.-]+(?:\d\.\d)?"
)


class Attribute(NamedTuple):
    """`start` is where the space before its name begins."""

    start: int
    prefix: str | None
    name: str
    value: Piece


@dataclass(slots=True)
class Element:
    """An element whose start tag spans `start` to `opened`. `closed` is set at its end tag."""

    name: str
    start: int
    opened: int
    attributes: list[Attribute]
    closed: int = 0

    def get(self, name: str, source: str) -> str | None:
        for attribute in self.attributes:
            if attribute.name == name:
                return source[attribute.value.start : attribute.value.end]
        return None


type Reader = Callable[[Markup, Element, Piece], None]
"""Takes over the reading of one text node or attribute value."""

type Hook = Callable[[Markup, Element], None]


@dataclass(frozen=True)
class Vocabulary:
    """What is known about a family of XML documents. Names are local, without prefixes."""

    paragraphs: frozenset[str] = frozenset()
    """The text inside one of these is one text, however it is split."""
    runs: frozenset[str] | None = frozenset()
    """The elements whose text belongs to the paragraph; `None` for all but `apart`."""
    apart: frozenset[str] = frozenset()
    """Elements inside a paragraph whose text is not the paragraph's."""
    gaps: Mapping[str, str] = field(default_factory=dict)
    """Empty elements that read as white space."""
    grid: Mapping[str, str] = field(default_factory=dict)
    """The elements that are a "table", a "row" or a "cell"."""
    readers: Mapping[str, Reader] = field(default_factory=dict)
    """By `element` for text, and by `element@attribute` or `@attribute`."""
    opening: Mapping[str, Hook] = field(default_factory=dict)
    closing: Mapping[str, Hook] = field(default_factory=dict)
    machine_value: re.Pattern[str] | None = None
    """Values that are structure wherever no reader claims them."""
    coding: Coding = XML_TEXT

    @cached_property
    def hooked(self) -> frozenset[str]:
        """The elements whose attributes a hook or a reader may ask for."""
        return frozenset({*self.opening, *self.closing, *self.readers})

    @cached_property
    def meaningful(self) -> frozenset[str]:
        """The elements that mean something even when they are empty."""
        return self.hooked.union(self.paragraphs, self.apart, self.gaps, self.grid)


@dataclass(slots=True)
class Paragraph:
    """Tracked changes give two readings, and a value may be whole in either."""

    now: list[Piece | str] = field(default_factory=list)
    before: list[Piece | str] = field(default_factory=list)
    codes: list[Piece | str] = field(default_factory=list)
    revised: bool = False


class Markup:
    """Adds the places of well-formed XML, or of a stretch of it, to a draft."""

    def __init__(self, draft: Draft, vocabulary: Vocabulary, walk: Walk, shown: bool) -> None:
        self.draft = draft
        self.walk = walk
        self.tables = Tables(draft, walk, shown)
        self.elements: list[Element] = []
        self.paragraphs: list[Paragraph | None] = [None]
        self.deleting = self.inserting = False
        self._vocabulary = vocabulary
        self._hooked = vocabulary.hooked
        self._structural: set[str] = set()
        """Tags whose attributes are all structure. Most of a document's tags repeat."""
        self._inert: set[str] = set()
        """Those of them that are empty elements, and mean nothing to the vocabulary."""

    def read(self, start: int = 0, end: int | None = None) -> None:
        source = self.draft.source
        end = len(source) if end is None else end
        for found in _MARKUP.finditer(source, start, end):
            if found.start() > start:
                self.text(Piece(start, found.start(), self._vocabulary.coding))
            start = found.end()
            tag, closing, name, attributes = found.group(0, 1, 2, 3)
            if tag in self._inert:
                continue
            if name is None:
                self._other(found)
            elif closing:
                self._close(name, start)
            else:
                self._open(found, name, attributes)
                if attributes[-1:] == "/":
                    self._close(name, start)
                    if tag in self._structural and name not in self._vocabulary.meaningful:
                        self._inert.add(tag)
        if end > start:
            self.text(Piece(start, end, self._vocabulary.coding))

    def join(self, item: Piece | str) -> None:
        """Add text to the open paragraph."""
        if paragraph := self.paragraphs[-1]:
            if not self.deleting:
                paragraph.now.append(item)
            if not self.inserting:
                paragraph.before.append(item)
            paragraph.revised |= self.deleting

    def _other(self, found: re.Match[str]) -> None:
        group = found.lastindex or 0
        if group == 5:
            self.text(Piece(*found.span(group), CDATA))
        elif not found[group].startswith("xml "):
            self.draft.add([Piece(*found.span(group), COMMENT)], None if group == 4 else INCIDENTAL)

    def _open(self, found: re.Match[str], name: str, raw: str) -> None:
        vocabulary = self._vocabulary
        element = Element(name, found.start(), found.end(), [])
        if len(raw) < 2:
            self._structural.add(found[0])
        elif name in self._hooked or found[0] not in self._structural:
            element.attributes = [
                Attribute(
                    it.start(), it[1], it[2], Piece(*it.span(it.lastindex or 0), XML_ATTRIBUTE)
                )
                for it in _ATTRIBUTE.finditer(self.draft.source, *found.span(3))
            ]
            if not sum(self.attribute(element, attribute) for attribute in element.attributes):
                self._structural.add(found[0])
        self.elements.append(element)
        if name in vocabulary.paragraphs:
            self.paragraphs.append(Paragraph())
        elif name in vocabulary.apart:
            self.paragraphs.append(None)
        elif name in vocabulary.gaps:
            self.join(vocabulary.gaps[name])
        elif name in vocabulary.grid:
            self.tables.open(vocabulary.grid[name])
        if hook := vocabulary.opening.get(name):
            hook(self, element)

    def attribute(self, element: Element, attribute: Attribute) -> bool:
        """Read an attribute, and return whether it is more than structure."""
        readers = self._vocabulary.readers
        name, piece = attribute.name, attribute.value
        reader = readers.get(f"{element.name}@{name}") or readers.get(f"@{name}")
        if attribute.prefix == "xmlns":
            reader = None
        if reader is structure or piece.start == piece.end:
            return False
        if reader:
            reader(self, element, piece)
            return True
        return self.value(piece)

    def value(self, piece: Piece, field: str | None = INCIDENTAL) -> bool:
        """Add a value that stands alone, and return True, unless it is structure."""
        raw = self.draft.source[piece.start : piece.end]
        machine_value = self._vocabulary.machine_value
        if (machine_value and machine_value.fullmatch(raw)) or _SCHEMA.fullmatch(raw):
            return False
        read_value(self.draft, piece, self.walk, field)
        return True

    def text(self, piece: Piece) -> None:
        """Read a text node."""
        vocabulary = self._vocabulary
        element = self.elements[-1] if self.elements else Element("", 0, 0, [])
        if reader := vocabulary.readers.get(element.name):
            reader(self, element, piece)
        elif self.paragraphs[-1] and (vocabulary.runs is None or element.name in vocabulary.runs):
            self.join(piece)
        elif not self.draft.source[piece.start : piece.end].isspace():
            self.value(piece)

    def _close(self, name: str, end: int) -> None:
        if not self.elements or self.elements[-1].name != name:
            return  # It was opened before the stretch being read.
        vocabulary = self._vocabulary
        element = self.elements.pop()
        element.closed = end
        if hook := vocabulary.closing.get(name):
            hook(self, element)
        if name in vocabulary.paragraphs or name in vocabulary.apart:
            if paragraph := self.paragraphs.pop():
                self._end(paragraph)
        elif name in vocabulary.grid:
            self.tables.close(vocabulary.grid[name])

    def _end(self, paragraph: Paragraph) -> None:
        if paragraph.now:
            self.tables.add(paragraph.now)
        if paragraph.revised:
            self.tables.add(paragraph.before, shown=False)
        if paragraph.codes:
            self.draft.add(paragraph.codes)


def tags(names: str) -> frozenset[str]:
    """Return the space-separated names of elements or attributes as a set."""
    return frozenset(names.split())


def structure(markup: Markup, element: Element, piece: Piece) -> None:
    """The reader of what is never text."""
