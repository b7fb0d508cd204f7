"""Output that appears whole or not at all."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from garim.errors import FileRefused
from garim.formats.archive import scratch

type Target = str | os.PathLike[str] | IO[bytes]


class _ToPath:
    """Files are written out of sight beside where they are going, for their owner alone."""

    def __init__(self, path: Path, into_folder: bool, hidden: Path) -> None:
        self.path: Path | None = path
        self._target = path
        self._into_folder = into_folder
        self._hidden = hidden
        self._moves: list[tuple[Path, Path]] = []

    @contextmanager
    def file(self, name: Callable[[], str]) -> Iterator[IO[bytes]]:
        """Open one file. Its `name` is asked for only if it is finished and goes into a folder."""
        with tempfile.NamedTemporaryFile(dir=self._hidden, delete=False) as out:
            yield out
            out.flush()
            os.fsync(out.fileno())
        target = self._target / (name() or "output") if self._into_folder else self._target
        if target.is_dir() or not target.parent.resolve().is_relative_to(self._target.parent):
            raise FileRefused("a folder or a link stands where a file is to be written")
        self._moves.append((Path(out.name), target))

    def publish(self) -> list[Path]:
        if self._into_folder:
            self._target.mkdir(parents=True, exist_ok=True)
        for staged, target in self._moves:
            target.parent.mkdir(parents=True, exist_ok=True)
            staged.replace(target)
        return [target for _, target in self._moves]


class _ToStream:
    """One file, held back until it is published."""

    path = None

    def __init__(self, stream: IO[bytes], held: IO[bytes]) -> None:
        self._stream = stream
        self._held = held

    @contextmanager
    def file(self, name: Callable[[], str]) -> Iterator[IO[bytes]]:
        yield self._held

    def publish(self) -> list[Path]:
        self._held.seek(0)
        shutil.copyfileobj(self._held, self._stream)
        self._stream.flush()
        return []


@contextmanager
def staging(target: Target, folder: bool = False) -> Iterator[_ToPath | _ToStream]:
    """Stage a file, or a `folder` of them, for `target`. What was not published is removed."""
    if isinstance(target, str | os.PathLike):
        given = Path(target)
        if given.is_dir() or not given.exists() or (given.is_file() and not folder):
            path = given.resolve()
            into_folder = folder or path.is_dir() or os.fspath(target).endswith(("/", os.sep))
            near = next(it for it in (path, *path.parents) if it.is_dir())
            with tempfile.TemporaryDirectory(prefix=".garim-", dir=near) as hidden:
                yield _ToPath(path, into_folder, Path(hidden))
            return
    if folder:
        raise FileRefused("the copy of a folder goes into another folder")
    with scratch() as held:
        if isinstance(target, str | os.PathLike):
            # A device or a pipe is written to, and never replaced.
            with Path(target).open("wb") as device:
                yield _ToStream(device, held)
        else:
            yield _ToStream(target, held)
