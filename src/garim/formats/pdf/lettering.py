"""The font of replacements. A PDF's own fonts hold only the glyphs that it already uses.

This one is Adobe's standard Korean gothic, which a viewer supplies, so nothing is embedded.
"""

import io

from pypdf.generic import DictionaryObject, NameObject, read_object

_NAME = NameObject("/GarimText")
_FONT = b"""<< /Type /Font /Subtype /Type0 /BaseFont /HYGoThic-Medium /Encoding /UniKS-UTF16-H
/DescendantFonts [<< /Type /Font /Subtype /CIDFontType0 /BaseFont /HYGoThic-Medium
/CIDSystemInfo << /Registry (Adobe) /Ordering (Korea1) /Supplement 1 >> /DW 1000 /W [1 95 560]
/FontDescriptor << /Type /FontDescriptor /FontName /HYGoThic-Medium /Flags 4 /ItalicAngle 0
/FontBBox [-6 -145 1003 880] /Ascent 880 /Descent -120 /CapHeight 880 /StemV 60 >> >>] >>"""
_LATIN_NAME = NameObject("/GarimLatin")
_LATIN = b"<< /Type /Font /Subtype /Type1 /BaseFont /Courier /Encoding /WinAnsiEncoding >>"


def width(text: str) -> float:
    """Return the width of `text` in 1/1000 of an em."""
    if _is_latin(text):
        return 600 * len(text)
    return sum(560 if letter.isascii() else 1000 for letter in text)


def encoded(text: str, resources: DictionaryObject) -> tuple[NameObject, bytes]:
    """Return the font, now among `resources`, and the codes that draw `text`."""
    latin = _is_latin(text)
    name = _LATIN_NAME if latin else _NAME
    fonts = resources.setdefault(NameObject("/Font"), DictionaryObject()).get_object()
    if name not in fonts:
        fonts[name] = read_object(io.BytesIO(_LATIN if latin else _FONT), None)
    return name, text.encode("cp1252" if latin else "utf-16-be")


def _is_latin(text: str) -> bool:
    return len(text.encode("cp1252", "ignore")) == len(text)
