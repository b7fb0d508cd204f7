"""The exit for text that is stored or put on a page, where tokens stay until they are opened."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from garim.gate.exit import Exit
from garim.kinds import LITERAL
from garim.store.scope import Entry
from garim.tokens.edits import Edit
from garim.tokens.syntax import Mention, Token


class KeepingExit(Exit):
    """Masks raw values as any exit does, and restores nothing.

    Not even token-shaped text is restored: once stored, it would pass for the token it spells.
    """

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.openable: dict[Token, bool] = {}
        """For each live token that was met, whether the viewer may open it."""

    def edits(self, texts: Sequence[str]) -> dict[int, list[Edit]]:
        """Table names are logged once, as a reply streams, and not at each later reading."""
        syntax = self.screens.syntax
        mentions = {index: syntax.find(texts[index]) for index in syntax.may_hold(texts)}
        return self.decide(texts, mentions, self.scanner.scan_many(texts), {})

    def _allowed(
        self, mention: Mention, entries: Mapping[Token, Entry], linked: Collection[Mention]
    ) -> None:
        if entry := entries.get(mention.token):
            self.openable[mention.token] = entry.needs - {LITERAL.name} <= self.revealed
