"""A batch of places through a passage. JSON is read as JSON, wherever it stands."""

from collections.abc import Sequence

from garim.formats.json_text import is_json
from garim.formats.links import LINK
from garim.formats.providers.places import Place
from garim.formats.walk import Fields
from garim.gate.entrance import Entrance
from garim.gate.exit import Exit
from garim.gate.files.editors import PassageEditor
from garim.gate.files.fields import known_by
from garim.gate.files.unfiled import rewrite_texts
from garim.gate.models.steps import Shared, Steps
from garim.tokens.edits import applied

_LONGEST_SHARED = 2**17


class _Editor(PassageEditor):
    def positioned(self, texts: Sequence[str], fields: Fields) -> dict[str, dict[int, str]]:
        """A model's own `name` or `address` is not someone's, just because it is called that."""
        telling = {
            index: field
            for index, field in fields.items()
            if (known := known_by(field)) and not (self.leaving and known.wordy)
        }
        return super().positioned(texts, telling)


def checked(passage: Entrance | Exit, places: Sequence[Place], texts: Sequence[str]) -> list[str]:
    """Return `texts`, which stand in `places`, with the passage's edits and no other change."""
    if _are_plain(places, texts):
        return passage.texts(texts)
    return rewrite_texts(_Editor(passage).walk(), texts, list(map(_field, places)))


def entered(entrance: Entrance, places: Sequence[Place], texts: Sequence[str]) -> Steps[list[str]]:
    """`checked`, sharing the detectors' pass and the vault's transaction with other calls."""
    if sum(map(len, texts)) > _LONGEST_SHARED or not _are_plain(places, texts):
        return checked(entrance, places, texts)
    ahead = yield Shared(entrance.screens.scanner(entrance.kinds, True).read_ahead, texts)
    finds, tokens = entrance.find(texts, entrance.kinds, ahead=ahead), None
    if values := entrance.values_at(texts, finds.spans):
        tokens = (yield Shared(Entrance.issue_together, [(entrance, values)]))[entrance]
    return applied(texts, entrance.replace(finds, tokens))


def _are_plain(places: Sequence[Place], texts: Sequence[str]) -> bool:
    """Say whether the texts are read as they stand: no field names one, and none is encoded."""
    return not (any(map(_field, places)) or any(map(_is_coded, texts)))


def _field(place: Place) -> str:
    return place.name if place.use == "text" else ""


def _is_coded(text: str) -> bool:
    try:
        return "\\u" in text or ";base64," in text or bool(LINK.match(text)) or is_json(text)
    except RecursionError:
        return True
