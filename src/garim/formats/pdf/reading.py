"""The text of a PDF's pages, as PDFium and as pypdf read it."""

import ctypes
import io
import threading
from collections.abc import Iterable, Iterator
from contextlib import closing
from typing import NamedTuple

import pypdfium2
import pypdfium2.raw as pdfium
from pypdf import PdfReader, PdfWriter

MARK = "GarimGlyph"
_PDFIUM = threading.Lock()
"""PDFium may be entered by one thread at a time, even for different documents."""


class Character(NamedTuple):
    """`glyph` is the number of the marked glyph that draws it. `width` is in 1/1000 of an em."""

    text: str
    glyph: int | None
    width: float


def saved(document: PdfWriter) -> bytes:
    """Return the document's bytes, without the objects that nothing refers to any more."""
    first, second = io.BytesIO(), io.BytesIO()
    document.write(first)
    PdfWriter(clone_from=PdfReader(first)).write(second)
    return second.getvalue()


def first_reading(data: bytes) -> tuple[list[str], int | None]:
    """Return each page's text, and the first page, if any, whose glyphs stand for no letters."""
    texts, unreadable = [], None
    with _PDFIUM, closing(pypdfium2.PdfDocument(data)) as document:
        for number, page in enumerate(document, 1):
            with closing(page), closing(page.get_textpage()) as text:
                texts.append(_tidy(text.get_text_range(errors="replace")))
                unmapped = bytes(
                    pdfium.FPDFText_HasUnicodeMapError(text, at) == 1
                    for at in range(text.count_chars())
                )
                if unreadable is None and b"\x01" * 4 in unmapped:
                    unreadable = number
    return texts, unreadable


def second_reading(data: bytes) -> list[str]:
    return [_tidy(page.extract_text()) for page in PdfReader(io.BytesIO(data)).pages]


def characters(data: bytes, numbers: Iterable[int]) -> list[list[Character]]:
    """Return the characters of the given pages, in a document whose glyphs are marked."""
    with _PDFIUM, closing(pypdfium2.PdfDocument(data)) as document:
        return [list(_characters(document[number])) for number in numbers]


def _characters(page: pypdfium2.PdfPage) -> Iterator[Character]:
    with closing(page), closing(page.get_textpage()) as text:
        for at in range(text.count_chars()):
            code = pdfium.FPDFText_GetUnicode(text, at)
            drawn = pdfium.FPDFText_GetTextObject(text, at)
            glyph, width = None, ctypes.c_float()
            if drawn and not pdfium.FPDFText_IsGenerated(text, at):
                glyph = _mark(drawn)
                pdfium.FPDFFont_GetGlyphWidth(pdfium.FPDFTextObj_GetFont(drawn), code, 1000, width)
            yield Character(_tidy(chr(code)) or " ", glyph, width.value)


def _mark(drawn: object) -> int | None:
    number = ctypes.c_int()
    for index in reversed(range(pdfium.FPDFPageObj_CountMarks(drawn))):
        mark = pdfium.FPDFPageObj_GetMark(drawn, index)
        if pdfium.FPDFPageObjMark_GetParamIntValue(mark, MARK.encode(), number):
            return number.value
    return None


def _tidy(text: str) -> str:
    """PDFium gives a hyphen that ends a line as a control character."""
    text = text.replace("\r\n", "\n").replace("\x02", "-").replace("\ufffe", "-")
    return text.encode("utf-8", "replace").decode()
