"""Excel's parts, and those that refer to its sheets: charts, links and the list of titles."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from garim.formats.codings import CELL_TEXT, doubled
from garim.formats.draft import Piece
from garim.formats.links import read_link
from garim.formats.markup import Element, Markup, Vocabulary, structure
from garim.formats.names import Names
from garim.formats.vocabularies.formulas import read_formula
from garim.formats.vocabularies.office import OFFICE
from garim.formats.vocabularies.readers import drop_with_parent, dropped, each, label, prose
from garim.tokens.edits import Edit

_HEADER_CODE = re.compile(r'&&|(&(?:"[^"]*"|K[0-9A-Fa-f+-]{6}|\d{1,2}|[A-Za-z]))')
_NUMBER_TRAITS = re.compile("contains(?!Blank).*|m(?:in|ax)(?:Value|Date)")


def _formula(names: Names, markup: Markup, element: Element, piece: Piece) -> None:
    read_formula(markup.draft.within(piece), names)


def _renamed(rename: Callable[[str], str], markup: Markup, element: Element, piece: Piece) -> None:
    old = markup.draft.read(piece)
    if not old.startswith("_xl") and (new := rename(old)) != old:
        markup.draft.splice(piece.start, piece.end, piece.coding.write(new))


def _title(names: Names, markup: Markup, element: Element, piece: Piece) -> None:
    """The properties list the sheets again, by name."""
    old = markup.draft.read(piece)
    if names.is_sheet(old):
        _renamed(names.sheet, markup, element, piece)
    else:
        label(markup, element, piece)


def _target(names: Names, markup: Markup, element: Element, piece: Piece) -> None:
    source = markup.draft.source
    if source[piece.start] == "#":
        _formula(names, markup, element, piece)
    elif element.get("TargetMode", source) == "External" or ":" in markup.draft.read(piece):
        clicked = (element.get("Type", source) or "").endswith("/hyperlink")
        read_link(markup.draft, piece, markup.walk, fetched=not clicked)


def _header(markup: Markup, element: Element, piece: Piece) -> None:
    """A page header's text lies between codes such as `&C` and `&12`."""
    draft = markup.draft.within(piece)
    place: list[Piece | str] = []
    start = 0
    for code in _HEADER_CODE.finditer(draft.source):
        if code[1]:
            place.append(Piece(start, code.start(), doubled("&")))
            place.append("\n" if code[0][1] in "LCRPNDTFAZ" else "")
            start = code.end()
    draft.add([*place, Piece(start, len(draft.source), doubled("&"))])


def _cached_item(markup: Markup, element: Element, piece: Piece) -> None:
    """A pivot cache holds a column's values under the column's name."""
    source = markup.draft.source
    fields = [it for it in markup.elements if it.name == "cacheField"]
    markup.draft.add([piece], fields[-1].get("name", source) if fields else None)
    if element.name in ("n", "d"):
        at = source.index(element.name, element.attributes[0].start - 1)
        markup.draft.follow(piece.start, piece.end, Edit(at, at + 1, "s"))


def _cached_items(markup: Markup, element: Element) -> None:
    """Items that were numbers are text once edited, and their least and greatest are values too."""
    traits = [it for it in element.attributes if _NUMBER_TRAITS.fullmatch(it.name)]
    for splice in dropped(traits):
        markup.draft.follow(element.start, element.closed, splice)


def _cached_value(markup: Markup, element: Element, piece: Piece) -> None:
    """A chart's or a link's copy of a cell. Only a long number can be a value to hide."""
    if not re.fullmatch(r"-?\d{1,7}(?:\.\d+)?|-?[\d.]+E-\d+", markup.draft.read(piece)):
        markup.draft.add([piece])


def spreadsheet(names: Names) -> Vocabulary:
    return replace(
        OFFICE,
        paragraphs=frozenset({"p", "si", "is", "text", "rPh"}),
        readers={key: reader for key, reader in OFFICE.readers.items() if key != "text"}
        | each(structure, "@guid @uid @xfId @codeName @rupBuild @documentId")
        | each(prose, "filter@val customFilter@val @text @caption @comment @display @prompt")
        | each(
            partial(_formula, names),
            "f formula formula1 formula2 definedName calculatedColumnFormula totalsRowFormula "
            "@location @refersTo @fmlaLink @fmlaRange @textlink cacheField@formula",
        )
        | each(partial(_renamed, names.sheet), "sheet@name sheetName@val @sheet")
        | each(
            partial(_renamed, names.identifier),
            "definedName@name table@name table@displayName worksheetSource@name",
        )
        | each(_header, "oddHeader oddFooter evenHeader evenFooter firstHeader firstFooter")
        | each(_cached_item, "s@v n@v d@v")
        | {"v": _cached_value, "lpstr": partial(_title, names), "@Target": partial(_target, names)},
        runs=frozenset({"t", "text"}),
        # A phonetic run spells the text out again, and points into it by offset.
        closing={**OFFICE.closing, "rPh": drop_with_parent, "sharedItems": _cached_items},
        coding=CELL_TEXT,
    )
