"""`session.files`: each call is one audit row, committed before any output can be seen."""

import io
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import IO, cast

from garim.errors import FileRefused
from garim.formats.archive import scratch
from garim.formats.names import Names
from garim.formats.walk import Walk
from garim.gate.caller import Caller
from garim.gate.entrance import Entrance
from garim.gate.exit import Exit
from garim.gate.files.editors import PassageEditor
from garim.gate.files.held import refusals
from garim.gate.files.outcome import Outcome, Scan, outcome_of
from garim.gate.files.readers import Finder, Reader
from garim.gate.files.sources import Item, Progress, Source, is_folder, items, opened
from garim.gate.files.staging import Target, staging
from garim.masked import Masked
from garim.policy.rights import Identity
lazy from garim.formats.writing.blocks import Chart
lazy from garim.gate.reports import Content, write_report

_MOST_REFUSALS_SHOWN = 20


class Files:
    """A source is a file, a folder or a `Stream`. A folder is written whole or not at all.

    With `skip_unreadable`, its files that would be refused are left out and named instead.
    """

    def __init__(self, caller: Caller) -> None:
        self._caller = caller

    def mask(
        self,
        source: Source,
        target: Target,
        *,
        skip_unreadable: bool = False,
        progress: Progress | None = None,
    ) -> Outcome:
        """Write a masked copy. Into a folder, a file goes under its own name, masked too."""
        return _rewrite(Entrance(self._caller, "file"), source, target, skip_unreadable, progress)

    def release(
        self,
        source: Source,
        target: Target,
        viewer: str | Identity | None = None,
        *,
        skip_unreadable: bool = False,
        progress: Progress | None = None,
    ) -> Outcome:
        """Write a copy as `viewer` may see it. The viewer defaults to the user."""
        exit = Exit(self._caller, "file", viewer=viewer)
        return _rewrite(exit, source, target, skip_unreadable, progress)

    def text(self, source: Source, *, progress: Progress | None = None) -> Masked:
        """Return the text that a reader of the file sees, masked for a model."""
        entrance = Entrance(self._caller, "file")
        editor = PassageEditor(entrance)
        names = Names(editor.walk())
        transcript: list[str] = []

        def read(item: Item, data: IO[bytes], walk: Walk) -> None:
            if is_folder(source):
                transcript.append(f"\n# {names.path(item.name)}\n")
            walk.transcript = transcript
            walk.file(item.name, data, io.BytesIO())

        with refusals():
            found = items(source)
            _refuse(_each(found, editor, read, progress))
        return entrance.admit("".join(transcript).lstrip("\n"), files=len(found), as_text=True)

    def scan(self, source: Source, *, progress: Progress | None = None) -> Scan:
        """Find what masking would hide. No token is issued, and the result is not for a model."""
        finder = Finder(self._caller)

        def read(item: Item, data: IO[bytes], walk: Walk) -> None:
            with walk.inside(f"{item.name} (its name)"):
                Names(walk).path(item.name)
            with scratch() as unchanged:
                walk.file(item.name, data, unchanged)

        with refusals():
            refused = _each(items(source), finder, read, progress)
        return Scan(finder.findings, refused, finder.pictures)

    def report(
        self,
        name: str,
        content: Content,
        *,
        title: str | None = None,
        chart: Chart | None = None,
    ) -> Path:
        """Write an XLSX, CSV or DOCX that holds tokens into the conversation's own folder.

        It reaches a person through `release`, by that reader's rights.
        """
        with refusals():
            return write_report(self._caller, name, content, title, chart)


def _rewrite(
    passage: Entrance | Exit, source: Source, target: Target, skip: bool, progress: Progress | None
) -> Outcome:
    editor = PassageEditor(passage)
    names = Names(editor.walk())
    folder = is_folder(source)
    with refusals(), staging(target, folder) as staged:
        if folder and staged.path == Path(cast(str, source)).resolve():
            raise FileRefused("the copy of a folder goes into another folder")

        def write(item: Item, data: IO[bytes], walk: Walk) -> None:
            with staged.file(lambda: names.path(item.name)) as out:
                walk.file(item.name, data, out)

        found = items(source, but=staged.path)
        refused = _each(found, editor, write, progress)
        _refuse([] if skip and folder else refused)
        outcome = outcome_of(passage, editor.pictures, editor.unwritten)
        passage.commit(files=len(found) - len(refused), pictures_blanked=editor.pictures)
        return replace(outcome, paths=staged.publish(), skipped=refused)


def _each(
    found: list[Item],
    editor: Reader,
    act: Callable[[Item, IO[bytes], Walk], None],
    progress: Progress | None,
) -> list[str]:
    """Act on every item, and return why each that was refused was."""
    refused = []
    total = sum(item.size for item in found)
    done = limit = 0

    def on_read(size: int) -> None:
        nonlocal done
        done = min(done + size, limit)
        if progress:
            progress(done, total)

    for item in found:
        limit += item.size
        walk = editor.walk()
        try:
            with opened(item, walk, on_read) as data:
                act(item, data, walk)
        except FileRefused as refusal:
            refused.append(str(refusal))
        on_read(item.size)
    return refused


def _refuse(reasons: list[str]) -> None:
    if len(reasons) == 1:
        raise FileRefused(reasons[0])
    if reasons:
        listed = "".join(f"\n  {reason}" for reason in reasons[:_MOST_REFUSALS_SHOWN])
        raise FileRefused(f"{len(reasons)} files were refused, so nothing was written:{listed}")
