"""What the entrance and the exit have in common: finding, issuing, and one audit row."""

from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from garim.columns.cells import cell_texts
from garim.detect.canonical import canonical_many
from garim.detect.span import Span
from garim.errors import DetectorError, InputRefused
from garim.gate.caller import Caller
from garim.kinds import HASH
from garim.policy.rights import Identity
from garim.store.audit_rows import Event
from garim.store.scope import Scope
from garim.tokens.edits import Edit, applied
from garim.tokens.hashes import REFERENCE_BYTES, write_hashes

MAX_TEXT_CHARACTERS = 256 * 2**20
_VAULT_BATCH = 200_000
"""Values per transaction, so that one huge table does not keep other writers waiting."""
_RECENT_SUBJECTS = 100_000
_ROW_SUBJECTS = 1_000_000
"""Past this many, references go into an audit row of their own, so that memory is bounded."""

type Tokens = dict[str, dict[str, str]]
"""The token of each spelling, by kind."""


class Passage(ABC):
    """One call's worth of data. Nothing it returns may move until `commit` has returned."""

    viewer: Identity | None = None
    """Whom values are restored for, at an exit."""

    def __init__(self, caller: Caller, path: str) -> None:
        self.caller = caller
        self.path = path
        self.screens = caller.gate.screens
        self.masked: Counter[str] = Counter()
        """How many values were hidden since the last commit, by kind."""
        self.detail: dict[str, Any] = {}
        """Goes into the audit row: names and numbers, never content."""
        self.record: Callable[[Event], object] = caller.gate.store.audit.append
        """Commits a row. Whoever replaces it must commit the rows before anything moves."""
        self._subjects = bytearray()
        self._recent_subjects: dict[bytes, None] = {}

    @abstractmethod
    def edits(self, texts: Sequence[str]) -> dict[int, list[Edit]]:
        """Return sorted, disjoint edits for each text that changes, by its index."""

    @abstractmethod
    def cells(self, kind: str, values: Sequence[Any]) -> list[Any]:
        """Treat each value as wholly one of `kind`, as its position says."""

    @abstractmethod
    def commit(self, **detail: object) -> None:
        """Write the audit row, durably."""

    def texts(self, texts: Sequence[str]) -> list[str]:
        """Return the texts with their edits applied."""
        return applied(texts, self.edits(texts))

    def issue(self, values: Mapping[str, Iterable[str]], from_database: bool = False) -> Tokens:
        """Return the token, or for `HASH` the hash, of each value by kind."""
        spellings = {kind: list(dict.fromkeys(found)) for kind, found in values.items()}
        tokens: Tokens = {kind: {} for kind in spellings}
        for start in range(0, max(map(len, spellings.values()), default=0), _VAULT_BATCH):
            batch = {
                k: part for k, s in spellings.items() if (part := s[start : start + _VAULT_BATCH])
            }
            references, firsts = self._referenced(batch)
            numbers = self.caller.scope.issue(firsts, from_database)
            self._spell(batch, references, numbers, tokens)
        return tokens

    @staticmethod
    def issue_together(
        asked: Sequence[tuple[Passage, Mapping[str, list[str]]]],
    ) -> dict[Passage, Tokens]:
        """`issue` a few typed values to each of several passages, in one transaction."""
        references, firsts = zip(*(each._referenced(values) for each, values in asked), strict=True)
        scopes = (passage.caller.scope for passage, _ in asked)
        numbers = Scope.issue_together(list(zip(scopes, firsts, strict=True)))
        tokens: dict[Passage, Tokens] = defaultdict(lambda: defaultdict(dict))
        for at, (passage, values) in enumerate(asked):
            passage._spell(values, references[at], numbers[at], tokens[passage])
        return dict(tokens)

    def values_at(
        self, texts: Sequence[str], spans: Mapping[int, list[Span]]
    ) -> dict[str, list[str]]:
        """Return what the spans cover, by kind."""
        values: dict[str, list[str]] = defaultdict(list)
        for index, found in spans.items():
            text = texts[index]
            for start, end, kind in found:
                values[kind].append(text[start:end])
        if unknown := values.keys() - self.screens.policy.kinds.keys():
            raise DetectorError(
                f"a detector returned {len(unknown)} kind(s) that the policy does not have; "
                "return a built-in kind, or one that is named under patterns:"
            )
        return values

    def tokenise(
        self, columns: Sequence[tuple[str, Sequence[Any]]], from_database: bool = False
    ) -> list[list[Any]]:
        """Replace each column's cells by tokens of its kind. NULL and blank cells stay."""
        texts = [cell_texts(cells) for _, cells in columns]
        wanted: dict[str, list[str]] = defaultdict(list)
        for (kind, _), column in zip(columns, texts, strict=True):
            filled = [text for text in column if text and not text.isspace()]
            wanted[kind] += filled
            self.masked[kind] += len(filled)
        tokens: Mapping[str, Mapping[Any, Any]] = self.issue(wanted, from_database)
        return [
            list(map(tokens[kind].get, column, column, strict=True))
            for (kind, _), column in zip(columns, texts, strict=True)
        ]

    def concerns(self, references: Iterable[bytes]) -> None:
        """Note whose values these are, for the audit."""
        self._recent_subjects.update(dict.fromkeys(references))
        if len(self._recent_subjects) > _RECENT_SUBJECTS:
            self._subjects += b"".join(self._recent_subjects)
            self._recent_subjects.clear()
        if len(self._subjects) > _ROW_SUBJECTS * REFERENCE_BYTES:
            action, subjects = "restored" if self.viewer else "masked", bytes(self._subjects)
            detail = {"continued": True}
            self.record(self.caller.event(self.path, action, None, detail, subjects, self.viewer))
            self._subjects.clear()

    def _referenced(
        self, spellings: Mapping[str, list[str]]
    ) -> tuple[dict[str, list[bytes]], dict[str, dict[bytes, str]]]:
        """Return each spelling's reference, and each reference's first spelling."""
        vault = self.caller.gate.store.vault
        references = {k: vault.references(k, canonical_many(k, s)) for k, s in spellings.items()}
        return references, {k: _first_spellings(references[k], s) for k, s in spellings.items()}

    def _spell(
        self,
        spellings: Mapping[str, list[str]],
        references: Mapping[str, list[bytes]],
        numbers: Mapping[str, Mapping[bytes, int]],
        tokens: Tokens,
    ) -> None:
        for kind, found in references.items():
            self.concerns(found)
            written = (
                write_hashes(found)
                if kind == HASH
                else self.screens.syntax.write_many(kind, map(numbers[kind].__getitem__, found))
            )
            tokens[kind].update(zip(spellings[kind], written, strict=True))

    def _hide(
        self, texts: Sequence[str], spans: Mapping[int, list[Span]], tokens: Tokens | None = None
    ) -> dict[int, list[Edit]]:
        """Turn spans into edits that put tokens in their place, issuing them unless given."""
        if not any(spans.values()):
            return {}
        values = self.values_at(texts, spans)
        tokens = tokens or self.issue(values)
        self.masked.update({kind: len(found) for kind, found in values.items()})
        return {
            index: [Edit(s, e, tokens[kind][texts[index][s:e]]) for s, e, kind in found]
            for index, found in spans.items()
            if found
        }

    def _write_row(
        self, action: str, counts: Counter[str], detail: Mapping[str, object], by: Identity | None
    ) -> None:
        subjects = b"".join([self._subjects, *self._recent_subjects])
        event = self.caller.event(
            self.path, action, +counts, {**self.detail, **detail}, subjects, by
        )
        self.record(event)
        self.masked.clear()
        self._subjects.clear()
        self._recent_subjects.clear()


def checked_text(text: object) -> str:
    """Refuse anything that is not text, or is longer than a text may be."""
    if not isinstance(text, str):
        raise InputRefused(f"expected text, not {type(text).__name__}")
    if len(text) > MAX_TEXT_CHARACTERS:
        raise InputRefused(f"a text has at most {MAX_TEXT_CHARACTERS:,} characters; use a file")
    return text


def _first_spellings(references: list[bytes], spellings: list[str]) -> dict[bytes, str]:
    firsts = dict(zip(references, spellings, strict=True))
    if len(firsts) < len(spellings):
        firsts.update(zip(reversed(references), reversed(spellings), strict=True))
    return firsts
