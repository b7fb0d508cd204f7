"""The one walk over a file. Formats find the text; an `Editor` decides what changes."""

import io
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, Protocol

from garim.detect.span import Span
from garim.errors import FileRefused, GarimError
from garim.formats.known import DOCUMENTS, HEAD_BYTES, identify, split_name
from garim.tokens.edits import Edit

type Fields = Mapping[int, str]
"""For the texts that have one, by index: the heading, key or tag that names the text."""

AUTHOR = "\0author"
"""The field of a text that a format defines as the name of whoever wrote or changed the file."""

FETCHED = "\0fetched"
"""The field of a text whose URLs are loaded as the file opens, with no click."""

INCIDENTAL = "\0incidental"
"""The field of a text that programs write more often than people, such as a style's name."""

MEGABYTE = 1 << 20


class Headings(Protocol):
    """Follows one table from its top, batch after batch."""

    def read(self, rows: Sequence[int], columns: Sequence[int], texts: Sequence[str]) -> Fields:
        """Return the heading over each cell that has one. Cells come in whole rows, in order."""

    @property
    def columns(self) -> Collection[int] | None:
        """The only columns that bear on the next rows, or None while headings are looked for."""

    def skim(
        self, rows: int, last_row: int, columns: Sequence[int], texts: Sequence[str]
    ) -> Fields | None:
        """As `read`, for so many filled rows, of which only the cells in `columns` need be given.

        Return None if they have to be `read` whole, as when an empty row may start a new table.
        """


class Editor(Protocol):
    """Every decision about a file."""

    hides: bool
    """Whether anything is kept from the reader. If not, what cannot be checked is harmless."""

    def edits(self, texts: Sequence[str], fields: Fields) -> Mapping[int, Sequence[Edit]]:
        """Return ordered, disjoint edits for each text that changes."""

    def spans(self, texts: Sequence[str], fields: Fields) -> Mapping[int, list[Span]]:
        """Return where the values to hide are, without issuing or counting anything."""

    def passes(self, texts: Sequence[str], fields: Fields) -> bool:
        """Return whether texts that cannot be rewritten may go out as they are."""

    def leaves(self, texts: Sequence[str]) -> None:
        """Note that the tokens in `texts` stay, because nothing can be written in their place."""

    def headings(self) -> Headings:
        """Start a table."""

    def keeps_picture(self, preview: bool) -> bool:
        """Return whether a picture, or a rendering of the file's own text, stays."""

    def in_english(self, text: str) -> str:
        """Spell the tokens in `text` in English, for a file that cannot hold Hangul."""

    def label(self, path: str) -> str:
        """Return `path` fit for a message: with no personal value in it."""


@dataclass(frozen=True)
class Limits:
    """Sizes are in bytes."""

    file: int
    unpacked: int
    held: int
    members: int
    depth: int


class Walk:
    """One file and everything inside it, under one set of limits.

    With a `transcript`, the text that a reader sees is appended to it, edited, and the
    rewritten file is of no use.
    """

    def __init__(self, editor: Editor, limits: Limits, transcript: list[str] | None = None) -> None:
        self.editor = editor
        self.limits = limits
        self.transcript = transcript
        self.locate: Callable[[int, int], str] | None = None
        """If the format can: where an offset in one of the texts being edited lies."""
        self.longest_transcript: int | None = None
        """A file with more characters to show is refused, without reading the rest."""
        self._shown = 0
        self._path: list[str] = []
        self._depth = 0
        self._unpacked = 0
        self._members = 0

    @property
    def where(self) -> str:
        """The file being read, and the parts that lead to the present one."""
        return "/".join(self._path)

    def file(self, name: str, source: IO[bytes], target: IO[bytes]) -> None:
        """Rewrite the seekable `source` into `target`, or raise `FileRefused`."""
        with self.inside(name):
            if self._depth > self.limits.depth:
                raise self.past(f"is nested more than {self.limits.depth} deep", "max_depth")
            if source.seek(0, io.SEEK_END) > self.limits.file:
                raise self.past(f"is over {self.limits.file // MEGABYTE} MB", "max_file_mb")
            source.seek(0)
            found = identify(name, source.read(HEAD_BYTES))
            if found is None and split_name(name)[1].lower() in DOCUMENTS:
                raise self.refusal(
                    "is not what its name says: it is damaged, or under DRM and must be decrypted"
                )
            if found is None:
                raise self.refusal(
                    "is not in a format that Garim reads; "
                    "save it as DOCX, XLSX, PPTX, HWPX, PDF, CSV or text"
                )
            if found.picture and not self._depth and not self.editor.keeps_picture(False):
                raise self.refusal(
                    "is a picture, which cannot be checked; "
                    "set files.keep_pictures: true to let it pass"
                )
            source.seek(0)
            self._depth += 1
            try:
                found.rewrite(source, target, self)
            finally:
                self._depth -= 1
                self.locate = None

    def nested(self, name: str, data: bytes) -> bytes:
        """Return a file found inside the present one, rewritten."""
        self.unpack(len(data))
        target = io.BytesIO()
        self.file(name, io.BytesIO(data), target)
        return target.getvalue()

    @contextmanager
    def inside(self, name: str) -> Iterator[None]:
        """Name a part for refusals, and turn a parser's failure in it into one."""
        self._path.append(name)
        try:
            yield
        except GarimError:
            raise
        except Exception as error:
            if isinstance(error, OSError) and error.errno not in (None, 22):
                raise  # The disk's failure, unless a damaged offset led to a wild seek.
            # A parser's own message quotes the file, so only its class is told.
            raise self.refusal(
                f"is damaged, or is not what its name says ({type(error).__name__})"
            ) from None
        finally:
            self._path.pop()

    def unpack(self, size: int, members: int = 1) -> None:
        """Count members and their bytes against the limits, before they are unpacked."""
        self._unpacked += size
        self._members += members
        if self._unpacked > self.limits.unpacked:
            limit = self.limits.unpacked // MEGABYTE
            raise self.past(f"unpacks to over {limit} MB", "max_unpacked_mb")
        if self._members > self.limits.members:
            raise self.past(f"has over {self.limits.members} members", "max_members")

    def hold(self, size: int) -> None:
        """Refuse a piece that has to be in memory whole and is too large for that."""
        if size > self.limits.held:
            limit = self.limits.held // MEGABYTE
            raise self.past(f"has over {limit} MB that must be read in one piece", "max_part_mb")

    def whole(self, source: IO[bytes]) -> bytes:
        """Read all of `source`, within the limit."""
        data = source.read(self.limits.held + 1)
        self.hold(len(data))
        return data

    def passes(self, texts: Sequence[str]) -> bool:
        """Return whether incidental texts may go out as they are."""
        return self.editor.passes(texts, dict.fromkeys(range(len(texts)), INCIDENTAL))

    def show(self, text: str) -> None:
        """Add edited text to the transcript, if one is kept."""
        if self.transcript is not None:
            self.transcript.append(text)
            self._shown += len(text)
            if self.longest_transcript and self._shown > self.longest_transcript:
                raise self.refusal(
                    f"has over {self.longest_transcript:,} characters of text; split it"
                )

    def refusal(self, reason: str) -> FileRefused:
        return FileRefused(f"{self.editor.label(self.where) or 'the input'} {reason}")

    def past(self, reason: str, setting: str) -> FileRefused:
        return self.refusal(f"{reason}; split it, or raise files.{setting} in garim.yaml")
