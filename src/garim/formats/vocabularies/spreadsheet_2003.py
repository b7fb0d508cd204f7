"""Excel's XML Spreadsheet 2003, which many web systems still export under the name `.xls`."""

from garim.formats.markup import Element, Markup, Vocabulary, structure
from garim.formats.vocabularies.readers import MACHINE_VALUE, author, each, prose
from garim.tokens.edits import Edit


def _cell(markup: Markup, element: Element) -> None:
    source = markup.draft.source
    if (column := element.get("Index", source) or "").isdecimal():
        markup.tables.move(str(int(column) - 1))
    if (merged := element.get("MergeAcross", source) or "").isdecimal():
        markup.tables.span(str(int(merged) + 1))


def _data(markup: Markup, element: Element) -> None:
    """A number or a date that is edited has become text."""
    for attribute in element.attributes:
        if attribute.name == "Type":
            typed = Edit(attribute.value.start, attribute.value.end, "String")
            markup.draft.follow(element.opened, element.closed, typed)


SPREADSHEET_2003 = Vocabulary(
    paragraphs=frozenset({"Data"}),
    runs=None,
    grid={"Table": "table", "Row": "row", "Cell": "cell"},
    readers=each(structure, "@FontName @Face Version")
    | each(prose, "Title Subject Keywords Description")
    | each(author, "Author LastAuthor Manager @Author"),
    opening={"Cell": _cell},
    closing={"Data": _data},
    machine_value=MACHINE_VALUE,
)
