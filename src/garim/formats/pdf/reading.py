"""The text of a PDF's pages, as PDFium and as pypdf read it."""

import ctypes
import io
import threading
from collections.abc import Iterable
from contextlib import closing
from typing import NamedTuple, cast

import pypdfium2  # type: ignore[import-untyped]
import pypdfium2.raw as pdfium  # type: ignore[import-untyped]
from pypdf import PdfReader, PdfWriter
from pypdf.generic import EncodedStreamObject, StreamObject

MARK = "GarimGlyph"
_MARGIN = 30
_PDFIUM = threading.Lock()
"""PDFium may be entered by one thread at a time, even for different documents."""


class Character(NamedTuple):
    """`glyph` is the number of the marked glyph that draws it. `width` is in 1/1000 of an em."""

    text: str
    glyph: int | None
    width: float
    slack: float = 0
    """The empty space from its end to the next thing on its line, in the same unit."""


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


def form_text(form: StreamObject, document: PdfReader | PdfWriter) -> str:
    return _tidy(document.pages[0].extract_xform_text(cast(EncodedStreamObject, form)))


def stored_forms(data: bytes) -> list[str]:
    """Return the text of every form and pattern that is stored, whether a page draws it or not."""
    reader = PdfReader(io.BytesIO(data))
    stored = map(reader.get_object, range(1, cast(int, reader.trailer["/Size"])))
    return [
        form_text(it, reader) for it in stored if isinstance(it, StreamObject) and "/BBox" in it
    ]


def characters(data: bytes, numbers: Iterable[int]) -> list[list[Character]]:
    """Return the characters of the given pages, in a document whose glyphs are marked."""
    with _PDFIUM, closing(pypdfium2.PdfDocument(data)) as document:
        return [_characters(document[number]) for number in numbers]


def _characters(page: pypdfium2.PdfPage) -> list[Character]:
    found = []
    with closing(page), closing(page.get_textpage()) as text:
        following: tuple[float, float] | None = None
        for at in reversed(range(text.count_chars())):
            code = pdfium.FPDFText_GetUnicode(text, at)
            letter = _tidy(chr(code)) or " "
            drawn = pdfium.FPDFText_GetTextObject(text, at)
            if not drawn or pdfium.FPDFText_IsGenerated(text, at):
                found.append(Character(letter, None, 0))
                continue
            width = ctypes.c_float()
            pdfium.FPDFFont_GetGlyphWidth(pdfium.FPDFTextObj_GetFont(drawn), code, 1000, width)
            left, bottom, right, top = text.get_charbox(at, loose=True)
            same_line = following and following[0] >= left and bottom < following[1] < top
            gap = (following[0] if following and same_line else page.get_width() - _MARGIN) - right
            slack = max(gap, 0) * width.value / (right - left) if right > left else 0
            found.append(Character(letter, _mark(drawn), width.value, slack))
            if not letter.isspace():
                following = left, (bottom + top) / 2
    return found[::-1]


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
