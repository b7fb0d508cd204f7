"""The editor that puts a file's text through the entrance or the exit."""

import re
from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import compress, count

from garim.detect.scanner import Scanner
from garim.detect.span import Span
from garim.formats.walk import FETCHED, Fields
from garim.gate.entrance import Entrance
from garim.gate.exit import Exit
from garim.gate.files.readers import Reader, machine_written
from garim.tokens.edits import Edit, Restored, outside
from garim.tokens.syntax import Token

_MOBILE_WITHOUT_ZERO = re.compile(r"10\d{8}(?:\.0)?")
"""As a spreadsheet or a data frame leaves a mobile number that it took for an amount."""


class PassageEditor(Reader):
    """Cells known by position go through the passage whole, and the rest as free text."""

    def __init__(self, passage: Entrance | Exit) -> None:
        kinds = passage.hidden if isinstance(passage, Exit) else passage.kinds
        super().__init__(passage.caller, kinds)
        self._passage = passage
        self.leaving = isinstance(passage, Exit)
        self.unwritten = 0
        """How many tokens stayed because the format cannot take their values."""

    def edits(self, texts: Sequence[str], fields: Fields) -> dict[int, list[Edit]]:
        changes: dict[int, list[Edit]] = {}
        free = list(texts)
        for kind, values in self.positioned(texts, fields).items():
            cells = list(values.values())
            if kind == "phone":
                cells = [
                    "0" + it[:10] if _MOBILE_WITHOUT_ZERO.fullmatch(it) else it for it in cells
                ]
            for (index, old), new in zip(
                values.items(), self._passage.cells(kind, cells), strict=True
            ):
                start = texts[index].index(old)
                changes[index] = [Edit(start, start + len(old), new)]
                free[index] = ""
        passage = self._passage
        if isinstance(passage, Exit):
            apart = [index for index, field in fields.items() if field == FETCHED]
            changes |= self._edit(free, apart, partial(passage.check, links=True))
        else:
            apart = machine_written(texts, fields)
            changes |= self._edit(free, apart, partial(passage.edits, guess_names=False))
        for index in apart:
            free[index] = ""
        return changes | self._edit(free, list(compress(count(), free)), passage.edits)

    def passes(self, texts: Sequence[str], fields: Fields) -> bool:
        if not self.hides or not texts:
            return True
        syntax = self._screens.syntax
        mentions = {index: syntax.find(texts[index]) for index in syntax.may_hold(texts)}
        if not self.leaving and any(mentions.values()):
            return False
        found = self.spans(texts, fields).items()
        return not any(outside(texts[at], spans, mentions.get(at, ())) for at, spans in found)

    def leaves(self, texts: Sequence[str]) -> None:
        if self.leaving:
            self.unwritten += sum(len(self._screens.syntax.find(text)) for text in texts)

    def keeps_picture(self, preview: bool) -> bool:
        # A picture could show anything, so it is for those whose role says `reveal: all`.
        kinds = self._screens.policy.kinds
        trusted = self.leaving and all(kinds[it].restricted for it in self._kinds)
        return trusted or super().keeps_picture(preview)

    def positioned(self, texts: Sequence[str], fields: Fields) -> dict[str, dict[int, str]]:
        if fields and (isinstance(self._passage, Exit) or self._passage.keeps):
            # A cell that holds a token is no raw value: it is restored or kept as text is.
            named = [at for at in fields if texts[at][:1] != "[" or texts[at][-1:] != "]"]
            syntax = self._screens.syntax
            held = {named[at] for at in syntax.may_hold([texts[at] for at in named])}
            fields = {
                at: fields[at] for at in named if at not in held or not syntax.find(texts[at])
            }
        return super().positioned(texts, fields)

    def _scanner(self, guess_names: bool) -> Scanner:
        if isinstance(self._passage, Exit):
            return self._passage.scanner
        return self._passage.finder(self._kinds, guess_names)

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
        if not self.leaving:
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
