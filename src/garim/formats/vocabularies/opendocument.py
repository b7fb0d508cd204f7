"""OpenDocument texts, spreadsheets, presentations and drawings."""

import re
from functools import partial

from garim.formats.codings import doubled
from garim.formats.draft import Piece
from garim.formats.markup import Element, Markup, Vocabulary, structure
from garim.formats.names import Names
from garim.formats.vocabularies.formulas import NUMBER_AS_TEXT, STRING, rename
from garim.formats.vocabularies.readers import (
    MACHINE_VALUE,
    author,
    dropped,
    each,
    embedded,
    link,
    prose,
)
from garim.tokens.edits import Edit

_FORMULA = re.compile(
    rf"{STRING}|(?P<sheet>'(?:[^']|'')*+'|[^\s.:$\[\]'\"();,=#]++)(?=\.\$?[A-Z]{{1,3}}\$?\d)"
    r"|'(?P<file>(?:[^']|'')*+)'|(?P<number>\d{9,})|(?P<name>[^\W\d]\w*+)(?![(.])"
)
_TYPED = frozenset({"value", "date-value", "time-value", "currency", "value-type"})


def _formula(names: Names, markup: Markup, element: Element, piece: Piece) -> None:
    draft = markup.draft.within(piece)
    for found in _FORMULA.finditer(draft.source):
        match found.lastgroup:
            case "string":
                draft.add([Piece(*found.span("string"), doubled('"'))])
            case "file":
                draft.add([Piece(*found.span("file"), doubled("'"))])
            case "number":
                draft.add([Piece(*found.span(), NUMBER_AS_TEXT)])
            case _:
                rename(draft, found, names)


def _sheet(names: Names, markup: Markup, element: Element, piece: Piece) -> None:
    if element.name == "config-item-map-entry" or element.name.endswith(("table", "item")):
        rename_as = names.sheet
    else:
        rename_as = names.identifier
    old = markup.draft.read(piece)
    if (new := rename_as(old)) != old:
        markup.draft.splice(piece.start, piece.end, piece.coding.write(new))


def _setting(names: Names, markup: Markup, element: Element, piece: Piece) -> None:
    setting = element.get("name", markup.draft.source)
    if setting == "ActiveTable":
        _sheet(names, markup, element, piece)
    elif element.get("type", markup.draft.source) != "base64Binary":
        markup.value(piece)


def _target(markup: Markup, element: Element, piece: Piece) -> None:
    """A link leads out of the package unless it is a relative path that stays in it."""
    if not re.fullmatch(
        r"(?:\./)?(?:Pictures|Fonts|Object ?\w*)/?[\w ./]*", markup.draft.read(piece)
    ):
        link(markup, element, piece)


def _cell(markup: Markup, element: Element) -> None:
    markup.tables.span(element.get("number-columns-repeated", markup.draft.source))


def _typed_value(markup: Markup, element: Element) -> None:
    """A number or a date is stored beside the text that shows it, and has to go when that does."""
    typed = [attribute for attribute in element.attributes if attribute.name in _TYPED]
    if any(attribute.name.endswith("value") for attribute in typed):
        for attribute, splice in zip(typed, dropped(typed), strict=True):
            if attribute.name == "value-type":
                splice = Edit(attribute.value.start, attribute.value.end, "string")
            markup.draft.follow(element.start, element.closed, splice)


_CELLS = ("table-cell", "covered-table-cell")


def opendocument(names: Names) -> Vocabulary:
    return Vocabulary(
        paragraphs=frozenset({"p", "h"}),
        runs=None,
        apart=frozenset({"annotation", "note", "frame", "custom-shape", "ruby-text"}),
        gaps={"s": " ", "tab": "\t", "line-break": "\n"},
        grid={"table": "table", "table-row": "row"} | dict.fromkeys(_CELLS, "cell"),
        readers=each(
            structure,
            "@font-family @font-name @font-name-asian @font-name-complex @font-family-asian "
            "@font-family-complex font-face@name @panose-1 @d @points @viewBox @transform "
            "@enhanced-path @modifiers @glue-points @text-areas equation@formula @full-path "
            "@media-type @rsid @paragraph-rsid @change-id changed-region@id list@id "
            "@continue-list generator",
        )
        | each(prose, "@string-value @current-value title subject keyword user-defined desc")
        | each(author, "creator initial-creator printed-by creator-initials sender-initials")
        | each(
            partial(_formula, names),
            "@formula @condition @expression @base-cell-address @cell-range-address "
            "@target-range-address @print-ranges @end-cell-address @values-cell-range-address "
            "@label-cell-address @notify-on-update-of-ranges",
        )
        | each(
            partial(_sheet, names),
            "table@name config-item-map-entry@name named-range@name named-expression@name",
        )
        | {"config-item": partial(_setting, names), "@href": _target, "binary-data": embedded},
        opening=dict.fromkeys(_CELLS, _cell),
        closing=dict.fromkeys(_CELLS, _typed_value),
        machine_value=MACHINE_VALUE,
    )
