"""Arguments that name a file in the conversation's folder become that file, through the exit."""

import base64
import hashlib
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from garim.errors import FileRefused
from garim.formats.json_values import Json
from garim.gate.caller import Caller
from garim.gate.exit import Exit
from garim.gate.files import file_text, rewrite_file
from garim.gate.tools.screening.trails import Trail, at, under

MAX_BYTES = 50 * 2**20


@dataclass(frozen=True)
class Attachment:
    """A file exactly as it is sent. `text` is what a reader of it sees."""

    name: str = field(repr=False)
    data: bytes = field(repr=False)
    text: str = field(repr=False)

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.data).hexdigest()


class Expanded(NamedTuple):
    """Where a file stands in the arguments, and how."""

    trail: Trail
    encoding: str
    name: str
    text: str

    def attachment(self, arguments: Json) -> Attachment:
        sent = at(arguments, self.trail)
        data = base64.b64decode(sent) if self.encoding == "base64" else sent.encode()
        return Attachment(self.name, data, self.text)


def named_files(arguments: Json, files: Mapping[str, str]) -> list[tuple[Trail, str, str]]:
    """Return where each file is named, its encoding, and the name given."""
    found = [
        (trail, encoding, name)
        for path, encoding in files.items()
        for trail, name in under(arguments, path.split("."))
    ]
    if not all(isinstance(name, str) for _, _, name in found):
        raise FileRefused(f"{', '.join(files)}: give a file's name as text")
    return found


def expand(exit: Exit, named: Sequence[tuple[Trail, str, str]]) -> Iterator[tuple[Expanded, str]]:
    """Yield each file as it left the exit, with the value that stands for it."""
    paths = [_own_file(exit.caller, name) for _, _, name in named]
    if sum(path.stat().st_size for path in paths) > MAX_BYTES:
        raise FileRefused(f"a call's files come to at most {MAX_BYTES // 2**20} MB")
    for (trail, encoding, _), path in zip(named, paths, strict=True):
        name, data, _ = rewrite_file(exit, path.name, path.read_bytes())
        text = file_text(exit.caller, path.name, data)
        if encoding == "base64":
            yield Expanded(trail, encoding, name, text), base64.b64encode(data).decode()
            continue
        try:
            text = data.decode("utf-8-sig")
        except UnicodeError:
            text = text.strip("\n")
        yield Expanded(trail, encoding, name, text), text


def _own_file(caller: Caller, name: str) -> Path:
    """Compare against a listing, so that no spelling of a path can lead out of the folder."""
    wanted = unicodedata.normalize("NFC", name.strip())
    for path in caller.folder.iterdir():
        spellings = (unicodedata.normalize("NFC", s) for s in (path.name, str(path)))
        if wanted in spellings and path.is_file() and not path.is_symlink():
            return path
    raise FileRefused(
        "only a file in this conversation's own folder can be attached; give the name that "
        "write_report returned"
    )
