"""What there is to read: one file, the files of a folder, or a stream."""

import io
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from shutil import copyfileobj
from typing import IO, TYPE_CHECKING, NamedTuple

from garim.errors import FileRefused
from garim.formats.archive import LITTER, scratch
from garim.formats.encoding import NOT_TEXT, decoded
from garim.formats.walk import Walk

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

type Progress = Callable[[int, int], None]
"""Told now and then how many bytes have been read, and how many there are."""


class Stream(NamedTuple):
    """A file that is open already. The extension of `name` says what kind of text it is."""

    data: IO[bytes]
    name: str = ""


type Source = str | os.PathLike[str] | Stream


class Item(NamedTuple):
    """One file. `name` is its path within the folder that was asked for, or its own name."""

    name: str
    origin: Path | IO[bytes]
    size: int = 0


def is_folder(source: Source) -> bool:
    return not isinstance(source, Stream) and Path(source).is_dir()


def items(source: Source, but: Path | None = None) -> list[Item]:
    """List what `source` holds, in order, leaving out the folder `but`."""
    if isinstance(source, Stream):
        return [Item(source.name, source.data)]
    root = Path(source)
    if not root.is_dir():
        return [Item(_readable(root.name), root.resolve(), _size(root))]
    return [
        Item(_readable(it.relative_to(root).as_posix()), it, _size(it)) for it in _under(root, but)
    ]


def _under(folder: Path, but: Path | None) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if path.name in LITTER or path.name.startswith(("~$", ".garim")) or path.resolve() == but:
            continue
        if path.is_dir() and not path.is_symlink():
            yield from _under(path, but)
        else:
            yield path


def _readable(name: str) -> str:
    """An archive from Korean Windows, unpacked elsewhere, leaves names in CP949."""
    try:
        return name if name.isprintable() else decoded(os.fsencode(name))
    except UnicodeError:
        raise FileRefused(f"the name of a file {NOT_TEXT}") from None


def _size(path: Path) -> int:
    return path.stat().st_size if path.is_file() else 0


@contextmanager
def opened(item: Item, walk: Walk, on_read: Callable[[int], None]) -> Iterator[IO[bytes]]:
    """Open an item so that it can be read more than once."""
    origin = item.origin
    if not isinstance(origin, Path):
        with scratch() as held:
            copyfileobj(origin, held)
            yield held
        return
    with walk.inside(item.name):
        if origin.is_symlink():
            raise walk.refusal("is a symbolic link, which could lead anywhere; copy the file in")
        if not origin.exists():
            raise walk.refusal("does not exist")
        if not origin.is_file():
            raise walk.refusal("is not an ordinary file; pipe it to standard input")
        if not os.access(origin, os.R_OK):
            raise walk.refusal("cannot be read: permission denied")
    with io.BufferedReader(_Watched(origin, on_read)) as file:
        yield file


class _Watched(io.FileIO):
    def __init__(self, path: Path, on_read: Callable[[int], None]) -> None:
        super().__init__(path)
        self._on_read = on_read

    def readinto(self, buffer: WriteableBuffer, /) -> int:
        size = super().readinto(buffer) or 0
        self._on_read(size)
        return size
