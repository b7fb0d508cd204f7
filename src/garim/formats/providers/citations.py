"""Citations count characters, and a token is not as long as its value."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from typing import Any

from garim.formats.json_values import Json
from garim.formats.providers.places import Place

_MAY_CHANGE = re.compile(r"(\\?[\[［【][^\[\]\n]{1,60}[\]］】]|\b\w{1,60}-\d[\d-]*)")
"""A token, damaged or not, or a number that the exit may hide. Taking in more does no harm."""
_IN_THE_ANSWER = ("start_index", "end_index", "index")
_IN_A_DOCUMENT = ("start_char_index", "end_char_index")


class Alignment:
    """Where the stretches stand that the model's text and the app's have in common."""

    def __init__(self, models: str, apps: str) -> None:
        self._models, self._apps = [0], [0]
        pieces = _MAY_CHANGE.split(models)
        start = at = 0
        changed = False
        for index, piece in enumerate(pieces):
            if not changed:
                found = at if apps.startswith(piece, at) else -1
            elif index == len(pieces) - 1 and apps.endswith(piece):
                found = len(apps) - len(piece)
            else:  # What follows a change is looked for, unless it may have changed too.
                found = apps.find(piece, at + 1) if piece and index % 2 == 0 else -1
            if not (changed := found < at):
                at = found + len(piece)
                self._models += (start, start + len(piece))
                self._apps += (found, at)
            start += len(piece)
        self._models.append(len(models))
        self._apps.append(len(apps))

    def to_app(self, citation: Json, keys: Iterable[str]) -> None:
        _move(citation, keys, self._models, self._apps)

    def to_model(self, citation: Json, keys: Iterable[str]) -> None:
        _move(citation, keys, self._apps, self._models)


def _move(citation: Json, keys: Iterable[str], here: list[int], there: list[int]) -> None:
    for key in keys:
        if type(offset := citation.get(key)) is int and offset >= 0:
            index = bisect_right(here, offset) - 1
            citation[key] = min(
                [there[index] + offset - here[index], *there[index + 1 : index + 2]]
            )


class Annotated(Place):
    """An answer's text once more. What it turns into moves the offsets of its `annotations`."""

    __slots__ = ("_annotations",)

    def __init__(self, text: str, annotations: Sequence[Json]) -> None:
        super().__init__([text], 0, "text")
        self._annotations = [each.get("url_citation") or each for each in annotations]

    def put(self, text: str) -> None:
        if text != self.text:
            alignment = Alignment(self.text, text)
            for annotation in self._annotations:
                alignment.to_app(annotation, _IN_THE_ANSWER)


class Documents:
    """A Messages request's documents, in order, whose characters a citation may count."""

    def __init__(self) -> None:
        self._sources: list[tuple[Any, object]] = []
        self._alignments: dict[int, Alignment] = {}
        self.resent: list[Json] = []
        """The citations in the request's history."""

    def add(self, source: Any) -> None:
        """Take note of a document's source before it is masked in place."""
        self._sources.append((source, source.get("data") if source.get("type") == "text" else None))

    def to_app(self, citation: Json) -> None:
        if alignment := self._alignment(citation):
            alignment.to_app(citation, _IN_A_DOCUMENT)

    def to_model(self) -> None:
        """Make the resent citations what the model wrote, now that the documents are masked."""
        for citation in self.resent:
            if alignment := self._alignment(citation):
                alignment.to_model(citation, _IN_A_DOCUMENT)

    def _alignment(self, citation: Json) -> Alignment | None:
        index = citation.get("document_index")
        if type(index) is not int or not 0 <= index < len(self._sources):
            return None
        source, given = self._sources[index]
        if index not in self._alignments and isinstance(given, str):
            self._alignments[index] = Alignment(source["data"], given)
        return self._alignments.get(index)
