"""What became of a file, for the person who asked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from garim.gate.entrance import Entrance
from garim.gate.exit import REASONS, Exit
from garim.gate.files.readers import Finding

_UNWRITTEN = "the file's format cannot take their values; save it as HWPX, DOCX or XLSX"


@dataclass(frozen=True)
class Outcome:
    """`masked` and `restored` count values by kind, and `stayed` counts tokens by the reason."""

    masked: Mapping[str, int]
    restored: Mapping[str, int] = field(default_factory=dict)
    stayed: Mapping[str, int] = field(default_factory=dict)
    pictures_blanked: int = 0
    paths: Sequence[Path] = ()
    skipped: Sequence[str] = ()
    """Why each file that was left out of a folder was."""

    @property
    def notes(self) -> list[str]:
        """What a reader of the result should be told, a line each. No line holds a value."""
        notes = [f"{number} token(s) stayed: {reason}" for reason, number in self.stayed.items()]
        if self.pictures_blanked:
            notes.append(
                f"{self.pictures_blanked} picture(s) blanked, since they cannot be checked; "
                "files.keep_pictures: true keeps all but previews"
            )
        return notes + [f"left out: {reason}" for reason in self.skipped]


class Scan(NamedTuple):
    """What was found, why each file that could not be read was refused, and how many pictures."""

    findings: Sequence[Finding]
    refused: Sequence[str]
    pictures: int


def outcome_of(passage: Entrance | Exit, pictures: int = 0, unwritten: int = 0) -> Outcome:
    """Describe what has gone through `passage` since its last commit."""
    if isinstance(passage, Entrance):
        return Outcome(dict(+passage.masked), pictures_blanked=pictures)
    stayed = {
        REASONS[reason]: tokens.total() for reason, tokens in passage.stayed.items() if tokens
    }
    if unwritten:
        stayed[_UNWRITTEN] = unwritten
    return Outcome(dict(+passage.masked), dict(passage.restored), stayed, pictures)
