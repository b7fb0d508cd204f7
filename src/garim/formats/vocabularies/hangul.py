"""HWPX, the open format of Hancom's Hangul."""

from garim.formats.draft import Piece
from garim.formats.markup import Element, Markup, Vocabulary, structure
from garim.formats.vocabularies.readers import (
    MACHINE_VALUE,
    author,
    drop_with_parent,
    each,
    prose,
)


def _revision(markup: Markup, element: Element) -> None:
    inside = element.name.endswith("Begin")
    if element.name.startswith("delete"):
        markup.deleting = inside
    else:
        markup.inserting = inside


def _address(markup: Markup, element: Element) -> None:
    markup.tables.move(element.get("colAddr", markup.draft.source))


def _property(markup: Markup, element: Element, piece: Piece) -> None:
    by_person = element.get("name", markup.draft.source) in ("creator", "lastsaveby", "Author")
    (author if by_person else prose)(markup, element, piece)


HANGUL = Vocabulary(
    paragraphs=frozenset({"p"}),
    runs=frozenset({"t"}),
    gaps={"tab": "\t", "lineBreak": "\n", "nbSpace": " ", "fwSpace": " ", "hyphen": "-"},
    grid={"tbl": "table", "tr": "row", "tc": "cell"},
    readers=each(
        structure,
        "@face @appVersion @application item@href item@hashkey rootfile@full-path "
        "style@engName @binaryItemIDRef",
    )
    | each(prose, "title shapeComment")
    | each(author, "trackChangeAuthor@name")
    | each(_property, "meta stringParam"),
    opening=dict.fromkeys(("deleteBegin", "deleteEnd", "insertBegin", "insertEnd"), _revision)
    | {"cellAddr": _address},
    # Line positions that no longer fit the text make Hangul take the file for a tampered one.
    closing={"linesegarray": drop_with_parent},
    machine_value=MACHINE_VALUE,
)
