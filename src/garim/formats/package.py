"""The documents that are a ZIP of XML parts: DOCX, XLSX, PPTX, HWPX and OpenDocument."""

import io
import re
from collections.abc import Iterator
from typing import IO

from garim.formats.archive import Archive
from garim.formats.binary import starred
from garim.formats.codings import SCRIPT
from garim.formats.draft import Draft, Piece
from garim.formats.names import Names
from garim.formats.text import joined, rewrite_text
from garim.formats.walk import FETCHED, Walk
from garim.formats.xml import rewrite_part, well_formed
lazy from garim.formats.excel.workbook import Workbook

_XML = re.compile(r"\.(?:xml|rels|vml|hpf|rdf|psmdcp)$", re.IGNORECASE)
_SETTINGS = re.compile(r"printerSettings\d*\.bin$|^layout-cache$")
_FONT = re.compile(r"\.(?:odttf|fntdata|ttf|otf)$", re.IGNORECASE)
_FONT_HEAD = re.compile(rb"(?s).{34}LP|.{0,512}(?:cmap|glyf|hmtx)")
_HANGUL_SCRIPT = re.compile(r"^Scripts/(?:header|source)Scripts(?:\.js)?$")
_MACROS = re.compile(r"vbaProject|^Basic/")
_NOT_SHOWN = re.compile(r"Layouts/|Masters/|glossary/|diagrams/drawing")
_WITH_A_BODY = re.compile(r"\.(?:xlsx?|docx|pptx|html?|mht)$", re.IGNORECASE)
_UNUSUAL_NAME = re.compile(r"[^ -~]|[@%]|\d-\d{3}|(?<![\dA-F])\d{9,16}(?![\dA-F])")

# Tokens are numbered as they are met, so the body comes first, and the properties last.
_FIRST = (r"^mimetype$", r"^META-INF/manifest", r"^\[Content_Types\]", r"^xl/workbook\.xml$")
_THEN = (
    r"^word/document|/slides/[^/]+$|^Contents/section|^content\.xml",
    r"/embeddings/",
    r"^(?!docProps/|meta\.xml|.*\.hpf)",
    r"",
)


def is_package(archive: Archive) -> bool:
    return any(it.filename in ("[Content_Types].xml", "mimetype") for it in archive.members)


def rewrite_package(archive: Archive, walk: Walk) -> None:
    """Copy every part, rewritten. A part with nothing to change keeps its bytes."""
    unusual = [it.filename for it in archive.members if _UNUSUAL_NAME.search(it.filename)]
    if not walk.passes(unusual):
        raise walk.refusal("has a personal value in the name of a part; save it again")
    names = Names(walk)
    has_sheets = any(member.filename == "xl/workbook.xml" for member in archive.members)
    workbook = Workbook(archive, names, walk) if has_sheets else None
    streamed = workbook.parts if workbook else []
    for member in sorted(archive.members, key=lambda it: _rank(it.filename, streamed)):
        name = member.filename
        if workbook and name in streamed:
            with walk.inside(name), archive.open(member) as part, archive.create(member) as out:
                workbook.rewrite(name, part, out)
        elif not member.file_size or name == "mimetype" or _is_known(name):
            with walk.inside(name), archive.open(member) as part, archive.create(member) as out:
                _rewrite_part(name, walk.whole(part), out, names, walk)
        elif walk.transcript is not None:
            if _WITH_A_BODY.search(name):
                archive.rewrite(member, name, walk)
        elif _MACROS.search(name):
            with walk.inside(name):
                raise walk.refusal("holds macros, which cannot be checked; save it without them")
        else:
            archive.rewrite(member, name, walk)


def _rank(name: str, streamed: list[str]) -> tuple[int, int, str]:
    if name in streamed:
        return len(_FIRST), streamed.index(name), name
    rules = enumerate((*_FIRST, r"(?!)", *_THEN))
    rank = next(rank for rank, rule in rules if re.search(rule, name))
    return rank, 0, re.sub(r"\d+", lambda number: number[0].zfill(9), name)


def _is_known(name: str) -> bool:
    return any(kind.search(name) for kind in (_XML, _SETTINGS, _FONT, _HANGUL_SCRIPT))


def _rewrite_part(name: str, data: bytes, out: IO[bytes], names: Names, walk: Walk) -> None:
    if _XML.search(name):
        if b"encryption-data" in data and name.startswith("META-INF/"):
            raise walk.refusal("says that the document is encrypted; remove the password")

        def rewriter(blocks: Iterator[str], walk: Walk) -> Iterator[str]:
            # Excel's own VML has tags that it never closes.
            text = joined(blocks if name.endswith(".vml") else well_formed(blocks, walk), walk)
            yield rewrite_part(text, names, walk, shown=not _NOT_SHOWN.search(name))

        rewrite_text(io.BytesIO(data), out, walk, rewriter, shown=False)
    elif _HANGUL_SCRIPT.search(name):
        if b"\0" not in data:
            out.write(walk.nested("script.js", data))
            return
        script = Draft(data.decode("utf-16-le"))  # Hangul writes no byte order mark.
        script.add([Piece(0, len(script.source), SCRIPT)], FETCHED)
        out.write(script.rewrite(walk).encode("utf-16-le"))
    elif _FONT.search(name) and data:
        if not _FONT_HEAD.match(data):
            raise walk.refusal("is named as a font and is not one")
        out.write(data)
    else:
        out.write(starred(data, walk))
