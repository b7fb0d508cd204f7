"""The one entrance: everything that a model will see is masked here."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from garim.detect.lexicon import Lexicon
from garim.detect.scanner import Ahead, Scanner, merged
from garim.detect.span import Span
from garim.formats.readable import as_logged, texts_as_read
from garim.gate.caller import Caller
from garim.gate.passage import Passage, Tokens
from garim.kinds import LITERAL
from garim.masked import Masked, _vouch
from garim.tokens.edits import Edit, outside
from garim.tokens.syntax import Mention, Token

_KNOWN_BY_SHAPE = frozenset({"phone", "email"})
"""Kinds that are found wherever they stand, so one find says nothing new about the rest."""


class Finds(NamedTuple):
    """What is to be hidden in each text, and which texts may hold something token-shaped."""

    texts: Sequence[str]
    spans: dict[int, list[Span]]
    shaped: list[int]


class Entrance(Passage):
    """Masks by dictionary, by what the conversation already knows, and by shape.

    Only `typed` text keeps the tokens that were issued in this conversation. In anything else,
    token-shaped text is itself replaced, so that data cannot name someone else's token. `exempt`
    kinds are left as they are, and the audit row says so.
    """

    def __init__(
        self,
        caller: Caller,
        path: str,
        *,
        action: str = "masked",
        typed: bool = False,
        exempt: Collection[str] = (),
    ) -> None:
        super().__init__(caller, path)
        self._action = action
        self.keeps: Callable[[Token], bool] | None = caller.scope.holds if typed else None
        """Which token-shaped text is left as it is. Keeping one gives no right to restore it."""
        self.kinds = self.screens.kinds - frozenset(exempt)
        self._dictionaries = self.screens.dictionaries.lexicons(caller)
        self._known: dict[frozenset[str], list[Lexicon]] = {}
        if exempt:
            self.detail["exempt"] = sorted(exempt)

    def edits(
        self,
        texts: Sequence[str],
        also: Mapping[str, Iterable[str]] | None = None,
        only: Collection[str] | None = None,
        guess_names: bool = True,
    ) -> dict[int, list[Edit]]:
        """Mask free text with every detector.

        `also` adds values to look for, by kind, and `only` limits the kinds.
        """
        kinds = self.kinds if only is None else self.kinds.intersection(only)
        return self.replace(self.find(texts, kinds, also, guess_names))

    def find(
        self,
        texts: Sequence[str],
        kinds: frozenset[str],
        also: Mapping[str, Iterable[str]] | None = None,
        guess_names: bool = True,
        ahead: Ahead | None = None,
    ) -> Finds:
        """The first half of `edits`, which issues nothing."""
        logged = as_logged(texts)
        read = texts_as_read(texts, logged)
        spans = self.finder(kinds, guess_names).scan_many(read, ahead)
        _add_repeats(read, spans, {k: v for k, v in (also or {}).items() if k in kinds})
        for index in logged.keys() & spans.keys():
            spans[index] = [Span(*logged[index].as_written(s, e), k) for s, e, k in spans[index]]
        return self._finds(texts, spans)

    def replace(self, finds: Finds, tokens: Tokens | None = None) -> dict[int, list[Edit]]:
        """The second half. `tokens` are from `issue_together`, for the values that were found."""
        texts, spans, shaped = finds
        edits = self._hide(texts, spans, tokens)
        if self.keeps and shaped:
            self.caller.scope.refresh()
        forged = {i: self._forged(texts[i], spans.get(i, [])) for i in shaped}
        for index, found in self._hide(texts, forged).items():
            edits[index] = sorted([*edits.get(index, ()), *found])
        return edits

    def finder(self, kinds: frozenset[str], guess_names: bool = True) -> Scanner:
        """Return what finds `kinds` in free text. It issues no token."""
        if kinds not in self._known:
            self._known[kinds] = self.caller.known.lexicons(kinds)
        scanner = self._scanner(kinds, guess_names)
        return scanner.with_detectors(*self._known[kinds], *self.screens.detectors)

    def net_edits(self, kinds: Collection[str], texts: Sequence[str]) -> dict[int, list[Edit]]:
        """Mask `kinds` by shape and dictionary alone. With none, only token-shaped text."""
        return self.replace(self._finds(texts, self.net_spans(kinds, texts)))

    def net_spans(self, kinds: Collection[str], texts: Sequence[str]) -> dict[int, list[Span]]:
        """Find `kinds` by shape and dictionary alone, in each text that holds any."""
        wanted = self.kinds.intersection(kinds)
        return self._scanner(wanted, False).scan_many(texts) if wanted else {}

    def cells(self, kind: str, values: Sequence[Any]) -> list[Any]:
        return self.tokenise([(kind, values)])[0] if kind in self.kinds else list(values)

    def commit(self, **detail: object) -> None:
        self._write_row(self._action, self.masked, detail, None)

    def admit(self, masked_text: str, **detail: object) -> Masked:
        """Commit, and vouch for text that is made of what this entrance returned."""
        self.commit(**detail)
        return _vouch(masked_text)

    def _scanner(self, kinds: frozenset[str], guess_names: bool) -> Scanner:
        scanner = self.screens.scanner(kinds, guess_names)
        return scanner.with_detectors(*self._dictionaries) if "person" in kinds else scanner

    def _finds(self, texts: Sequence[str], spans: dict[int, list[Span]]) -> Finds:
        shaped = self.screens.syntax.may_hold(texts)
        kept: dict[int, list[Mention]] = {}
        if self.keeps and shaped:
            self.caller.scope.refresh()
            kept = {
                i: list(filter(self._keeps, self.screens.syntax.find(texts[i]))) for i in shaped
            }
        spans = {i: outside(texts[i], found, kept.get(i, ())) for i, found in sorted(spans.items())}
        return Finds(texts, spans, shaped)

    def _keeps(self, mention: Mention) -> bool:
        return self.keeps is not None and self.keeps(mention.token)

    def _forged(self, text: str, spans: list[Span]) -> list[Span]:
        """Look between the spans, since that is how the text will read once they are tokens."""
        gaps = zip([0, *(s.end for s in spans)], [*(s.start for s in spans), None], strict=True)
        return [
            Span(mention.start, mention.end, LITERAL.name)
            for start, end in gaps
            for mention in self.screens.syntax.find(text, start, end)
            if not self._keeps(mention)
        ]


def _add_repeats(
    texts: Sequence[str], spans: dict[int, list[Span]], also: Mapping[str, Iterable[str]]
) -> None:
    """A value that one place gives away by its context is hidden where it stands bare, too."""
    values = defaultdict(list, {kind: list(listed) for kind, listed in also.items()})
    for index, found in spans.items():
        for start, end, kind in found:
            if kind not in _KNOWN_BY_SHAPE:
                values[kind].append(texts[index][start:end])
    if values:
        for index, again in Scanner((), detectors=[Lexicon(values)]).scan_many(texts).items():
            spans[index] = merged([*spans.get(index, ()), *again])
