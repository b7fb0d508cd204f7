"""Compound files: HWP 5 and Excel 97-2003. They are read in full, and their text is not rewritten.

One passes if its text is clean. Pictures and properties are overwritten where they lie.
"""

from typing import IO

from garim.formats.binary import long_wide_strings, starred
from garim.formats.compound import hwp, xls
from garim.formats.compound.storage import Compound
from garim.formats.walk import Walk


def rewrite(source: IO[bytes], target: IO[bytes], walk: Walk) -> None:
    compound = Compound(walk.whole(source), walk)
    if "EncryptedPackage" in compound.streams:
        raise walk.refusal("is encrypted; remove the password")
    if "FileHeader" in compound.streams:
        hwp.read(compound)
    elif "Workbook" in compound.streams:
        xls.read(compound)
    else:
        raise walk.refusal(
            "is an old Office file or an embedded object, which cannot be read; "
            "save it as DOCX, XLSX or PPTX, or remove it"
        )
    # Sectors that no stream owns keep text from earlier saves.
    target.write(starred(compound.copy.getvalue(), walk, long_wide_strings))
