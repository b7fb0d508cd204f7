"""The families of XML that documents are made of, each known by its namespaces."""

import re

from garim.formats.markup import Vocabulary
from garim.formats.names import Names
from garim.formats.vocabularies.hangul import HANGUL
from garim.formats.vocabularies.office import OFFICE
from garim.formats.vocabularies.opendocument import opendocument
from garim.formats.vocabularies.spreadsheet import spreadsheet
from garim.formats.vocabularies.spreadsheet_2003 import SPREADSHEET_2003

_ROOT = re.compile(r"<[^?!][^>]*>")
_FAMILIES = (
    (r"microsoft-com:office:spreadsheet", lambda names: SPREADSHEET_2003),
    (r"hancom\.co\.kr/", lambda names: HANGUL),
    (r"urn:oasis:names:tc:opendocument:|docs\.oasis-open\.org/ns/office", opendocument),
    (r"/wordprocessingml/|/presentationml/|/office/word/", lambda names: OFFICE),
    (r"/spreadsheetml/|/drawingml/(?:2006/)?(?:chart|spreadsheet)|/20\d\d/chartex", spreadsheet),
    (r"/relationships[\"']|/extended-?[pP]roperties", spreadsheet),
    (
        r"openxmlformats\.org/|purl\.oclc\.org/ooxml/|schemas[.-]microsoft[.-]com[/:]office",
        lambda names: OFFICE,
    ),
)


def vocabulary_of(text: str, names: Names) -> Vocabulary | None:
    """Return the vocabulary that the root element of `text` declares, if it is a known one."""
    root = _ROOT.search(text)
    for namespace, vocabulary in _FAMILIES:
        if root and re.search(namespace, root[0]):
            return vocabulary(names)
    return None
