"""A batch of places through a passage. JSON is read as JSON, wherever it stands."""

import re
import secrets
from collections.abc import Sequence

from garim.errors import InputRefused
from garim.formats.codings import JSON_STRING, VERBATIM
from garim.formats.draft import Draft, Piece
from garim.formats.json_text import is_json, read_json
from garim.formats.links import LINK, read_value
from garim.formats.providers.places import Place
from garim.formats.walk import Fields
from garim.gate.entrance import Entrance
from garim.gate.exit import Exit
from garim.gate.files.editors import PassageEditor
from garim.gate.files.fields import known_by
from garim.gate.files.held import refusals

_BOUNDARY = f"\0{secrets.token_hex(16)}\0"
_UNICODE_ESCAPE = re.compile(r"\\u[0-9a-fA-F]{4}")


class _Editor(PassageEditor):
    def positioned(self, texts: Sequence[str], fields: Fields) -> dict[str, dict[int, str]]:
        """A field that holds a token is not a raw value, whatever its name.

        Nor is a model's own `name` or `address` someone's, just because it is called that.
        """
        find, leaving = self._screens.syntax.find, isinstance(self._passage, Exit)
        telling = {
            index: field
            for index, field in fields.items()
            if (known := known_by(field))
            and not (leaving and known.wordy)
            and not find(texts[index])
        }
        return super().positioned(texts, telling)


def checked(passage: Entrance | Exit, places: Sequence[Place], texts: Sequence[str]) -> list[str]:
    """Return `texts`, which stand in `places`, with the passage's edits and no other change."""
    if are_plain(places, texts):
        return passage.texts(texts)
    try:
        draft, walk, start = Draft(_BOUNDARY.join(texts)), _Editor(passage).walk(), 0
        with refusals():
            for place, text in zip(places, texts, strict=True):
                if is_json(text):
                    read_json(draft.within(Piece(start, start + len(text))), walk)
                else:
                    coding = JSON_STRING if _UNICODE_ESCAPE.search(text) else VERBATIM
                    read_value(draft, Piece(start, start + len(text), coding), walk, _field(place))
                start += len(text) + len(_BOUNDARY)
            return draft.rewrite(walk).split(_BOUNDARY)
    except RecursionError:
        raise InputRefused("a text holds JSON that is nested too deeply") from None


def are_plain(places: Sequence[Place], texts: Sequence[str]) -> bool:
    """Say whether the texts are read as they stand: no field names one, and none is encoded."""
    return not (any(map(_field, places)) or any(map(_is_coded, texts)))


def _field(place: Place) -> str:
    return place.name if place.use == "text" else ""


def _is_coded(text: str) -> bool:
    try:
        return "\\u" in text or ";base64," in text or bool(LINK.match(text)) or is_json(text)
    except RecursionError:
        return True
