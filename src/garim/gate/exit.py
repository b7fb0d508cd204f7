"""The one exit: answers, files and tool arguments are all checked here, by rules alone."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from itertools import repeat
from typing import Any, Literal

from garim.detect.scanner import Scanner
from garim.detect.span import Span
from garim.gate.caller import Caller
from garim.gate.names_log import log_names
from garim.gate.passage import Passage, outside
from garim.kinds import LITERAL
from garim.policy.rights import Identity, identify, revealed
from garim.store.scope import Entry
from garim.tokens.edits import Edit, Restored
from garim.tokens.links import LinkTracker, starts_a_host
from garim.tokens.syntax import Mention, Token

Reason = Literal["no_right", "unknown", "in_link"]

REASONS: dict[Reason, str] = {
    "no_right": "the reader may not see that kind",
    "unknown": "not issued in this conversation, or expired",
    "in_link": "inside a URL",
}


class Exit(Passage):
    """Restores the tokens that the viewer may see, and masks raw values that they may not.

    Tokens are read from the caller's vault, with the viewer's rights. `restore` narrows those
    rights further. In an `answer`, a token inside a URL stays a token.
    """

    def __init__(
        self,
        caller: Caller,
        path: str,
        *,
        viewer: str | Identity | None = None,
        restore: Collection[str] | None = None,
        answer: bool = False,
    ) -> None:
        super().__init__(caller, path)
        policy = self.screens.policy
        self.viewer = identify(policy, caller.user if viewer is None else viewer)
        rights = revealed(policy, self.viewer)
        self.revealed = rights if restore is None else rights.intersection(restore)
        self.hidden = self.screens.kinds - self.revealed
        self.answer = answer
        self.restored: Counter[str] = Counter()
        """How many tokens were restored since the last commit, by kind."""
        self.needed: set[str] = set()
        """Every kind that a value restored so far needs the right to."""
        self.stayed: dict[Reason, Counter[Token]] = {reason: Counter() for reason in REASONS}
        """The tokens that were left as they are, by reason."""
        self.committed = False

    @cached_property
    def scanner(self) -> Scanner:
        """Finds what the viewer may not see. The name model has no part in it."""
        # An address has no end that a stream could wait for, so answers match known ones only.
        scanner = self.screens.scanner(self.hidden - {"address"} if self.answer else self.hidden)
        if "person" in self.hidden:
            scanner = scanner.with_detectors(*self.screens.dictionaries.lexicons(self.caller))
        return scanner.with_detectors(*self.caller.known.lexicons(self.hidden))

    def edits(self, texts: Sequence[str]) -> dict[int, list[Edit]]:
        log_names(self, texts)
        edits, kept = self._decide_cells(texts)
        if not edits and not kept:
            return self._edit_text(texts)
        rest = [index for index in range(len(texts)) if index not in edits and index not in kept]
        found = self._edit_text([texts[index] for index in rest])
        return edits | {rest[at]: changes for at, changes in found.items()}

    def _decide_cells(self, texts: Sequence[str]) -> tuple[dict[int, list[Edit]], set[int]]:
        """Restore or keep, in bulk, the texts that are one issued token, as a table's cells are."""
        whole = self.screens.syntax.whole(texts)
        wanted = {kind: whole[kind].values() for kind in whole if kind in self.screens.kinds}
        edits: dict[int, list[Edit]] = {}
        kept: set[int] = set()
        for kind, found in (self.caller.scope.read_numbers(wanted) if wanted else {}).items():
            values = {stored.number: stored.value for stored in found}
            cells = {index: number for index, number in whole[kind].items() if number in values}
            if kind not in self.revealed:
                kept.update(cells)
                self.stayed["no_right"].update(map(Token, repeat(kind), cells.values()))
            elif cells:
                edits |= {at: [Restored(0, len(texts[at]), values[n])] for at, n in cells.items()}
                self.restored[kind] += len(cells)
                self.needed.add(kind)
                self.concerns(stored.reference for stored in found if stored.reference)
        return edits, kept

    def _edit_text(self, texts: Sequence[str]) -> dict[int, list[Edit]]:
        syntax = self.screens.syntax
        mentions = {index: syntax.find(texts[index]) for index in syntax.may_hold(texts)}
        linked = {
            index: in_links(LinkTracker(), texts[index], found, 0, len(texts[index]))
            for index, found in mentions.items()
            if self.answer
        }
        spans = self.scanner.scan_many(texts) if self.hidden else {}
        return self.decide(texts, mentions, spans, linked)

    def decide(
        self,
        texts: Sequence[str],
        mentions: Mapping[int, list[Mention]],
        spans: Mapping[int, list[Span]],
        linked: Mapping[int, Collection[Mention]],
    ) -> dict[int, list[Edit]]:
        """Decide on what was found in each text: tokens, raw values, and the tokens in links."""
        tokens = {mention.token for found in mentions.values() for mention in found}
        entries = self.caller.scope.read(tokens) if tokens else {}
        raw = {
            index: outside(
                texts[index], found, [m for m in mentions.get(index, ()) if m.token in entries]
            )
            for index, found in sorted(spans.items())
        }
        edits = self._hide(texts, raw)
        for index, found in mentions.items():
            restored = [
                Restored(mention.start, mention.end, entry.value)
                for mention in found
                if not _overlaps(mention, raw.get(index, ()))
                and (entry := self._allowed(mention, entries, linked.get(index, ())))
            ]
            if restored:
                edits[index] = sorted([*edits.get(index, ()), *restored])
        return edits

    def cells(self, kind: str, values: Sequence[Any]) -> list[Any]:
        texts = [value if isinstance(value, str) else "" for value in values]
        holding = [
            i for i in self.screens.syntax.may_hold(texts) if self.screens.syntax.find(texts[i])
        ]
        cells = list(values)
        for index in holding:
            cells[index] = None
        if kind in self.hidden:
            cells = self.tokenise([(kind, cells)])[0]
        for index, text in zip(holding, self.texts([texts[i] for i in holding]), strict=True):
            cells[index] = text
        return cells

    def commit(self, **detail: object) -> None:
        """Write the audit row. After the first, a row is written only if a value was touched."""
        if self.committed and not self.restored and not +self.masked:
            return
        if stayed := {reason: n.total() for reason, n in self.stayed.items() if n}:
            detail["stayed"] = stayed
        if self.restored and +self.masked:
            detail["masked"] = dict(+self.masked)
        action, counts = ("restored", self.restored) if self.restored else ("masked", self.masked)
        self._write_row(action, counts, detail, self.viewer)
        self.restored.clear()
        self.committed = True

    def _allowed(
        self, mention: Mention, entries: Mapping[Token, Entry], linked: Collection[Mention]
    ) -> Entry | None:
        entry = entries.get(mention.token)
        needs = entry.needs - {LITERAL.name} if entry else frozenset()
        if entry is None:
            self.stayed["unknown"][mention.token] += 1
        elif not needs <= self.revealed:
            self.stayed["no_right"][mention.token] += 1
        elif mention in linked:
            self.stayed["in_link"][mention.token] += 1
        else:
            self.restored[mention.token.kind] += 1
            self.needed |= needs
            self.concerns([entry.reference] if entry.reference else [])
            return entry
        return None


def in_links(
    tracker: LinkTracker, text: str, mentions: Sequence[Mention], start: int, end: int
) -> set[Mention]:
    """Move `tracker` over `text[start:end]` and return the mentions that are part of a URL."""
    linked = set()
    for mention in mentions:
        tracker.add(text[start : mention.start])
        if tracker.inside() or starts_a_host(text, mention.end):
            linked.add(mention)
        # The tracker needs the closing bracket, which may be the start of `](`.
        start = mention.end - 1
    tracker.add(text[start:end])
    return linked


def _overlaps(mention: Mention, spans: Sequence[Span]) -> bool:
    index = bisect_left(spans, mention.end, key=lambda span: span.start)
    return index > 0 and spans[index - 1].end > mention.start
