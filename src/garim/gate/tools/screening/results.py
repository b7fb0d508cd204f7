"""Whatever a tool gives back passes the entrance here. A field that is not known is left out."""

import base64
import json
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any
from urllib.parse import unquote

from garim.columns.rules import Layer
from garim.errors import FileRefused, InputRefused
from garim.formats.json_text import is_json
from garim.formats.json_values import Json, leaves, with_texts
from garim.formats.known import identify, split_name
from garim.formats.links import extension_of
from garim.gate.caller import Caller
from garim.gate.entrance import Entrance
from garim.gate.files import rewrite_file
from garim.gate.tools.screening.column_rules import ColumnRules
from garim.gate.tools.screening.editor import CallEditor, distinct
from garim.gate.tools.screening.embedded import to_base64
from garim.gate.tools.screening.escapes import through_escapes
from garim.gate.tools.tool import Reply, ToolResult, text_block
from garim.policy.tools import UNLISTED, ToolRule
from garim.tokens.edits import applied

_PLAIN_TYPES = ("text/plain", "text/markdown", "application/json")
_HALF_A_PAIR = re.compile("[\ud800-\udfff]")
_LINK = ("uri", "name", "title", "description", "mimeType")


class _ResultEditor(CallEditor):
    def __init__(self, entrance: Entrance) -> None:
        super().__init__(entrance)
        self._entrance = entrance

    def encoded(self, found: Mapping[int, str | bytes]) -> dict[int, str]:
        texts = {index: it for index, it in found.items() if isinstance(it, str)}
        masked = zip(texts, self.texts(list(texts.values())), strict=True)
        changed = {index: to_base64(text) for index, text in masked if text != texts[index]}
        for index, data in found.items():
            if isinstance(data, bytes):
                try:
                    changed[index] = to_base64(self.file("file", data))
                except FileRefused as refusal:
                    changed[index] = _withheld(refusal)
        return changed

    def linked(self, name: str, data: bytes) -> bytes:
        try:
            return self.file(name, data)
        except FileRefused as refusal:
            return _withheld(refusal).encode()

    def file(self, name: str, data: bytes) -> bytes:
        return rewrite_file(self._entrance, name, data).data


class Incoming:
    """One reply's worth of masking, under one audit row.

    `seen` is told of each URI as the model will know it and as the connector does.
    """

    def __init__(
        self,
        caller: Caller,
        name: str,
        rule: ToolRule = UNLISTED,
        seen: Callable[[str, str], object] = lambda shown, real: None,
    ) -> None:
        self.entrance = Entrance(caller, "tool_result", action="read")
        self.entrance.detail["tool"] = name
        self._editor = _ResultEditor(self.entrance)
        self._layer = Layer.of(f"tool:{name}", rule) if rule.has_rules else None
        self._seen = seen

    def result(self, reply: Reply) -> ToolResult:
        """Mask a reply, and commit."""
        find, holds = self.entrance.screens.syntax.find, self.entrance.caller.scope.holds
        if given := {mention.token for text in reply.given for mention in find(text)}:
            self.entrance.keeps = lambda token: token in given and holds(token)
        raw = [block["text"] for block in reply.content if block["type"] == "text"]
        texts, data = self._texts_and_data(raw, reply.data, error=reply.state != "sent")
        masked = iter(texts)
        content = [
            text_block(next(masked)) if block["type"] == "text" else self.block(block)
            for block in reply.content
        ]
        if not content and data is not None:
            content = [text_block(json.dumps(data, ensure_ascii=False))]
        text = "\n".join(map(_as_text, content))
        if _HALF_A_PAIR.search(text):
            raise InputRefused("it is not valid text, since it holds half of a surrogate pair")
        return ToolResult(self.entrance.admit(text, outcome=reply.state), data, content)

    def text(self, text: str) -> str:
        """Mask a text, and the JSON, base64 and files in it."""
        return self._masked([text])[0] or ""

    def words(self, text: str) -> str:
        """Mask a text that is no record, so that column rules have no say in it."""
        return self._editor.texts([text])[0]

    def prose(self, value: Any) -> Any:
        """Mask descriptions and schemas by shape and dictionary, which spares ordinary words."""
        texts = [leaf.text for leaf in leaves(value, numbers=False)]
        edits = through_escapes(partial(self.entrance.net_edits, self.entrance.kinds), texts)
        return with_texts(value, applied(texts, edits), numbers=False) if edits else value

    def block(self, block: Json) -> Json:
        """Mask one MCP content block."""
        match block["type"]:
            case "text":
                return text_block(self.text(block["text"]))
            case "resource":
                return {"type": "resource", "resource": self.contents(block["resource"])}
            case "resource_link":
                return {"type": "resource_link", **self.links([block])[0]}
            case "image" | "audio":
                try:
                    data = self._editor.file(_name_for(block), _decoded(block["data"]))
                except FileRefused as refusal:
                    return text_block(_withheld(refusal))
                media = self.prose(block["mimeType"])
                return {"type": block["type"], "data": to_base64(data), "mimeType": media}
        return text_block("(content of a type that cannot be checked was withheld)")

    def contents(self, resource: Json) -> Json:
        """Mask the text or the file that a resource holds."""
        media = resource.get("mimeType", "text/plain")
        shown = self.links([resource])[0]
        try:
            if "text" not in resource:
                data = _decoded(resource["blob"])
                if self._is_ruled(text := data.decode(errors="replace")):
                    return shown | {"blob": to_base64(self.text(text))}
                return shown | {"blob": to_base64(self._editor.file(_name_for(resource), data))}
            if media.startswith(_PLAIN_TYPES) or self._is_ruled(resource["text"]):
                return shown | {"text": self.text(resource["text"])}
            name = _name_for(resource, textual=True)
            return shown | {"text": self._editor.file(name, resource["text"].encode()).decode()}
        except FileRefused as refusal:
            return shown | {"mimeType": "text/plain", "text": _withheld(refusal)}

    def links(self, resources: Sequence[Json]) -> list[Json]:
        """Mask what names and describes each resource. A URI with nothing to hide is unchanged."""
        readable = [
            {key: unquote(each[key]) if key == "uri" else each[key] for key in _LINK if key in each}
            for each in resources
        ]
        plain = [text for each in readable for text in each.values()]
        texts = iter(applied(plain, self._editor.edits(plain, {})))
        masked = [{key: next(texts) for key in each} for each in readable]
        for real, before, shown in zip(resources, readable, masked, strict=True):
            if shown["uri"] == before["uri"]:
                shown["uri"] = real["uri"]
            self._seen(shown["uri"], real["uri"])
        return masked

    def _texts_and_data(self, raw: list[str], data: Any, error: bool) -> tuple[list[str], Any]:
        retell = _retelling(raw, data)
        if data is None or retell:
            texts = [text or "" for text in self._masked(raw, error)]
            return texts, retell(texts[0]) if retell else None
        *texts, data = self._masked([*raw, data], error)
        if self.entrance.detail.get("rules"):
            # Prose beside ruled data tells it again, where no rule can reach.
            retold = json.dumps(data, ensure_ascii=False)
            texts = [t if is_json(r) else retold for r, t in zip(raw, texts, strict=True)]
        return [text or "" for text in texts], data

    def _masked(self, values: Sequence[Any], error: bool = False) -> list[Any]:
        if self._layer is None:
            return self._editor.values(values)
        return ColumnRules(self.entrance, self._layer, error)(self._editor, values)

    def _is_ruled(self, text: str) -> bool:
        return self._layer is not None and is_json(text)


def masked_listing(caller: Caller, entries: list[Any]) -> list[Any]:
    """Mask what connectors say of themselves. It is audited if it held a personal value."""
    if not entries:
        return entries
    incoming = Incoming(caller, "(listing)")
    masked: list[Any] = incoming.prose(entries)
    if incoming.entrance.masked:
        incoming.entrance.commit()
    return masked


def _name_for(resource: Json, textual: bool = False) -> str:
    by_type = extension_of(resource.get("mimeType", "").partition(";")[0].strip())
    for extension in (by_type, split_name(resource.get("uri", ""))[1]):
        if extension and identify(f"file{extension}", b""):
            return f"file{extension}"
    return "file.txt" if textual else "file.bin"


def _retelling(texts: Sequence[str], data: Any) -> Callable[[str], Any] | None:
    """Servers give one result twice, as text and as data. Return how the data follows from it."""
    if data is None or len(texts) != 1:
        return None
    if data == {"result": texts[0]}:
        return lambda text: {"result": text}
    with suppress(ValueError, RecursionError):
        if isinstance(data, dict) and json.loads(texts[0]) == data:
            return partial(json.loads, object_pairs_hook=distinct)
    return None


def _decoded(encoded: str) -> bytes:
    with suppress(ValueError):
        return base64.b64decode(encoded)
    raise FileRefused("it is not valid base64")


def _withheld(refusal: FileRefused) -> str:
    return f"(a file was withheld: {refusal})"


def _as_text(block: Json) -> str:
    inner = block.get("resource", block)
    fields: Sequence[str] = [inner[key] for key in ("name", "uri", "mimeType") if key in inner]
    return str(inner.get("text", f"({block['type']}: {', '.join(fields)})"))
