"""Word, PowerPoint, and the drawings and properties that every Office document has."""

import re

from garim.formats.draft import Piece
from garim.formats.markup import Element, Markup, Vocabulary, structure
from garim.formats.vocabularies.readers import (
    MACHINE_VALUE,
    author,
    dropped,
    each,
    embedded,
    keep_spaces,
    label,
    prose,
    shown,
)


def _field_code(markup: Markup, element: Element, piece: Piece) -> None:
    if paragraph := markup.paragraphs[-1]:
        paragraph.codes.append(piece)
    else:
        prose(markup, element, piece)


def _field_boundary(markup: Markup, element: Element) -> None:
    if paragraph := markup.paragraphs[-1]:
        paragraph.codes.append("\n")


def _revision(markup: Markup, element: Element) -> None:
    inside = not element.closed
    if element.name in ("del", "moveFrom"):
        markup.deleting = inside
    else:
        markup.inserting = inside


def _span(markup: Markup, element: Element) -> None:
    markup.tables.span(element.get("val", markup.draft.source))


def _word_run(markup: Markup, element: Element) -> None:
    # A drawing's text has no `xml:space`, and keeps its spaces anyway.
    if not markup.draft.source.startswith("<a:", element.start):
        keep_spaces(markup, element)


def _shape_copy(markup: Markup, element: Element, piece: Piece) -> None:
    """`gfxdata` is a zipped second copy of a shape, which Office can do without."""
    for splice in dropped(it for it in element.attributes if it.value == piece):
        markup.draft.follow(0, len(markup.draft.source), splice)


def _style_name(markup: Markup, element: Element, piece: Piece) -> None:
    """People name styles and form fields. Fonts and Word's own styles, such as `Light List`, are
    left alone, or they would be taken for names."""
    of_font = any(parent.name == "font" for parent in markup.elements[-1:])
    if not of_font and not _PLAIN_STYLE.fullmatch(markup.draft.read(piece)):
        label(markup, element, piece)


_PLAIN_STYLE = re.compile(r"[A-Za-z ()-]+(?:\d{1,2}[A-Za-z ()-]+)*\d{0,2}")
_REVISIONS = dict.fromkeys(("del", "moveFrom", "ins", "moveTo"), _revision)

OFFICE = Vocabulary(
    paragraphs=frozenset({"p", "div"}),
    runs=frozenset({"t", "delText", "div", "font"}),
    apart=frozenset({"pPr"}),
    gaps={"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"},
    grid={"tbl": "table", "tr": "row", "tc": "cell"},
    readers=each(
        structure,
        # Fonts, geometry, checksums, versions, and the names of the package's own parts.
        "@typeface @panose @ascii @hAnsi @eastAsia @cs font@name altName@val panose1@val "
        "rFont@val lsdException@name @path @adj @style @eqn @fmla @points @from @to "
        "@coordsize @coordorigin @connectlocs @connectangles @textboxrect @formulas Anchor "
        "@Ignorable @Requires @PartName @ContentType @hash @salt @hashValue @saltValue "
        "mathFont@val @durableId creationId@val modId@val AppVersion Application",
    )
    | each(
        prose,
        "@descr @title @alt @tooltip @tag @userId docVar@val alias@val tag@val "
        "default@val listEntry@val @displayText @string title subject keywords description "
        "lpwstr",
    )
    | each(label, "@name lpstr i4 i8 r8")
    | each(
        author,
        "@author @initials creator lastModifiedBy Manager cmAuthor@name author@name "
        "author person@displayName @refreshedBy @userName",
    )
    | each(_field_code, "instrText delInstrText")
    | each(embedded, "binData binaryData")
    | {"text": shown, "name@val": _style_name, "@gfxdata": _shape_copy},
    opening=_REVISIONS | {"gridSpan": _span, "fldChar": _field_boundary},
    closing=_REVISIONS | dict.fromkeys(("t", "delText", "instrText", "delInstrText"), _word_run),
    machine_value=MACHINE_VALUE,
)
