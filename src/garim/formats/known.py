"""The formats that Garim reads, one row each. Anything else is refused."""

import re
from dataclasses import dataclass
from importlib import import_module
from typing import IO, TYPE_CHECKING

if TYPE_CHECKING:
    from garim.formats.walk import Walk

HEAD_BYTES = 1024
DOCUMENTS = frozenset(
    {".docx", ".docm", ".xlsx", ".xlsm", ".pptx", ".pptm", ".hwpx", ".hwp"}
    | {".odt", ".ods", ".odp", ".pdf"}
)
"""Extensions that promise a signature."""


@dataclass(frozen=True)
class Format:
    """`module` has `rewrite(source, target, walk)`, and loads when first needed.

    A format with a `signature` is known by its first bytes, whatever the file is called. One
    without is text, and is known by its extension, or by its `opening` under an Office name.
    """

    module: str
    extensions: str = ""
    signature: bytes | None = None
    opening: bytes | None = None

    @property
    def textual(self) -> bool:
        return self.signature is None

    @property
    def picture(self) -> bool:
        return self.module == "pictures"

    def rewrite(self, source: IO[bytes], target: IO[bytes], walk: Walk) -> None:
        import_module(f"garim.formats.{self.module}").rewrite(source, target, walk)


PICTURE_SIGNATURES = {
    "png": rb"\x89PNG\r\n",
    "jpeg": rb"\xff\xd8\xff",
    "gif": rb"GIF8[79]a",
    "bmp": rb"BM.{4}\0{4}",
    "tiff": rb"II\*\0|MM\0\*|II\xbc\x01",
    "webp": rb"RIFF.{4}WEBP",
    "emf": rb"\x01\0\0\0.{36} EMF",
    "wmf": rb"\xd7\xcd\xc6\x9a|\x01\0\x09\0\0\x03",
    "svm": rb"VCLMTF",
    "heif": rb".{4}ftyp(?:hei[cx]|mif1|avif)",
}

PLAIN = Format(
    "plain",
    "txt text dat log out rst adoc tex srt vtt yaml yml toml ini cfg conf env properties sql diff "
    "patch py js ts jsx tsx java kt c h cpp cs go rs rb php sh bat ps1 r css",
)

FORMATS = (
    # ZIP, and the documents that are ZIP inside: OOXML, HWPX and ODF.
    Format("archive", signature=rb"PK\x03\x04|PK\x05\x06"),
    Format("pdf", signature=rb"(?:\xef\xbb\xbf)?\s*%PDF-"),
    # HWP 5, and the Excel 97-2003 workbook that other documents embed.
    Format("compound", signature=rb"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"),
    Format("pictures", signature=b"|".join(PICTURE_SIGNATURES.values())),
    Format("pictures", "svg"),
    Format("delimited", "csv tsv tab psv", opening=rb"[^<\n]*\t"),
    Format("json_text", "json jsonl ndjson geojson ipynb har"),
    Format("xml", "xml xsd xsl rss atom kml gpx fodt fods fodp", opening=rb"\s*<\?xml(?!.*<html)"),
    Format("html", "html htm xhtml", opening=rb"\s*<"),
    Format("markdown", "md markdown"),
    Format("mail", "eml mht mhtml", opening=rb"MIME-Version:"),
    PLAIN,
)

_SIGNED = [(re.compile(row.signature, re.DOTALL), row) for row in FORMATS if row.signature]
_OPENINGS = [
    (re.compile(rb"(?is)(?:\xef\xbb\xbf|\xff\xfe)?" + row.opening), row)
    for row in FORMATS
    if row.opening
]
_BY_EXTENSION = {extension: row for row in FORMATS for extension in row.extensions.split()}


def split_name(name: str) -> tuple[str, str]:
    """Return a name's stem and its extension, dot included. `app.log.1` keeps `.log.1`."""
    found = re.search(r"(?<=[^/\\])\.[A-Za-z][A-Za-z0-9]{0,9}(?:\.\d{1,3})?$", name)
    return (name[: found.start()], found[0]) if found else (name, "")


def identify(name: str, head: bytes) -> Format | None:
    """Return the format of a file that starts with `head`. With no extension, it is plain text."""
    for signature, row in _SIGNED:
        if signature.match(head):
            return row
    extension = split_name(name)[1]
    if extension.lower() in (".xls", ".doc"):  # Web systems give these names to pages and tables.
        narrowed = head.replace(b"\0", b"")
        return next((row for opening, row in _OPENINGS if opening.match(narrowed)), None)
    return _BY_EXTENSION.get(extension.split(".")[1].lower()) if extension else PLAIN
