"""Editors that change nothing: one reads a file as it stands, and one lists its values."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import compress
from typing import NamedTuple

from garim.detect.lexicon import Lexicon
from garim.detect.scanner import Scanner
from garim.detect.span import Span
from garim.formats.names import as_words
from garim.formats.walk import FETCHED, INCIDENTAL, MEGABYTE, Fields, Headings, Limits, Walk
from garim.gate.caller import Caller
from garim.gate.files.fields import known_by
from garim.gate.files.headings import TableHeadings
from garim.gate.files.remembered import Remembered
from garim.tokens.edits import Edit, edited
from garim.tokens.syntax import TokenSyntax

_PART_NAME = re.compile(r"[A-Za-z]+[A-Z][A-Za-z]*")
_MAY_HOLD_A_NAME = re.compile(r"[가-힣ᄀ-ᄒ]|\b[A-Z][a-zà-ÿ]+ (?:[A-Z]\.? )?[A-Z][a-zà-ÿ]+\b")


class Finding(NamedTuple):
    """`place` is a file, then the part of it, then the line or cell if the format has them."""

    place: str
    kind: str
    value: str


class Reader:
    """Changes nothing, and knows the values of `kinds` when it sees them."""

    def __init__(self, caller: Caller, kinds: frozenset[str] = frozenset()) -> None:
        self.hides = bool(kinds)
        self.pictures = 0
        """How many pictures could not be checked."""
        self._caller = caller
        self._screens = caller.gate.screens
        self._kinds = kinds
        self._remembered = Remembered()

    def walk(self, transcript: list[str] | None = None) -> Walk:
        """Start a walk that this editor decides on, within the policy's limits."""
        files = self._screens.policy.files
        sizes = (files.max_file_mb, files.max_unpacked_mb, files.max_part_mb)
        file, unpacked, held = (size * MEGABYTE for size in sizes)
        return Walk(
            self, Limits(file, unpacked, held, files.max_members, files.max_depth), transcript
        )

    def edits(self, texts: Sequence[str], fields: Fields) -> Mapping[int, Sequence[Edit]]:
        return {}

    def passes(self, texts: Sequence[str], fields: Fields) -> bool:
        return not self.hides or not self.spans(texts, fields)

    def leaves(self, texts: Sequence[str]) -> None:
        """Nothing is restored here, so no token is missed."""

    def headings(self) -> Headings:
        # A column is remembered as soon as it is seen, before a memo that repeats it is edited.
        return TableHeadings(self._kinds, self.looks_like, self.positioned)

    def keeps_picture(self, preview: bool) -> bool:
        keeps = not self.hides or (self._screens.policy.files.keep_pictures and not preview)
        self.pictures += not keeps
        return keeps

    def in_english(self, text: str) -> str:
        found = [] if text.isascii() else self._screens.syntax.find(text)
        return edited(text, [Edit(it.start, it.end, self._english.write(it.token)) for it in found])

    def label(self, path: str) -> str:
        words = as_words(path).replace("/", "\n")
        edits = [
            Edit(start, end, "***")
            for start, end, kind in self._everything.scan(words)
            if kind != "person" or not _PART_NAME.fullmatch(words[start:end])
        ]
        return edited(path, edits)

    def spans(self, texts: Sequence[str], fields: Fields) -> dict[int, list[Span]]:
        """Return the values in each text, without issuing a token or counting anything."""
        positioned = self.positioned(texts, fields)
        remembered = self._remembered.lexicons()
        found = self._scanner(True).with_detectors(*remembered).scan_many(texts)
        if machine := [at for at in machine_written(texts, fields) if found.pop(at, None)]:
            net = self._scanner(False).with_detectors(*remembered)
            again = net.scan_many([texts[at] for at in machine])
            found |= {machine[at]: spans for at, spans in again.items()}
        for kind, values in positioned.items():
            for index, value in values.items():
                start = texts[index].index(value)
                found[index] = [Span(start, start + len(value), kind)]
        return found

    def positioned(self, texts: Sequence[str], fields: Fields) -> dict[str, dict[int, str]]:
        """Return, by kind and index, the values that their fields give away, and remember them."""
        by_field = defaultdict(list)
        for index, field in fields.items():
            by_field[field].append(index)
        values: dict[str, dict[int, str]] = defaultdict(dict)
        for field, indexes in by_field.items():
            known = known_by(field)
            if known and known.kind in self._kinds:
                kind, fits = known
                cells = [texts[index].strip().removeprefix("'") for index in indexes]
                fitting = list(map(fits, cells))
                values[kind].update(compress(zip(indexes, cells, strict=True), fitting))
                self._remembered.add(kind, compress(cells, fitting))
        return values

    def looks_like(self, kind: str, text: str) -> bool:
        return any(span.kind == kind for span in self._everything.scan(text))

    def _scanner(self, guess_names: bool) -> Scanner:
        """Return what finds the values that are hidden here."""
        return self._compiled(self._kinds, guess_names)

    def _compiled(self, kinds: frozenset[str], guess_names: bool) -> Scanner:
        listed = self._dictionaries if "person" in kinds else []
        scanner = self._screens.scanner(kinds, guess_names)
        return scanner.with_detectors(*listed, *self._screens.detectors)

    @cached_property
    def _everything(self) -> Scanner:
        return self._compiled(self._screens.kinds, True)

    @cached_property
    def _dictionaries(self) -> Sequence[Lexicon]:
        return self._screens.dictionaries.lexicons(self._caller)

    @cached_property
    def _english(self) -> TokenSyntax:
        return TokenSyntax(self._screens.policy.kinds.values(), "en")


class Finder(Reader):
    """Lists what the entrance would hide."""

    def __init__(self, caller: Caller) -> None:
        super().__init__(caller, caller.gate.screens.kinds)
        self.findings: list[Finding] = []

    def walk(self, transcript: list[str] | None = None) -> Walk:
        self._walk = super().walk(transcript)
        return self._walk

    def edits(self, texts: Sequence[str], fields: Fields) -> Mapping[int, Sequence[Edit]]:
        where, locate = self._walk.where, self._walk.locate
        for index, spans in sorted(self.spans(texts, fields).items()):
            for start, end, kind in spans:
                place = ":".join(filter(None, (where, locate and locate(index, start))))
                self.findings.append(Finding(place, kind, texts[index][start:end]))
        return {}

    def passes(self, texts: Sequence[str], fields: Fields) -> bool:
        return not self.edits(texts, fields)


def machine_written(texts: Sequence[str], fields: Fields) -> list[int]:
    """Return the texts in which a name is not guessed, since a wrong guess could break the file."""
    return [
        index
        for index, field in fields.items()
        if field in (INCIDENTAL, FETCHED) and not _MAY_HOLD_A_NAME.search(texts[index])
    ]
