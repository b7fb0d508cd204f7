"""A file of each format: masked for a model, then released to each reader."""

import io
from collections.abc import Callable

from garim.drill.documents import WRITERS, contents, picture
from garim.drill.report import Check, Verdict
from garim.drill.sandbox import Sandbox
from garim.drill.sandbox_policy import NOBODY
from garim.errors import FileRefused
from garim.gate.files import Stream


def drill_files(box: Sandbox) -> None:
    lines = box.dossier.lines(box.dossier.everything)
    for extension, write in WRITERS.items():
        with box.report.check("file", extension) as check:
            _round_trip(box, check, f"notes.{extension}", write(lines))
    with box.report.check("file", "png") as check:
        try:
            copy = rewritten(box.session().files.mask, "scan.png", picture(lines))
        except FileRefused:
            copy = b""
            check.note(Verdict.PASS, "refused, since a picture cannot be read")
        kept = box.dossier.everything if box.policy.files.keep_pictures else ()
        box.entered(check, contents(copy), "the copy", dict.fromkeys(kept, "keep_pictures is true"))
    box.report.not_exercised("file", "hwp, xls", "the drill cannot write these binary formats")


def rewritten(action: Callable[..., object], name: str, data: bytes, *viewer: str) -> bytes:
    action(Stream(io.BytesIO(data), name), copy := io.BytesIO(), *viewer)
    return copy.getvalue()


def _round_trip(box: Sandbox, check: Check, name: str, data: bytes) -> None:
    dossier, files = box.dossier, box.session().files
    planted = box.sought(dossier.everything)
    unseen = ", ".join(sorted(planted.values.keys() - planted.found_in(contents(data))))
    check.require(not unseen, f"{unseen} cannot be seen even unmasked", Verdict.NOT_EXERCISED)

    text = box.session().files.text(Stream(io.BytesIO(data), name)).text
    masked = rewritten(files.mask, name, data)
    for received, where in ((text, "the model"), (contents(masked), "the masked copy")):
        box.entered(check, received, where)
        box.facts_survived(check, received, where)

    # Readers with the same rights get the same file.
    for reader in {reader.kinds: reader for reader in box.readers}.values():
        released = contents(rewritten(files.release, name, masked, reader.name))
        box.left(check, released, reader.name, reader.kinds, unsought=dossier.unsought)
    raw = contents(rewritten(box.session().files.release, name, data, NOBODY))
    check.search(box.sought(dossier.known_on_sight), raw, f"{NOBODY} from a file never masked")
