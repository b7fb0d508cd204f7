"""Arguments and results take the walk that a JSON file takes, so one rule decides for both."""

import json
import re
import secrets
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from garim.detect.names.word_lists import COMMON_SURNAMES
from garim.errors import InputRefused
from garim.formats.draft import Draft, Piece
from garim.formats.json_text import read_json
from garim.formats.links import read_value
from garim.formats.walk import Fields, Walk
from garim.gate.files.editors import PassageEditor
from garim.gate.files.fields import known_by
from garim.gate.files.held import refusals
from garim.gate.tools.screening.embedded import from_base64, stretches
from garim.gate.tools.screening.escapes import through_escapes
from garim.tokens.edits import Edit

_BOUNDARY = f"\0{secrets.token_hex(16)}\0"
_KOREAN_NAME = re.compile(f"(?:[{COMMON_SURNAMES}]|남궁|황보|제갈|선우|독고)[가-힣]{{2}}")


class CallEditor(PassageEditor, ABC):
    """Reads through escapes, and hands what is in base64 to a subclass."""

    @abstractmethod
    def encoded(self, found: Mapping[int, str | bytes]) -> dict[int, str]:
        """Return what takes the place of each text in base64 that changes, given its inside."""

    @abstractmethod
    def linked(self, name: str, data: bytes) -> bytes:
        """Return what takes the place of a file in a `data:` link."""

    def names_people(self, fields: Fields) -> bool:
        """Say whether what stands under a bare `name` among these keys is someone's name."""
        return False

    def texts(self, texts: Sequence[str]) -> list[str]:
        """Return the texts with the passage's edits and no other change. JSON is read as JSON."""
        if not texts:
            return []
        draft, walk, offset = Draft(_BOUNDARY.join(texts)), _LinkWalk(self), 0
        try:
            with refusals():
                for text in texts:
                    for start, end, is_json in stretches(text):
                        piece = Piece(offset + start, offset + end)
                        if is_json:
                            read_json(draft.within(piece), walk)
                        else:
                            read_value(draft, piece, walk)
                    offset += len(text) + len(_BOUNDARY)
                return draft.rewrite(walk).split(_BOUNDARY)
        except RecursionError:
            pass
        raise InputRefused("JSON is nested too deeply")

    def values(
        self, values: Sequence[Any], default: Callable[[Any], Any] | None = None
    ) -> list[Any]:
        """Return a copy of each JSON value, with every key, string and long number checked."""
        # Under a key that says nothing, a bare number is read as any other is.
        texts = [
            it if isinstance(it, str) else json.dumps({"": it}, ensure_ascii=False, default=default)
            for it in values
        ]
        return [
            text if isinstance(it, str) else json.loads(text, object_pairs_hook=distinct)[""]
            for it, text in zip(values, self.texts(texts), strict=True)
        ]

    def edits(self, texts: Sequence[str], fields: Fields) -> dict[int, list[Edit]]:
        inside = {
            index: found
            for index, found in enumerate(map(from_base64, texts))
            if found and (isinstance(found, bytes) or not known_by(fields.get(index, "")))
        }
        rest = ["" if i in inside else text for i, text in enumerate(texts)] if inside else texts
        edits = through_escapes(partial(super().edits, fields=fields), rest)
        for index, text in self.encoded(inside).items() if inside else ():
            edits[index] = [Edit(0, len(texts[index]), text)]
        return edits

    def positioned(self, texts: Sequence[str], fields: Fields) -> dict[str, dict[int, str]]:
        # A repository, a label and a sheet have a `name` too.
        bare = {field for field in set(fields.values()) if field.lower() == "name"}
        if bare and not self.names_people(fields):
            fields = {
                index: field
                for index, field in fields.items()
                if field not in bare or _KOREAN_NAME.fullmatch(texts[index])
            }
        return super().positioned(texts, fields)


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
