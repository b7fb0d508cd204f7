"""A small file of each format that holds given lines, and a reading of one that is not Garim's."""

import csv
import email
import email.policy
import html
import io
import re
import struct
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from email.message import EmailMessage

import olefile
import orjson
import pypdfium2  # type: ignore[import-untyped]
from pypdf import PdfWriter
from pypdf.generic import ContentStream, DictionaryObject, NameObject

from garim.formats.pdf.lettering import encoded
from garim.formats.writing.blocks import Block, Chart, Paragraph, Run
from garim.formats.writing.sheets import write_xlsx
from garim.formats.writing.word import write_docx

type Lines = Sequence[str]

_OOXML = "http://schemas.openxmlformats.org"
_ODF = "urn:oasis:names:tc:opendocument:xmlns"
_HWPML = "http://www.hancom.co.kr/hwpml/2011"


def _each(form: str, lines: Lines) -> str:
    return "".join(form.format(html.escape(line)) for line in lines)


def _split(form: str, lines: Lines) -> str:
    """Cut each line inside its value, as an editor's runs do."""
    return "".join(form.format(html.escape(it[:-4]), html.escape(it[-4:])) for it in lines)


def _zipped(members: Mapping[str, str | bytes]) -> bytes:
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


def _text(lines: Lines) -> bytes:
    return "\n".join(lines).encode()


def _csv(lines: Lines) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows([["번호", "내용"], *enumerate(lines, 1)])
    return text.getvalue().encode("utf-8-sig")


def _mail(lines: Lines) -> bytes:
    mail = EmailMessage()
    mail["Subject"] = lines[0]
    mail.set_content("\n".join(lines))
    mail.add_attachment(_csv(lines), "text", "csv", filename="notes.csv")
    return mail.as_bytes()


def _written_by(
    write: Callable[[Sequence[Block], io.BytesIO, Chart | None], None],
) -> Callable[[Lines], bytes]:
    def written(lines: Lines) -> bytes:
        write([Paragraph([Run(line)]) for line in lines], data := io.BytesIO(), None)
        return data.getvalue()

    return written


def _slides(lines: Lines) -> bytes:
    body = _split("<a:p><a:r><a:t>{}</a:t></a:r><a:r><a:t>{}</a:t></a:r></a:p>", lines)
    slide = (
        f'<p:sld xmlns:p="{_OOXML}/presentationml/2006/main" '
        f'xmlns:a="{_OOXML}/drawingml/2006/main">'
        f"<p:cSld><p:spTree><p:sp><p:txBody>{body}</p:txBody></p:sp></p:spTree></p:cSld></p:sld>"
    )
    types = f'<Types xmlns="{_OOXML}/package/2006/content-types"/>'
    return _zipped({"[Content_Types].xml": types, "ppt/slides/slide1.xml": slide})


def _hangul(lines: Lines) -> bytes:
    run = "<hp:run><hp:t>{}</hp:t></hp:run>"
    section = (
        f'<hs:sec xmlns:hs="{_HWPML}/section" xmlns:hp="{_HWPML}/paragraph">'
        f"{_split(f'<hp:p>{run}{run}</hp:p>', lines)}</hs:sec>"
    )
    parts = {"Contents/section0.xml": section, "Preview/PrvText.txt": "\n".join(lines)}
    return _zipped({"mimetype": "application/hwp+zip", **parts})


def _opendocument(lines: Lines) -> bytes:
    body = _split("<text:p>{}<text:span>{}</text:span></text:p>", lines)
    content = (
        f'<office:document-content xmlns:office="{_ODF}:office:1.0" xmlns:text="{_ODF}:text:1.0">'
        f"<office:body><office:text>{body}</office:text></office:body></office:document-content>"
    )
    return _zipped({"mimetype": "application/vnd.oasis.opendocument.text", "content.xml": content})


def _pdf(lines: Lines) -> bytes:
    writer, resources, drawn = PdfWriter(), DictionaryObject(), []
    page = writer.add_blank_page(842, 72 + 24 * len(lines))
    for place, line in enumerate(reversed(lines)):
        font, codes = encoded(line, resources)
        drawn.append(f"BT {font} 11 Tf 36 {36 + 24 * place} Td <{codes.hex()}> Tj ET")
    drawing = ContentStream(None, writer)
    drawing.set_data("\n".join(drawn).encode())
    page[NameObject("/Resources")] = resources
    page.replace_contents(drawing)
    writer.write(data := io.BytesIO())
    return data.getvalue()


def picture(lines: Lines) -> bytes:
    """Return a PNG of one pixel, with the lines as its comment."""
    chunks = (
        b"IHDR" + struct.pack(">IIBBBBB", 1, 1, 8, 0, 0, 0, 0),
        b"iTXtComment\0\0\0\0\0" + _text(lines),
        b"IDAT" + zlib.compress(b"\0\0"),
        b"IEND",
    )
    framed = (struct.pack(f">I{len(c)}sI", len(c) - 4, c, zlib.crc32(c)) for c in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


WRITERS: dict[str, Callable[[Lines], bytes]] = {
    "txt": _text,
    "md": lambda lines: _text([f"- {line}" for line in lines]),
    "csv": _csv,
    "json": lambda lines: orjson.dumps({"notes": lines}),
    "xml": lambda lines: f"<notes>{_each('<note>{}</note>', lines)}</notes>".encode(),
    "html": lambda lines: f"<!doctype html><body>{_split('<p>{}<b>{}</b></p>', lines)}".encode(),
    "eml": _mail,
    "xlsx": _written_by(write_xlsx),
    "docx": _written_by(write_docx),
    "pptx": _slides,
    "hwpx": _hangul,
    "odt": _opendocument,
    "pdf": _pdf,
    "zip": lambda lines: _zipped({"notes.txt": _text(lines), "inner/notes.csv": _csv(lines)}),
}


def contents(data: bytes) -> str:
    """Return all the text in a file, so that a place which Garim's reader misses is seen too."""
    return "\n".join(_texts(data))


def _texts(data: bytes) -> Iterator[str]:
    if data.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            for name in archive.namelist():
                yield from _texts(archive.read(name))
    elif data.startswith(b"%PDF"):
        with closing(pypdfium2.PdfDocument(data)) as document:
            yield from (page.get_textpage().get_text_range() for page in document)
    elif data.startswith(olefile.MAGIC):
        yield from (data[start:].decode("utf-16-le", "replace") for start in (0, 1))
    elif data.startswith(b"Subject:"):
        for part in email.message_from_bytes(data, policy=email.policy.default).walk():
            yield from map(str, part.values())
            if isinstance(payload := part.get_payload(decode=True), bytes):
                yield from _texts(payload)
    else:
        text = data.decode(errors="replace")
        if text.startswith("<"):
            yield html.unescape(re.sub(r"<[^>]*>", "", text))
        yield html.unescape(text)
