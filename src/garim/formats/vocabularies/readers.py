"""Ways to read a text node or an attribute, shared by the vocabularies."""

import re
from collections.abc import Iterable

from garim.formats.draft import Piece
from garim.formats.links import read_link, read_value, rewrite_base64
from garim.formats.markup import Attribute, Element, Markup, Reader
from garim.formats.walk import AUTHOR, INCIDENTAL
from garim.tokens.edits import Edit

MACHINE_VALUE = re.compile(
    r"-?(?:0|[1-9]\d{0,9})(?:\.\d+)?(?:[eE][+-]?\d+)?(?:%|[a-z]{2})?"  # A number or a length.
    r"|#?[0-9A-Fa-f]{2,8}"  # A colour or a short identifier.
    r"|\{?[0-9A-Fa-f]{8}(?:-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}\}?"
    r"|[A-Za-z][A-Za-z_-]{0,63}\d{0,3}[A-Za-z]{0,20}"  # A keyword.
    r"|_[A-Za-z]{1,8}\d+|_x0000_\w+"  # A bookmark or a shape that a program named.
    r"|\$?[A-Z]{1,3}\$?\d{1,7}(?:[: ]\$?[A-Z]{1,3}\$?\d{1,7})*"  # Cells.
    r"|\d{4}-\d\d-\d\dT[\d:.]+Z?"
)


def each(reader: Reader, keys: str) -> dict[str, Reader]:
    """Give one reader to the space-separated keys."""
    return dict.fromkeys(keys.split(), reader)


def prose(markup: Markup, element: Element, piece: Piece) -> None:
    """What people write, however much it looks like structure."""
    read_value(markup.draft, piece, markup.walk)


def label(markup: Markup, element: Element, piece: Piece) -> None:
    """What a program fills in, and a person may change."""
    read_value(markup.draft, piece, markup.walk, INCIDENTAL)


def shown(markup: Markup, element: Element, piece: Piece) -> None:
    """A paragraph of its own."""
    markup.tables.add([piece])


def author(markup: Markup, element: Element, piece: Piece) -> None:
    markup.draft.add([piece], AUTHOR)


def link(markup: Markup, element: Element, piece: Piece) -> None:
    read_link(markup.draft, piece, markup.walk)


def embedded(markup: Markup, element: Element, piece: Piece) -> None:
    """A file in base64."""
    rewrite_base64(markup.draft, piece, "embedded object.bin", markup.walk)


def dropped(attributes: Iterable[Attribute]) -> list[Edit]:
    """Return the splices that remove attributes."""
    return [Edit(attribute.start, attribute.value.end + 1, "") for attribute in attributes]


def keep_spaces(markup: Markup, element: Element) -> None:
    """Office trims a run that an edit leaves starting with a space, unless told not to."""
    at = element.opened - 1
    if element.closed > element.opened and not element.get("space", markup.draft.source):
        markup.draft.follow(at, element.closed, Edit(at, at, ' xml:space="preserve"'))


def drop_with_parent(markup: Markup, element: Element) -> None:
    """Remove something worked out from the text before it, should that text change."""
    if markup.elements:
        start = markup.elements[-1].start
        markup.draft.follow(start, element.closed, Edit(element.start, element.closed, ""))
