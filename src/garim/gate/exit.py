"""The one exit: answers, files and tool arguments are all checked here, by rules alone."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import repeat
from typing import Any, Literal

from garim.detect.scanner import Scanner
from garim.detect.span import Span
from garim.gate.caller import Caller
from garim.gate.names_log import log_names
from garim.gate.passage import Passage, checked_text
from garim.kinds import LITERAL
from garim.policy.rights import Identity, identify, revealed
from garim.store.scope import Entry
from garim.tokens.edits import Edit, Restored, outside
from garim.tokens.links import LinkTracker, starts_a_host
from garim.tokens.syntax import Mention, Token

type Restores = Literal["values", "literals", "nothing"]
type Reason = Literal["no_right", "unknown", "in_link"]

REASONS: dict[Reason, str] = {
    "no_right": "the reader may not see that kind",
    "unknown": "not issued in this conversation, or expired",
    "in_link": "inside a URL",
}


class Exit(Passage):
    """Restores the tokens that the viewer may see, and masks raw values that they may not.

    Tokens are read from the caller's vault, with the viewer's rights. `restore` narrows those
    rights further. In an `answer`, a token inside a URL stays a token.

    Whatever it `restores`, it masks the same raw values. `literals` gives back only the text that
    looked like a token on the way in.
    """

    def __init__(
        self,
        caller: Caller,
        path: str,
        *,
        viewer: str | Identity | None = None,
        restore: Collection[str] | None = None,
        answer: bool = False,
        restores: Restores = "values",
    ) -> None:
        super().__init__(caller, path)
        policy = self.screens.policy
        self.viewer = identify(policy, caller.user if viewer is None else viewer)
        rights = revealed(policy, self.viewer)
        self.revealed = rights if restore is None else rights.intersection(restore)
        self.hidden = self.screens.kinds - self.revealed
        self.answer = answer
        self._restores = restores
        self.spell: Callable[[str], str] = str
        """Writes a restored value as its place needs it, such as escaped for JSON."""
        self.given: list[Token] | None = None
        """If it is a list, each token that is restored is added to it."""
        self.restored: Counter[str] = Counter()
        """How many tokens were restored since the last commit, by kind."""
        self.needed: set[str] = set()
        """Every kind that a value restored so far needs the right to."""
        self.stayed: dict[Reason, Counter[Token]] = {reason: Counter() for reason in REASONS}
        """The tokens that were left as they are, by reason."""
        self.openable: dict[Token, bool] = {}
        """Where it restores `nothing`: whether the viewer may see each live token that it met."""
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
        return self.check(texts, links=self.answer)

    def check(self, texts: Sequence[str], *, links: bool) -> dict[int, list[Edit]]:
        """`edits`, with no log of table names. With `links`, a token inside a URL stays."""
        edits, kept = self._whole_tokens(texts)
        if not edits and not kept:
            return self._running_text(texts, links)
        rest = [index for index in range(len(texts)) if index not in edits and index not in kept]
        found = self._running_text([texts[index] for index in rest], links)
        return edits | {rest[at]: changes for at, changes in found.items()}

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
            if restored := self._restorations(
                found, entries, raw.get(index, ()), linked.get(index, ())
            ):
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

    def _allows(
        self,
        kind: str,
        numbers: Collection[int],
        needs: frozenset[str],
        references: Iterable[bytes | None],
        in_link: bool = False,
    ) -> bool:
        """Say whether issued tokens that need the same rights are restored, and count them.

        No value leaves the vault for a reader unless this has said so.
        """
        tokens = map(Token, repeat(kind), numbers)
        needs -= {LITERAL.name}
        entitled = needs <= self.revealed
        if self._restores == "nothing":
            self.openable |= dict.fromkeys(tokens, entitled)
        elif not entitled or (needs and self._restores == "literals"):
            self.stayed["no_right"].update(tokens)
        elif in_link:
            self.stayed["in_link"].update(tokens)
        else:
            self.restored[kind] += len(numbers)
            self.needed |= needs
            self.concerns(filter(None, references))
            if self.given is not None:
                self.given += tokens
            return True
        return False

    def _whole_tokens(self, texts: Sequence[str]) -> tuple[dict[int, list[Edit]], set[int]]:
        """Take a kind at a time the texts that are one issued token, as a table's cells are."""
        whole = self.screens.syntax.whole(texts)
        wanted = {kind: whole[kind].values() for kind in whole if kind in self.screens.kinds}
        edits: dict[int, list[Edit]] = {}
        kept: set[int] = set()
        for kind, found in (self.caller.scope.read_numbers(wanted) if wanted else {}).items():
            live = set(found.numbers)
            cells = {index: number for index, number in whole[kind].items() if number in live}
            if cells and self._allows(kind, cells.values(), frozenset([kind]), found.references):
                values = dict(zip(found.numbers, map(self.spell, found.values()), strict=True))
                edits |= {at: [Restored(0, len(texts[at]), values[n])] for at, n in cells.items()}
            else:
                kept.update(cells)
        return edits, kept

    def _running_text(self, texts: Sequence[str], links: bool) -> dict[int, list[Edit]]:
        syntax = self.screens.syntax
        mentions = {index: syntax.find(texts[index]) for index in syntax.may_hold(texts)}
        linked = {
            index: in_links(LinkTracker(), texts[index], found, 0, len(texts[index]))
            for index, found in mentions.items()
            if links
        }
        spans = self.scanner.scan_many(texts) if self.hidden else {}
        return self.decide(texts, mentions, spans, linked)

    def _restorations(
        self,
        mentions: Iterable[Mention],
        entries: Mapping[Token, Entry],
        raw: Sequence[Span],
        linked: Collection[Mention],
    ) -> list[Edit]:
        restored: list[Edit] = []
        for mention in mentions:
            start, end, token = mention
            if (entry := entries.get(token)) is None:
                self.stayed["unknown"][token] += 1
            elif not (raw and _overlaps(mention, raw)) and self._allows(
                token.kind, [token.number], entry.needs, [entry.reference], mention in linked
            ):
                restored.append(Restored(start, end, self.spell(entry.value)))
        return restored


def release_answer(caller: Caller, text: str, viewer: str | Identity | None) -> tuple[str, Exit]:
    """Return an answer as `viewer` may see it, and the committed exit, which knows what stayed."""
    exit = Exit(caller, "answer", viewer=viewer, answer=True)
    [released] = exit.texts([checked_text(text)])
    exit.commit()
    return released, exit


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
