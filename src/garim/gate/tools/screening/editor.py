"""Arguments and results take the walk that a JSON file takes, so one rule decides for both."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import compress, count
from typing import Any

from garim.errors import InputRefused
from garim.formats.walk import Fields, Walk
from garim.gate.files.unfiled import KeyedEditor, rewrite_texts
from garim.gate.tools.screening.embedded import BASE64, from_base64, stretches
from garim.gate.tools.screening.escapes import through_escapes
from garim.tokens.edits import Edit


class CallEditor(KeyedEditor, ABC):
    """Reads through escapes, and hands what is in base64 to a subclass."""

    @abstractmethod
    def encoded(self, found: Mapping[int, str | bytes]) -> dict[int, str]:
        """Return what takes the place of each text in base64 that changes, given its inside."""

    @abstractmethod
    def linked(self, name: str, data: bytes) -> bytes:
        """Return what takes the place of a file in a `data:` link."""

    def texts(self, texts: Sequence[str]) -> list[str]:
        """Return the texts with the passage's edits and no other change. JSON is read as JSON."""
        return rewrite_texts(_LinkWalk(self), texts, stretches=stretches)

    def values(
        self, values: Sequence[Any], default: Callable[[Any], Any] | None = None
    ) -> list[Any]:
        """Return a copy of each JSON value, with every key, string and long number checked."""
        # Under a key that says nothing, a bare number is read as any other is.
        write = partial(json.dumps, ensure_ascii=False, default=default)
        try:
            texts = [it if isinstance(it, str) else write({"": it}) for it in values]
        except ValueError:
            raise InputRefused("a number has thousands of digits; give it as text") from None
        return [
            text if isinstance(it, str) else json.loads(text, object_pairs_hook=distinct)[""]
            for it, text in zip(values, self.texts(texts), strict=True)
        ]

    def edits(self, texts: Sequence[str], fields: Fields) -> dict[int, list[Edit]]:
        inside = {
            index: found
            for index in compress(count(), map(BASE64.fullmatch, texts))
            if (found := from_base64(texts[index]))
        }
        # What is not a file is read as it stands too: a card's number can be valid base64.
        plain = list(texts)
        for index, found in inside.items():
            if isinstance(found, bytes):
                plain[index] = ""
        edits = through_escapes(partial(super().edits, fields=fields), plain)
        for index in inside.keys() & edits.keys():
            if edits[index] and edits[index][0][:2] == (0, len(texts[index])):
                del inside[index]
        for index, text in self.encoded(inside).items() if inside else ():
            edits[index] = [Edit(0, len(texts[index]), text)]
        return edits


class _LinkWalk(Walk):
    def __init__(self, editor: CallEditor) -> None:
        super().__init__(editor, editor.walk().limits)
        self._linked = editor.linked

    def nested(self, name: str, data: bytes) -> bytes:
        return self._linked(name, data)


def distinct(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Make an object of which no value is lost to a repeated key."""
    if len(found := dict(pairs)) < len(pairs):
        raise InputRefused("two keys of one object are the same, or spell the same value")
    return found
