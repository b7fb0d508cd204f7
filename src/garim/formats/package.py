"""The documents that are a ZIP of XML parts: DOCX, XLSX, PPTX, HWPX and OpenDocument."""

import io
import re
import zipfile
from collections.abc import Iterator
from typing import IO

from garim.formats.archive import Archive
from garim.formats.binary import starred
from garim.formats.encoding import joined, rewrite_text
from garim.formats.names import Names
from garim.formats.walk import Walk
from garim.formats.workbook import Workbook
from garim.formats.xml import rewrite_part, well_formed

_XML = re.compile(r"\.(?:xml|rels|vml|hpf|rdf|psmdcp)$", re.IGNORECASE)
_SETTINGS = re.compile(r"printerSettings\d*\.bin$|^layout-cache$")
_FONT = re.compile(r"\.(?:odttf|fntdata|ttf|otf)$", re.IGNORECASE)
_FONT_HEAD = re.compile(rb"(?s).{34}LP|.{0,512}(?:cmap|glyf|hmtx)")
_MACROS = re.compile(r"vbaProject|^Basic/")
_NOT_SHOWN = re.compile(r"Layouts/|Masters/|glossary/|diagrams/drawing|^Preview/|^Scripts/")
_UNUSUAL_NAME = re.compile(r"[^ -~]|[@%]|\d-\d{3}|(?<![\dA-F])\d{9,16}(?![\dA-F])")

# Tokens are numbered as they are met, so the body comes first, and the properties last.
_ORDER = (
    r"^mimetype$",
    r"^META-INF/manifest",
    r"^\[Content_Types\]",
    r"(?:^|/)workbook\.xml$",
    r"^word/document|/worksheets/[^/]+$|/slides/[^/]+$|^Contents/section|^content\.xml",
    r"(?i)sharedStrings",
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
    workbook = Workbook(archive, names, walk)
    for member in sorted(archive.members, key=_place_in_order):
        name = member.filename
        if not member.file_size or name == "mimetype" or _XML.search(name) or _is_binary(name):
            with walk.inside(name), archive.open(member) as part, archive.create(member) as out:
                _rewrite_part(name, part, out, names, workbook, walk)
        elif _MACROS.search(name) and walk.editor.hides:
            with walk.inside(name):
                raise walk.refusal("holds macros, which cannot be checked; save it without them")
        else:
            shown = walk.transcript
            walk.transcript = None if _NOT_SHOWN.search(name) else shown
            archive.rewrite(member, name, walk)
            walk.transcript = shown


def _place_in_order(member: zipfile.ZipInfo) -> tuple[int, str]:
    rank = next(rank for rank, rule in enumerate(_ORDER) if re.search(rule, member.filename))
    return rank, re.sub(r"\d+", lambda number: number[0].zfill(9), member.filename)


def _is_binary(name: str) -> bool:
    return bool(_SETTINGS.search(name) or _FONT.search(name))


def _rewrite_part(
    name: str, part: IO[bytes], out: IO[bytes], names: Names, workbook: Workbook, walk: Walk
) -> None:
    if workbook.streams(name):
        workbook.rewrite(name, part, out)
        return
    data = walk.whole(part)
    if _XML.search(name):
        if b"encryption-data" in data and name.startswith("META-INF/"):
            raise walk.refusal("says that the document is encrypted; remove the password")

        def rewriter(blocks: Iterator[str], walk: Walk) -> Iterator[str]:
            # Excel's own VML has tags that it never closes.
            text = joined(blocks if name.endswith(".vml") else well_formed(blocks, walk), walk)
            yield rewrite_part(text, names, walk, shown=not _NOT_SHOWN.search(name))

        rewrite_text(io.BytesIO(data), out, walk, rewriter, shown=False)
    elif _FONT.search(name) and data:
        if not _FONT_HEAD.match(data):
            raise walk.refusal("is named as a font and is not one")
        out.write(data)
    else:
        out.write(starred(data, walk))
