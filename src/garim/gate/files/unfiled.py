"""Texts and values that are in no file, read as a JSON file is, so that one rule decides."""

import re
import secrets
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from itertools import zip_longest
from typing import Any, NamedTuple

from garim.detect.names.word_lists import COMMON_SURNAMES
from garim.errors import InputRefused
from garim.formats.codings import JSON_STRING, VERBATIM, Coding
from garim.formats.draft import Draft, Piece
from garim.formats.json_text import is_json, read_json
from garim.formats.json_values import leaves, with_texts
from garim.formats.links import read_value
from garim.formats.walk import Fields, Walk
from garim.gate.entrance import Entrance
from garim.gate.exit import Exit
from garim.gate.files.editors import PassageEditor
from garim.gate.files.fields import known_by
from garim.gate.files.held import refusals
from garim.tokens.edits import applied

_BOUNDARY = f"\0{secrets.token_hex(16)}\0"
_UNICODE_ESCAPE = re.compile(r"\\u[0-9a-fA-F]{4}")
_KOREAN_NAME = re.compile(f"(?:[{COMMON_SURNAMES}]|남궁|황보|제갈|선우|독고)[가-힣]{{2}}")
_OF_A_PERSON = frozenset({"phone", "email", "address", "birthdate", "rrn", "ssn", "passport"})


class KeyedEditor(PassageEditor):
    """For what programs exchange, where a repository, a label and a file have a `name` too.

    Under that key alone, a value is someone's if it is shaped as a Korean name or, on the way in,
    if other keys are about a person.
    """

    def positioned(self, texts: Sequence[str], fields: Fields) -> dict[str, dict[int, str]]:
        keys = set(fields.values())
        bare = {key for key in keys if key.lower() == "name"}
        if bare and (self.leaving or not any(map(_is_of_a_person, keys))):
            fields = {
                index: key
                for index, key in fields.items()
                if key not in bare or _KOREAN_NAME.fullmatch(texts[index])
            }
        return super().positioned(texts, fields)


def _is_of_a_person(key: str) -> bool:
    known = known_by(key)
    return known is not None and known.kind in _OF_A_PERSON


class Stretch(NamedTuple):
    """A part of a text that is JSON, or else is one value stored in `coding`."""

    start: int
    end: int
    is_json: bool
    coding: Coding = VERBATIM


def _whole(text: str) -> list[Stretch]:
    if is_json(text):
        return [Stretch(0, len(text), True)]
    return [Stretch(0, len(text), False, JSON_STRING if _UNICODE_ESCAPE.search(text) else VERBATIM)]


def rewrite_texts(
    walk: Walk,
    texts: Sequence[str],
    fields: Sequence[str] = (),
    stretches: Callable[[str], Iterable[Stretch]] = _whole,
) -> list[str]:
    """Return the texts with the edits of the walk's editor, made in one batch, and no other change.

    JSON is read as JSON. Any other text is named by its item of `fields`, if there is one.
    """
    if not texts:
        return []
    draft, offset = Draft(_BOUNDARY.join(texts)), 0
    with suppress(RecursionError), refusals():
        for text, field in zip_longest(texts, fields, fillvalue=""):
            for start, end, json, coding in stretches(text):
                piece = Piece(offset + start, offset + end, coding)
                if json:
                    read_json(draft.within(piece), walk)
                else:
                    read_value(draft, piece, walk, field)
            offset += len(text) + len(_BOUNDARY)
        return draft.rewrite(walk).split(_BOUNDARY)
    raise InputRefused("a text holds JSON that is nested too deeply")


def rewrite_value(passage: Entrance | Exit, value: object) -> Any:
    """Return a value made of dicts and lists with every key, string and long number checked.

    A key names what stands under it, as a heading does. What is not changed keeps its type.
    """
    found = leaves(value)
    texts = [leaf.text for leaf in found]
    fields = {at: leaf.key for at, leaf in enumerate(found) if leaf.key}
    edits = KeyedEditor(passage).edits(texts, fields)
    return with_texts(value, applied(texts, edits)) if edits else value
