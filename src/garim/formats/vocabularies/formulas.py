"""Spreadsheet formulas: the literals in them, and the names they refer to."""

import re

from garim.formats.codings import Coding, doubled
from garim.formats.draft import Draft, Piece
from garim.formats.names import Names

STRING = r'"(?P<string>(?:[^"]|"")*+)"'
NUMBER_AS_TEXT = Coding(lambda text: '"' + text.replace('"', '""') + '"', whole=True)

_COLUMN = Coding(
    lambda text: re.sub(r"[\[\]#'@]", r"'\g<0>", text), re.compile("'."), lambda it: it[1]
)
_FORMULA = re.compile(
    rf"{STRING}|(?P<sheet>'(?:[^']|'')*+'|[\w.]++(?::[^\W\d][\w.]*+)?)(?=!)"
    r"|\[(?P<column>(?:'.|[^\[\]'])*+)\]|(?<![\d.])(?P<number>\d{9,}+)(?![.eE])"
    r"|(?P<name>[^\W\d][\w.]*+)(?!\()"
)
_PLAIN_NAME = re.compile(r"_xl.*|[A-Z]{1,3}\d{0,7}|TRUE|FALSE")


def read_formula(draft: Draft, names: Names) -> None:
    """Add the places of a draft whose source is an Excel formula."""
    for found in _FORMULA.finditer(draft.source):
        match found.lastgroup:
            case "string":
                draft.add([Piece(*found.span("string"), doubled('"'))])
            case "column":
                draft.add([Piece(*found.span("column"), _COLUMN)])
            case "number":
                draft.add([Piece(*found.span(), NUMBER_AS_TEXT)])
            case _:
                rename(draft, found, names)


def rename(draft: Draft, found: re.Match[str], names: Names) -> None:
    """Make a reference, matched as group `sheet` or `name`, follow what it refers to."""
    written = found[0]
    if found.lastgroup == "name":
        if not _PLAIN_NAME.fullmatch(written) and (new := names.identifier(written)) != written:
            draft.splice(*found.span(), new)
        return
    old = written[1:-1].replace("''", "'") if written[0] == "'" else written
    book, bracket, sheets = old.rpartition("]")
    if book:
        draft.add([Piece(found.start() + 1, found.start() + written.rindex("]"), doubled("'"))])
    new = ":".join(map(names.sheet, sheets.split(":")))
    if new == sheets:
        return
    if bracket:
        draft.splice(
            found.start() + written.rindex("]") + 1, found.end() - 1, new.replace("'", "''")
        )
    else:
        draft.splice(*found.span(), "'" + new.replace("'", "''") + "'")
