"""What is done with the text that the walk finds: left alone, listed, or put through a passage."""

import re
from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from itertools import compress, count
from typing import NamedTuple

from garim.detect.scanner import Scanner
from garim.detect.span import Span
from garim.formats.names import as_words
from garim.formats.walk import FETCHED, INCIDENTAL, MEGABYTE, Fields, Headings, Limits, Walk
from garim.gate.caller import Caller
from garim.gate.entrance import Entrance
from garim.gate.exit import Exit
from garim.gate.files.fields import known_by
from garim.gate.files.headings import TableHeadings
from garim.gate.files.remembered import Remembered
from garim.gate.passage import outside
from garim.tokens.edits import Edit, Restored, edited
from garim.tokens.syntax import Token, TokenSyntax

_MOBILE_WITHOUT_ZERO = re.compile(r"10\d{8}")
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
        found = self._scanner.with_detectors(*remembered).scan_many(texts)
        if machine := [at for at in _machine_written(texts, fields) if found.pop(at, None)]:
            again = self._net.with_detectors(*remembered).scan_many([texts[at] for at in machine])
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
            if known and known[0] in self._kinds:
                kind, fits = known
                cells = [texts[index].strip() for index in indexes]
                fitting = list(map(fits, cells))
                values[kind].update(compress(zip(indexes, cells, strict=True), fitting))
                self._remembered.add(kind, compress(cells, fitting))
        return values

    def looks_like(self, kind: str, text: str) -> bool:
        return any(span.kind == kind for span in self._everything.scan(text))

    @cached_property
    def _scanner(self) -> Scanner:
        return self._everything

    @cached_property
    def _net(self) -> Scanner:
        """Finds values by shape and dictionary, and guesses no name."""
        lexicons = (
            self._screens.dictionaries.lexicons(self._caller) if "person" in self._kinds else []
        )
        return self._screens.scanner(self._kinds).with_detectors(*lexicons)

    @cached_property
    def _everything(self) -> Scanner:
        screens = self._screens
        lexicons = screens.dictionaries.lexicons(self._caller)
        return screens.scanner(screens.kinds, True).with_detectors(*lexicons, *screens.detectors)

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


class PassageEditor(Reader):
    """Cells known by position go through the passage whole, and the rest as free text."""

    def __init__(self, passage: Entrance | Exit) -> None:
        kinds = passage.hidden if isinstance(passage, Exit) else passage.kinds
        super().__init__(passage.caller, kinds)
        self._passage = passage
        self.unwritten = 0
        """How many tokens stayed because the format cannot take their values."""

    def edits(self, texts: Sequence[str], fields: Fields) -> Mapping[int, Sequence[Edit]]:
        changes: dict[int, Sequence[Edit]] = {}
        free = list(texts)
        for kind, values in self.positioned(texts, fields).items():
            cells = list(values.values())
            if kind == "phone":
                cells = ["0" + it if _MOBILE_WITHOUT_ZERO.fullmatch(it) else it for it in cells]
            for (index, old), new in zip(
                values.items(), self._passage.cells(kind, cells), strict=True
            ):
                start = texts[index].index(old)
                changes[index] = [Edit(start, start + len(old), new)]
                free[index] = ""
        passage = self._passage
        if isinstance(passage, Exit):
            apart = [index for index, field in fields.items() if field == FETCHED]
            changes |= self._edit(free, apart, partial(_as_in_an_answer, passage))
        else:
            apart = _machine_written(texts, fields)
            changes |= self._edit(free, apart, partial(passage.net_edits, passage.kinds))
        for index in apart:
            free[index] = ""
        return changes | self._edit(free, list(compress(count(), free)), passage.edits)

    def passes(self, texts: Sequence[str], fields: Fields) -> bool:
        if not self.hides:
            return True
        syntax = self._screens.syntax
        mentions = {index: syntax.find(texts[index]) for index in syntax.may_hold(texts)}
        if isinstance(self._passage, Entrance) and any(mentions.values()):
            return False
        found = self.spans(texts, fields).items()
        return not any(outside(texts[at], spans, mentions.get(at, ())) for at, spans in found)

    def leaves(self, texts: Sequence[str]) -> None:
        if isinstance(self._passage, Exit):
            self.unwritten += sum(len(self._screens.syntax.find(text)) for text in texts)

    def keeps_picture(self, preview: bool) -> bool:
        # A picture could show anything, so it is for those whose role says `reveal: all`.
        kinds = self._screens.policy.kinds
        trusted = isinstance(self._passage, Exit) and all(
            kinds[it].restricted for it in self._kinds
        )
        return trusted or super().keeps_picture(preview)

    def positioned(self, texts: Sequence[str], fields: Fields) -> dict[str, dict[int, str]]:
        if fields and isinstance(self._passage, Exit):
            # A cell that holds a token is no raw value: it is restored or kept as text is.
            named = [at for at in fields if texts[at][:1] != "[" or texts[at][-1:] != "]"]
            syntax = self._screens.syntax
            held = {named[at] for at in syntax.may_hold([texts[at] for at in named])}
            fields = {
                at: fields[at] for at in named if at not in held or not syntax.find(texts[at])
            }
        return super().positioned(texts, fields)

    @cached_property
    def _scanner(self) -> Scanner:
        if isinstance(self._passage, Exit):
            return self._passage.scanner
        scanner = self._screens.scanner(self._kinds, True)
        lexicons = (
            self._screens.dictionaries.lexicons(self._caller) if "person" in self._kinds else []
        )
        known = self._caller.known.lexicons(self._kinds)
        return scanner.with_detectors(*lexicons, *known, *self._screens.detectors)

    def _edit(
        self,
        texts: Sequence[str],
        indexes: Sequence[int],
        edit: Callable[[Sequence[str]], dict[int, list[Edit]]],
    ) -> dict[int, list[Edit]]:
        if not indexes:
            return {}
        chosen = [texts[index] for index in indexes]
        found = edit(chosen)
        self._hide_remembered(chosen, found)
        if isinstance(self._passage, Entrance):
            self._remember_names(chosen, found)
        return {indexes[at]: edits for at, edits in found.items()}

    def _remember_names(self, texts: Sequence[str], found: Mapping[int, list[Edit]]) -> None:
        """A name that the body gives away by its context is hidden in the footer too."""
        opening = self._screens.syntax.write(Token("person", 1))[:-2]
        names = (
            texts[index][start:end]
            for index, edits in found.items()
            for start, end, token in edits
            if token.startswith(opening)
        )
        self._remembered.add("person", names)

    def _hide_remembered(self, texts: Sequence[str], found: dict[int, list[Edit]]) -> None:
        """Add edits for the remembered values that the passage missed, or caught only part of."""
        missed: dict[str, list[tuple[int, Span]]] = defaultdict(list)
        lexicons = self._remembered.lexicons()
        known = Scanner((), detectors=lexicons).scan_many(texts) if lexicons else {}
        for index, spans in known.items():
            edits = found.get(index, [])
            for span in spans:
                first = bisect_right(edits, span.start, key=lambda edit: edit.end)
                last = bisect_left(edits, span.end, key=lambda edit: edit.start)
                parts = edits[first:last]
                if not parts or (
                    span.start <= parts[0].start
                    and parts[-1].end <= span.end
                    and parts[0][:2] != span[:2]
                    and not any(isinstance(part, Restored) for part in parts)
                ):
                    del edits[first:last]
                    missed[span.kind].append((index, span))
        for kind, places in missed.items():
            tokens = self._passage.cells(kind, [texts[at][it.start : it.end] for at, it in places])
            for (index, span), token in zip(places, tokens, strict=True):
                insort(found.setdefault(index, []), Edit(span.start, span.end, token))


def _machine_written(texts: Sequence[str], fields: Fields) -> list[int]:
    """Return the texts in which a name is not guessed, since a wrong guess could break the file."""
    return [
        index
        for index, field in fields.items()
        if field in (INCIDENTAL, FETCHED) and not _MAY_HOLD_A_NAME.search(texts[index])
    ]


def _as_in_an_answer(exit: Exit, texts: Sequence[str]) -> dict[int, list[Edit]]:
    """Leave the tokens in URLs, or opening the file would send their values out."""
    answer, exit.answer = exit.answer, True
    try:
        return exit.edits(texts)
    finally:
        exit.answer = answer
