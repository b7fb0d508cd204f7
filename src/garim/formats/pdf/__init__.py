"""PDF. PDFium and pypdf each read it; glyphs are taken out of the page, and both read it again."""

import io
import logging
from typing import IO

from pypdf import PdfReader, PdfWriter

from garim.formats.pdf import objects, pages
from garim.formats.walk import Walk

# pypdf's warnings quote the file.
logging.getLogger("pypdf").addHandler(logging.NullHandler())
logging.getLogger("pypdf").propagate = False


def rewrite(source: IO[bytes], target: IO[bytes], walk: Walk) -> None:
    data = walk.whole(source)
    reader = PdfReader(io.BytesIO(data))
    if reader.is_encrypted:
        raise walk.refusal("is encrypted; remove the password")
    # A clone holds only what the document still refers to: no earlier revision.
    document = PdfWriter(clone_from=reader)
    changes = pages.read(data, document, walk)
    changed = objects.rewrite(document, walk, changes)
    if walk.transcript is not None:
        return
    if not (walk.editor.hides or changes or changed):
        target.write(data)
        return
    target.write(pages.rewritten(document, changes, walk))
