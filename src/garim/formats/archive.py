"""ZIP archives, and the way into the documents that are ZIP inside."""

import io
import os
import stat
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from shutil import copyfileobj
from tempfile import SpooledTemporaryFile
from typing import IO

from garim.formats.encoding import decoded
from garim.formats.known import DOCUMENTS, split_name
from garim.formats.names import Names
from garim.formats.walk import MEGABYTE, Walk
lazy from garim.formats.package import is_package, rewrite_package

_COMPRESSION_LEVEL = 2
_IN_MEMORY = 16 * MEGABYTE
_MOST_EXPANSION = 500
_MEMBER_RECORDS, _END_RECORD = 76, 22
_UTF8_NAME = 0x800
LITTER = ("__MACOSX", ".DS_Store", "Thumbs.db")
"""What file managers add, with names and previews of their own. It is left out."""


class Archive:
    """An open ZIP file and its rewritten copy. Comments and extra fields are not copied."""

    def __init__(self, source: zipfile.ZipFile, target: zipfile.ZipFile, walk: Walk) -> None:
        self.members = source.infolist()
        self._source = source
        self._target = target
        walk.unpack(sum(member.file_size for member in self.members), len(self.members))
        if len({member.filename for member in self.members}) < len(self.members):
            raise walk.refusal("has two members of one name, so readers would differ on it")
        for member in self.members:
            with walk.inside(member.filename):
                if member.flag_bits & 1:
                    raise walk.refusal("is encrypted; remove the password")
                if member.file_size > 64 * MEGABYTE + _MOST_EXPANSION * member.compress_size:
                    raise walk.refusal(f"expands over {_MOST_EXPANSION} times when unpacked")

    def open(self, member: zipfile.ZipInfo | str) -> IO[bytes]:
        return self._source.open(member)

    @contextmanager
    def create(self, member: zipfile.ZipInfo, name: str | None = None) -> Iterator[IO[bytes]]:
        """Open the copy of `member` for writing."""
        copy = zipfile.ZipInfo(name or member.filename, member.date_time)
        stored = member.compress_type == zipfile.ZIP_STORED
        copy.compress_type = zipfile.ZIP_STORED if stored else zipfile.ZIP_DEFLATED
        copy.external_attr, copy.create_system = member.external_attr, member.create_system
        copy.compress_level = _COMPRESSION_LEVEL
        with self._target.open(copy, "w", force_zip64=member.file_size > 1024 * MEGABYTE) as out:
            yield out

    def rewrite(
        self, member: zipfile.ZipInfo, name: str, walk: Walk, new_name: str | None = None
    ) -> None:
        """Copy a member as a file in its own right."""
        with scratch() as held, scratch() as rewritten:
            with walk.inside(name), self.open(member) as packed:
                copyfileobj(packed, held)
            walk.file(name, held, rewritten)
            rewritten.seek(0)
            with self.create(member, new_name) as out:
                copyfileobj(rewritten, out)


def scratch() -> IO[bytes]:
    """Return a file that has no name on disk, and is gone when closed."""
    return SpooledTemporaryFile(_IN_MEMORY)


def rewrite(source: IO[bytes], target: IO[bytes], walk: Walk) -> None:
    with zipfile.ZipFile(source) as packed, zipfile.ZipFile(target, "w") as repacked:
        archive = Archive(packed, repacked, walk)
        if is_package(archive):
            rewrite_package(archive, walk)
        elif split_name(walk.where)[1].lower() in DOCUMENTS:
            raise walk.refusal("is damaged: it lacks the list of its parts")
        else:
            _rewrite_members(archive, walk)
    nothing_unread = not walk.editor.hides or _is_tight(packed, source.seek(0, io.SEEK_END))
    if nothing_unread and _contents(packed) == _contents(repacked):
        source.seek(0)
        target.seek(0)
        copyfileobj(source, target)
        target.truncate()


def _contents(archive: zipfile.ZipFile) -> set[tuple[str, int, int]]:
    return {(member.filename, member.file_size, member.CRC) for member in archive.infolist()}


def _is_tight(archive: zipfile.ZipFile, size: int) -> bool:
    """Say whether an archive has no byte to spare for a comment, an extra field or a remnant."""
    return size == _END_RECORD + sum(
        _MEMBER_RECORDS + 2 * len(member.filename.encode()) + member.compress_size
        for member in archive.infolist()
    )


def _rewrite_members(archive: Archive, walk: Walk) -> None:
    names = Names(walk)
    for member in archive.members:
        name = _name(member)
        if any(step in LITTER for step in name.split("/")) or not (new := names.path(name)):
            continue
        if stat.S_ISLNK(member.external_attr >> 16):
            with walk.inside(name):
                raise walk.refusal("is a symbolic link; put the file itself in the archive")
        if member.is_dir():
            with archive.create(member, new + "/"):
                continue
        walk.show(f"\n## {new}\n")
        archive.rewrite(member, name, walk, new)


def _name(member: zipfile.ZipInfo) -> str:
    """Korean Windows writes names in CP949, and macOS in UTF-8, neither saying so."""
    respelled = member.filename != member.orig_filename.replace(os.sep, "/")  # By an extra field.
    if member.flag_bits & _UTF8_NAME or respelled or member.filename.isascii():
        return member.filename
    return decoded(member.filename.encode("cp437"))
