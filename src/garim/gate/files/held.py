"""Files held as bytes, put through a passage that the caller opened and will commit."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from garim.errors import FileRefused, GarimError
from garim.formats.names import Names
from garim.gate.caller import Caller
from garim.gate.entrance import Entrance
from garim.gate.exit import Exit
from garim.gate.files.editors import PassageEditor
from garim.gate.files.readers import Reader


class HeldFile(NamedTuple):
    name: str
    data: bytes
    pictures_blanked: int = 0


def rewrite_file(passage: Entrance | Exit, name: str, data: bytes) -> HeldFile:
    """Return a file and its name, rewritten. The name comes back without any folder."""
    editor = PassageEditor(passage)
    target = io.BytesIO()
    with refusals():
        editor.walk().file(name, io.BytesIO(data), target)
    return HeldFile(_file_name(editor, name), target.getvalue(), editor.pictures)


def file_name(passage: Entrance | Exit, name: str) -> str:
    """Return a file's name, rewritten and without any folder."""
    return _file_name(PassageEditor(passage), name)


def _file_name(editor: PassageEditor, name: str) -> str:
    return Names(editor.walk()).path(name).rpartition("/")[2]


def file_text(
    through: Entrance | Exit | Caller, name: str, data: bytes, *, limit: int | None = None
) -> str:
    """Return the text that a reader of the file sees: through a passage, or else as it stands.

    The file is refused as soon as that is more than `limit` characters.
    """
    editor = Reader(through) if isinstance(through, Caller) else PassageEditor(through)
    transcript: list[str] = []
    walk = editor.walk(transcript)
    walk.longest_transcript = limit
    with refusals():
        walk.file(name, io.BytesIO(data), io.BytesIO())
    return "".join(transcript)


@contextmanager
def refusals() -> Iterator[None]:
    """Let only refusals out, and none with an exception behind it that might quote the file."""
    try:
        try:
            yield
        except OSError as error:
            raise FileRefused(f"a file cannot be read or written: {error.strerror}") from None
    except GarimError as error:
        error.__context__ = None
        raise
