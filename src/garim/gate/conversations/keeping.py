"""The exit for text that is stored or put on a page, where tokens stay until they are opened."""

from collections.abc import Sequence
from typing import Any

from garim.gate.exit import Exit
from garim.tokens.edits import Edit


class KeepingExit(Exit):
    """Masks raw values as any exit does, and restores nothing.

    Not even token-shaped text is restored: once stored, it would pass for the token it spells.
    """

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options, restores="nothing")

    def edits(self, texts: Sequence[str]) -> dict[int, list[Edit]]:
        """Table names are logged once, as a reply streams, and not at each later reading."""
        return self.check(texts, links=False)
