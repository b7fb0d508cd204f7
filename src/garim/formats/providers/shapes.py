"""The terms in which each API's table is written, and the one walk that reads those tables.

Whatever a table does not list is checked as data, so a field that an API adds is never missed.
"""

import re
from collections.abc import Callable, Collection, Mapping
from itertools import pairwise
from typing import Any

from garim.errors import InputRefused
from garim.formats.providers.citations import Annotated, Documents
from garim.formats.providers.places import InlineFile, Member, Place, Use, Value


class Found(list[Place]):
    """The places met so far. `allowed` holds the words under a model's `allow:`."""

    def __init__(
        self, allowed: Collection[str], model: str, documents: Documents | None = None
    ) -> None:
        super().__init__()
        self.documents = documents or Documents()
        self.allowed = allowed
        self.model = model
        self.used: set[str] = set()
        """The allowed words that were needed."""
        self.stored_ids: list[tuple[str, bool]] = []
        """Ids of what the provider keeps, and whether each must be known to the gate."""

    def require(self, word: str) -> None:
        if word not in self.allowed:
            what = UNCHECKED.get(word, f'content of the unknown type "{word}"')
            raise InputRefused(
                f"the gate cannot check {what}; leave that out, or accept the risk with "
                f"allow: [{word}] under models.{self.model} in the policy"
            )
        self.used.add(word)


type Shape = Callable[[Any, Any, Found], None]
"""Adds the places in `holder[key]`. Given a list, a shape applies to each of its items."""

UNCHECKED = {
    "images": "images",
    "audio": "audio",
    "video": "video",
    "remote_files": "files that are given by id or by URL (send them inline)",
    "encoded_files": "a file in base64 inside an unknown field (send it as a file part)",
    "token_ids": "token ids (send text; in LangChain, set check_embedding_ctx_length=False)",
    "logprobs": "logprobs, which spell the reply out again",
    "hosted_tools": "tools that the provider runs",
}

# An id, a signature or a keyword has no space, no @ and no Hangul, and is more than a number.
_CODE = re.compile(r"(?![A-Za-z_:+-]*(?:\d[.-]?){9,}\Z|(?:\d+\.){3})[\w.:/+=,~-]*", re.A).fullmatch
_TYPE_NAME = re.compile(r"[a-z_]{1,60}(?:_20\d\d_?\d\d_?\d\d)?").fullmatch
_SHORTEST_PERSONAL_NUMBER = 100_000


def kept(holder: Any, key: Any, found: Found) -> None:
    """Passes as it is."""


def data(holder: Any, key: Any, found: Found) -> None:
    """Open JSON, in which every key, string and long number is checked."""
    if isinstance(key, int):
        found.append(Value(holder, key, "data"))
    elif not (_CODE(key) and _is_empty_of_text(holder[key])):
        found.append(Member(holder, key, "data"))


def code(holder: Any, key: Any, found: Found) -> None:
    """Ids, keywords and counts, which must not change. One that reads as anything else is text."""
    value = holder[key]
    if type(value) is str:
        if not _CODE(value):
            found.append(Place(holder, key, "text"))
    elif type(value) is list:
        for index in range(len(value)):
            code(value, index, found)
    elif type(value) is dict:
        for name in value:
            (code if _CODE(name) else data)(value, name, found)


def _string(use: Use, labelled: bool = False) -> Shape:
    def shape(holder: Any, key: Any, found: Found) -> None:
        value = holder[key]
        if type(value) is str:
            if value:
                found.append(Place(holder, key, use, key if labelled and type(key) is str else ""))
        elif type(value) is list:
            for index in range(len(value)):
                shape(value, index, found)
        elif value is not None:
            data(holder, key, found)

    return shape


text = _string("text")
signed = _string("signed")
labelled = _string("text", labelled=True)
"""Text that its field's name may give away, such as a participant's `name`."""


def annotations(beside: str) -> Shape:
    """A reply's citations, which count the characters of the field `beside` them."""

    def shape(holder: Any, key: Any, found: Found) -> None:
        anything(holder, key, found)
        if holder[key] and type(holder.get(beside)) is str:
            found.append(Annotated(holder[beside], holder[key]))

    return shape


def inline_file(holder: Any, key: Any, found: Found) -> None:
    if holder[key] is not None:
        found.append(InlineFile(holder, key, "file"))


def file_name(holder: Any, key: Any, found: Found) -> None:
    """Checked with its file, if that is here."""
    if holder.get("file_data") is None:
        text(holder, key, found)


def arguments(tool: str | None = None, hosted: bool = False) -> Shape:
    """What a tool is called with. The tool's name is `tool`, or else stands beside them."""

    def shape(holder: Any, key: Any, found: Found) -> None:
        if holder[key]:
            place = Place if type(holder[key]) is str else Value
            name = tool or str(holder.get("name"))
            found.append(place(holder, key, "data" if hosted else "arguments", name))

    return shape


def stored_id(known: bool = True) -> Shape:
    """Names something that the provider keeps. Unless `known`, the gate need not have seen it."""

    def shape(holder: Any, key: Any, found: Found) -> None:
        value = holder[key]
        if value is not None:
            found.stored_ids.append((str(value), known))
            code(holder, key, found)

    return shape


def unchecked(word: str, then: Shape = kept) -> Shape:
    """Refused unless the policy allows `word`. An empty or false value asks for nothing."""

    def shape(holder: Any, key: Any, found: Found) -> None:
        if holder[key] or (holder[key] == {}):
            found.require(word)
            then(holder, key, found)

    return shape


def keywords(**words: str) -> Shape:
    """A list of keywords, of which those named ask for what the gate cannot check."""

    def shape(holder: Any, key: Any, found: Found) -> None:
        for ending, word in words.items():
            if ending in str(holder[key]):
                found.require(word)
        code(holder, key, found)

    return shape


class Fields:
    """An object. `codes` names the fields that are `code`. A string in its place is text."""

    def __init__(self, codes: str = "", rest: Shape = data, /, **listed: Shape) -> None:
        self._shapes = dict.fromkeys(f"{_COMMON_CODES} {codes}".split(), code) | listed
        self._rest = rest

    def field(self, name: str) -> Shape:
        return self._shapes.get(name) or (self._rest if _CODE(name) else data)

    def __call__(self, holder: Any, key: Any, found: Found) -> None:
        value = holder[key]
        if type(value) is dict:
            for name in value:
                (self._shapes.get(name) or self.field(name))(value, name, found)
        elif type(value) is list:
            for index in range(len(value)):
                self(value, index, found)
        else:
            text(holder, key, found)


def typed(shapes: Mapping[str, Shape], default: str = "", other: Shape | None = None) -> Shape:
    """Objects told apart by their `type`. Any `other` type is refused unless the policy allows it.

    A key lists several types with spaces between them. A date that ends a type is left off.
    """
    by_type = {name: shape for names, shape in shapes.items() for name in names.split()}

    def shape(holder: Any, key: Any, found: Found) -> None:
        value = holder[key]
        if type(value) is list:
            before = len(found)
            for index in range(len(value)):
                shape(value, index, found)
            if len(found) > before + 1:
                _link_text_parts(value, found[before:])
        elif type(value) is dict:
            name = str(value.get("type") or default)
            chosen = by_type.get(name) or by_type.get(name.rstrip("_0123456789")) or other
            if chosen is None and not _TYPE_NAME(name):
                raise InputRefused("a part of the request has no valid type")
            (chosen or unchecked(name, anything))(holder, key, found)
        else:
            text(holder, key, found)

    return shape


def anything(holder: Any, key: Any, found: Found) -> None:
    """Content that no table describes. Its ids and ciphertexts stay, at any depth."""
    if isinstance(key, str) and key.startswith("encrypted_"):
        code(holder, key, found)
    else:
        _ANYTHING(holder, key, found)


def _link_text_parts(parts: list[Any], places: list[Place]) -> None:
    positions = {id(part): index for index, part in enumerate(parts)}
    texts = [place for place in places if place.key == "text" and id(place.holder) in positions]
    for first, second in pairwise(texts):
        adjacent = positions[id(second.holder)] == positions[id(first.holder)] + 1
        second.continues = adjacent and first.use == second.use == "text"


def _is_empty_of_text(value: object, depth: int = 0) -> bool:
    if isinstance(value, int | float):
        return abs(value) < _SHORTEST_PERSONAL_NUMBER
    if isinstance(value, dict) and depth < 2:
        return all(_CODE(k) and _is_empty_of_text(inner, depth + 1) for k, inner in value.items())
    return not value


_COMMON_CODES = (
    "type role status id call_id index caller cache_control prompt_cache_breakpoint detail"
)
_ANYTHING = Fields(
    "tool_use_id file_id container_id item_id approval_request_id signature fingerprint "
    "created_at completed_at expires_at",
    anything,
    name=labelled,
    arguments=arguments(hosted=True),
    input=arguments(hosted=True),
)
