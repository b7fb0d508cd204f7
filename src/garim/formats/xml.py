"""XML files, and the check that a document is well formed before its tags are trusted."""

import re
from collections.abc import Iterable, Iterator
from pyexpat import ExpatError, ParserCreate
from typing import IO

from garim.formats.draft import Draft, Piece
from garim.formats.json_text import is_json, read_json
from garim.formats.markup import Attribute, Element, Markup, Vocabulary, tags
from garim.formats.names import Names
from garim.formats.text import joined, rewrite_text
from garim.formats.vocabularies import vocabulary_of
from garim.formats.walk import Walk

_INLINE = tags("b i u s t r em strong span sub sup font run mark bold italic")
_GENERIC = tags(
    "field column col item entry property attribute param cell string parameter attr data"
)
_NAMING = ("name", "key", "id")


def rewrite(source: IO[bytes], target: IO[bytes], walk: Walk) -> None:
    rewrite_text(source, target, walk, _rewrite, unencodable="xmlcharrefreplace")


def _rewrite(blocks: Iterator[str], walk: Walk) -> Iterator[str]:
    text = joined(well_formed(blocks, walk), walk)
    # Tokens written as UTF-8 would contradict a declaration that only ASCII bore out.
    narrow = text.isascii() and re.match(r"""<\?xml[^>]*encoding=["'](?!utf-)""", text, re.I)
    new = rewrite_part(text, Names(walk), walk)
    yield new.encode("ascii", "xmlcharrefreplace").decode() if narrow else new


def rewrite_part(text: str, names: Names, walk: Walk, shown: bool = False) -> str:
    """Return an XML document rewritten. With `shown`, its paragraphs go into the transcript."""
    draft = Draft(text)
    if vocabulary := vocabulary_of(text, names):
        Markup(draft, vocabulary, walk, shown).read()
    else:
        _DataMarkup(draft, walk).read()
    return draft.rewrite(walk)


class WellFormed:
    """Refuses XML that is damaged, or that declares entities, in which text could hide."""

    def __init__(self, walk: Walk) -> None:
        self._walk = walk
        self._parser = ParserCreate("utf-8")
        self._parser.EntityDeclHandler = self._refuse_entity
        self._empty = True

    def feed(self, text: str, final: bool = False) -> None:
        text = text.lstrip() if self._empty else text
        self._empty = self._empty and not text
        try:
            self._parser.Parse(text, final and not self._empty)
        except ExpatError as error:
            raise self._walk.refusal(f"is not well-formed XML at line {error.lineno}") from None

    def close(self) -> None:
        self.feed("", final=True)

    def _refuse_entity(self, *_: object) -> None:
        raise self._walk.refusal("declares XML entities, which are not expanded; write them out")


def well_formed(blocks: Iterable[str], walk: Walk) -> Iterator[str]:
    """Pass blocks on for as long as they are well formed."""
    check = WellFormed(walk)
    for block in blocks:
        check.feed(block)
        yield block
    check.close()


class _DataMarkup(Markup):
    """XML of no known family. A tag or an attribute names its text, as a heading does."""

    def __init__(self, draft: Draft, walk: Walk) -> None:
        super().__init__(draft, Vocabulary(), walk, shown=False)
        self._pieces: list[Piece] = []
        self._holder: Element | None = None

    def read(self, start: int = 0, end: int | None = None) -> None:
        super().read(start, end)
        self._flush()

    def attribute(self, element: Element, attribute: Attribute) -> bool:
        name = attribute.name
        if name in _NAMING and len(element.attributes) == 1 and not self._empty(element):
            return self.value(attribute.value)
        return self.value(attribute.value, self._name(element) if name == "value" else name)

    def text(self, piece: Piece) -> None:
        if not self.elements:
            return
        element, holder = self.elements[-1], self._holder
        # Text runs on through the children of an element that has text of its own.
        if holder and (
            not holder.closed
            or (element.start < holder.start and not self._blank(piece))
            or {element.name, holder.name} <= _INLINE
        ):
            self._pieces.append(piece)
            self._holder = min(holder, element, key=lambda it: (bool(it.closed), it.start))
        elif not self._blank(piece):
            self._flush()
            self._pieces, self._holder = [piece], element

    def _flush(self) -> None:
        if self._holder and len(self._pieces) == 1 and is_json(self.draft.read(self._pieces[0])):
            read_json(self.draft.within(self._pieces[0]), self.walk)
        elif self._holder and len(self._pieces) == 1:
            self.value(self._pieces[0], self._name(self._holder))
        elif self._holder:
            self.draft.add(self._pieces, self._name(self._holder))
            self.draft.add_apart(self._pieces)
        if self.draft.crowded:
            self.draft.relieve(self.walk)

    def _name(self, element: Element) -> str:
        """`<field name="성명">` is named by its attribute."""
        names = (element.get(name, self.draft.source) for name in _NAMING)
        return (
            next(filter(None, names), element.name)
            if element.name.lower() in _GENERIC
            else element.name
        )

    def _blank(self, piece: Piece) -> bool:
        return not self.draft.source[piece.start : piece.end].strip()

    def _empty(self, element: Element) -> bool:
        return self.draft.source[element.opened - 2] == "/"
