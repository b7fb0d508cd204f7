"""What a drill saw, and the verdict that follows from it."""

import traceback
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from enum import Enum
from pathlib import Path
from typing import NamedTuple

from garim.errors import GarimError
from garim.testing import Planted


class Verdict(Enum):
    """From the gravest down."""

    LEAK = "leak"
    FAULT = "fault"
    NOT_EXERCISED = "not exercised"
    ALLOWED = "allowed"
    PASS = "pass"


class Note(NamedTuple):
    verdict: Verdict
    text: str


@dataclass
class Check:
    """One subject on one path. It passes only if something was looked at."""

    path: str
    subject: str
    planted: dict[str, str] = field(default_factory=dict)
    """Each value that was searched for, by its label."""
    notes: list[Note] = field(default_factory=list)
    sample: str = ""
    """Text as it arrived at the far end."""
    observed: bool = False

    @property
    def verdict(self) -> Verdict:
        noted = {note.verdict for note in self.notes}
        noted.add(Verdict.PASS if self.observed else Verdict.NOT_EXERCISED)
        return next(verdict for verdict in Verdict if verdict in noted)

    @property
    def findings(self) -> list[str]:
        """The notes that explain the verdict."""
        verdict = self.verdict
        noted = [note.text for note in self.notes if note.verdict is verdict]
        if verdict is Verdict.PASS:
            return noted or ["no planted value arrived where it must not"]
        return noted or ["nothing could be observed"]

    def note(self, verdict: Verdict, text: str) -> None:
        if Note(verdict, text) not in self.notes:
            self.notes.append(Note(verdict, text))

    def require(self, holds: bool, otherwise: str, verdict: Verdict = Verdict.FAULT) -> None:
        self.observed = True
        if not holds:
            self.note(verdict, otherwise)

    def search(
        self,
        planted: Planted,
        received: object,
        where: str,
        *,
        entitled: Collection[str] = (),
        allowed: Mapping[str, str] = frozendict(),
    ) -> set[str]:
        """Return the labels that arrived, and note each as a leak unless it is excused.

        The far end has the right to what is `entitled`. `allowed` gives, by label, the choice in
        the policy that lets a value through.
        """
        self.observed = True
        self.planted |= planted.values
        found = planted.found_in(received)
        unentitled = sorted(found.difference(entitled))
        if leaked := [label for label in unentitled if label not in allowed]:
            if self.verdict is not Verdict.LEAK and isinstance(received, str):
                self.sample = received
            self.note(Verdict.LEAK, f"{', '.join(leaked)} reached {where}")
        for reason in sorted({allowed[label] for label in unentitled if label in allowed}):
            labels = ", ".join(label for label in unentitled if allowed.get(label) == reason)
            self.note(Verdict.ALLOWED, f"{labels} reached {where}: {reason}")
        if not self.sample and isinstance(received, str):
            self.sample = received
        return found

    def expect(self, wanted: Collection[str], found: Collection[str], where: str) -> None:
        """Note as a fault what should have arrived and did not."""
        lost = sorted(set(wanted).difference(found))
        self.require(not lost, f"{', '.join(lost)} should have reached {where}, and did not")


@dataclass
class Report:
    file: Path
    sha256: str
    at: datetime
    checks: list[Check] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list, repr=False)
    """The message of each refusal, which is searched like any other far end."""

    @contextmanager
    def check(self, path: str, subject: str) -> Iterator[Check]:
        """Add a check. If the gate refuses what it needs, the path was not exercised."""
        self.checks.append(check := Check(path, subject))
        try:
            yield check
        except GarimError as refusal:
            self.refusals.append(str(refusal))
            check.note(Verdict.NOT_EXERCISED, str(refusal))
        except Exception as error:
            # The other paths are still worth drilling, and a fault fails the drill.
            frame = traceback.extract_tb(error.__traceback__)[-1]
            where = f"{Path(frame.filename).name}:{frame.lineno}"
            check.note(Verdict.FAULT, f"it stopped with {type(error).__name__} at {where}")

    def not_exercised(self, path: str, subject: str, reason: str) -> None:
        self.checks.append(Check(path, subject, notes=[Note(Verdict.NOT_EXERCISED, reason)]))

    @property
    def counts(self) -> Counter[Verdict]:
        return Counter(check.verdict for check in self.checks)

    @property
    def failed(self) -> bool:
        return bool(self.counts[Verdict.LEAK] or self.counts[Verdict.FAULT])

    @property
    def headline(self) -> str:
        if self.counts[Verdict.LEAK]:
            return "Planted values leaked"
        if self.counts[Verdict.FAULT]:
            return "No leak was seen, but the drill found faults"
        return "No leak on the paths that were exercised"
