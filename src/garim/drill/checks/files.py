"""A file of each format: masked for a model, then released to each reader."""

import io
from collections.abc import Callable

from garim.drill.binary_documents import BINARY_WRITERS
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
    for extension, write in BINARY_WRITERS.items():
        with box.report.check("file", extension) as check:
            name, data = f"notes.{extension}", write(lines)
            _as_text(box, check, name, data)
            _unless_refused(box, check, name, data, {})
    with box.report.check("file", "png") as check:
        kept = box.dossier.everything if box.policy.files.keep_pictures else ()
        allowed = dict.fromkeys(kept, "keep_pictures is true")
        _unless_refused(box, check, "scan.png", picture(lines), allowed)


def rewritten(action: Callable[..., object], name: str, data: bytes, *viewer: str) -> bytes:
    action(Stream(io.BytesIO(data), name), copy := io.BytesIO(), *viewer)
    return copy.getvalue()


def _as_text(box: Sandbox, check: Check, name: str, data: bytes) -> None:
    planted = box.sought(box.dossier.everything)
    unseen = ", ".join(sorted(planted.values.keys() - planted.found_in(contents(data))))
    check.require(not unseen, f"{unseen} cannot be seen even unmasked", Verdict.NOT_EXERCISED)
    text = box.session().files.text(Stream(io.BytesIO(data), name)).text
    box.entered(check, text, "the model")
    box.facts_survived(check, text, "the model")


def _unless_refused(
    box: Sandbox, check: Check, name: str, data: bytes, allowed: dict[str, str]
) -> None:
    """For a format that Garim cannot rewrite."""
    try:
        copy = rewritten(box.session().files.mask, name, data)
    except FileRefused as refusal:
        copy = str(refusal).encode()
        check.note(Verdict.PASS, "a masked copy was refused")
    box.entered(check, contents(copy), "the masked copy", allowed)


def _round_trip(box: Sandbox, check: Check, name: str, data: bytes) -> None:
    _as_text(box, check, name, data)
    dossier, files = box.dossier, box.session().files
    masked = rewritten(files.mask, name, data)
    box.entered(check, copy := contents(masked), "the masked copy")
    box.facts_survived(check, copy, "the masked copy")

    # Readers with the same rights get the same file.
    for reader in {reader.kinds: reader for reader in box.readers}.values():
        released = contents(rewritten(files.release, name, masked, reader.name))
        box.left(check, released, reader.name, reader.kinds)
    raw = contents(rewritten(box.session().files.release, name, data, NOBODY))
    check.search(box.sought(dossier.known_on_sight), raw, f"{NOBODY} from a file never masked")
    check.note(Verdict.PASS, "masked, then restored for each reader by their rights")
