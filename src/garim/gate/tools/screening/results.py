"""Whatever a tool gives back passes the entrance here. A field that is not known is left out."""

import base64
import binascii
import json
import re
from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Any
from urllib.parse import unquote

from garim.columns.rules import Layer
from garim.errors import FileRefused
from garim.formats.json_values import leaves, with_texts
from garim.formats.known import identify, split_name
from garim.formats.links import extension_of
from garim.gate.caller import Caller
from garim.gate.entrance import Entrance
from garim.gate.files import rewrite_file
from garim.gate.passage import applied
from garim.gate.tools.screening.column_rules import masked_by_rules
from garim.gate.tools.screening.escapes import Edits, through_escapes
from garim.gate.tools.screening.keyed import by_keys
from garim.gate.tools.screening.nested import Nested, as_json_text
from garim.gate.tools.tool import Json, Reply, ToolResult, text_block
from garim.policy.tools import UNLISTED, ToolRule

_PLAIN_TYPES = ("text/plain", "text/markdown", "application/json")
_KEY = re.compile(r"[a-z]\w*", re.ASCII)
_LABELLED_ID = re.compile(r"[a-z]\w*: [0-9a-fA-F.:+TZ-]+", re.ASCII)
_LINK = ("uri", "name", "title", "description", "mimeType")


class _ReplyEntrance(Entrance):
    def keyed_edits(self, texts: Sequence[str], keys: Sequence[str | None]) -> Edits:
        return by_keys(self, self.kinds, partial(self._sparing_code, keys), texts, keys)

    def _sparing_code(self, keys: Sequence[str | None], texts: Sequence[str]) -> Edits:
        """Guess no name in a key such as `max`, or in a labelled id. All else still applies."""
        code = [
            index
            for index, (key, text) in enumerate(zip(keys, texts, strict=True))
            if (_LABELLED_ID if key else _KEY).fullmatch(text)
        ]
        prose = list(texts)
        for index in code:
            prose[index] = ""
        edits = self.edits(prose)
        found = self.edits([texts[index] for index in code], guess_names=False) if code else {}
        return edits | {code[at]: changes for at, changes in found.items()}

    def edits(self, texts: Sequence[str], *options: Any, **named: Any) -> Edits:
        plain = super().edits
        return through_escapes(lambda read: plain(read, *options, **named), texts)

    def net_edits(self, kinds: Collection[str], texts: Sequence[str]) -> Edits:
        return through_escapes(partial(super().net_edits, kinds), texts)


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
        self.entrance = _ReplyEntrance(caller, "tool_result", action="read")
        self.entrance.detail["tool"] = name
        ruled = rule.rules or rule.unknown_column_action
        self._layer = Layer.of(f"tool:{name}", rule) if ruled else None
        self._seen = seen

    def result(self, reply: Reply) -> ToolResult:
        """Mask a reply, and commit."""
        raw = [block["text"] for block in reply.content if block["type"] == "text"]
        texts, data = self.value([raw, reply.data], ruled=reply.state == "sent")
        if data is not None and self.entrance.detail.get("rules"):
            # Prose beside ruled data tells it again, where no rule can reach.
            retold = json.dumps(data, ensure_ascii=False)
            texts = [t if as_json_text(r) else retold for r, t in zip(raw, texts, strict=True)]
        masked = (text or "" for text in texts)
        content = [
            text_block(next(masked)) if block["type"] == "text" else self.block(block)
            for block in reply.content
        ]
        if not content and data is not None:
            content = [text_block(json.dumps(data, ensure_ascii=False))]
        text = "\n".join(map(_as_text, content))
        return ToolResult(self.entrance.admit(text, outcome=reply.state), data, content)

    def value(self, value: Any, ruled: bool = False) -> Any:
        """Mask JSON, and the JSON, base64 text and files inside its strings."""
        nested = Nested(lambda data: self._file("file", data))
        opened = nested.opened(value)
        if ruled and self._layer:
            return nested.closed(masked_by_rules(self.entrance, self._layer, opened))
        return nested.closed(self.entrance.json(opened))

    def prose(self, value: Any) -> Any:
        """Mask descriptions and schemas by shape and dictionary, which spares ordinary words."""
        texts = [leaf.text for leaf in leaves(value, numbers=False)]
        edits = self.entrance.net_edits(self.entrance.kinds, texts)
        return with_texts(value, applied(texts, edits), numbers=False) if edits else value

    def block(self, block: Json) -> Json:
        """Mask one MCP content block."""
        match block["type"]:
            case "text":
                return text_block(self.value(block["text"]))
            case "resource":
                return {"type": "resource", "resource": self.contents(block["resource"])}
            case "resource_link":
                return {"type": "resource_link", **self.links([block])[0]}
            case "image" | "audio":
                try:
                    data = self._rewritten(_name_for(block), _decoded(block["data"]))
                except FileRefused as refusal:
                    return text_block(_withheld(refusal))
                media = self.prose(block["mimeType"])
                return {"type": block["type"], "data": _encoded(data), "mimeType": media}
        return text_block("(content of a type that cannot be checked was withheld)")

    def contents(self, resource: Json) -> Json:
        """Mask the text or the file that a resource holds."""
        media = resource.get("mimeType", "text/plain")
        shown = self.links([resource])[0]
        try:
            if "text" not in resource:
                data = _decoded(resource["blob"])
                if self._is_ruled(text := data.decode(errors="replace")):
                    return shown | {"blob": _encoded(self.value(text, ruled=True).encode())}
                return shown | {"blob": _encoded(self._rewritten(_name_for(resource), data))}
            if media.startswith(_PLAIN_TYPES) or self._is_ruled(resource["text"]):
                return shown | {"text": self.value(resource["text"], ruled=True) or ""}
            name = _name_for(resource, textual=True)
            return shown | {"text": self._rewritten(name, resource["text"].encode()).decode()}
        except FileRefused as refusal:
            return shown | {"mimeType": "text/plain", "text": _withheld(refusal)}

    def links(self, resources: Sequence[Json]) -> list[Json]:
        """Mask what names and describes each resource. A URI with nothing to hide is unchanged."""
        readable = [
            {key: unquote(each[key]) if key == "uri" else each[key] for key in _LINK if key in each}
            for each in resources
        ]
        texts = iter(self.entrance.texts([text for each in readable for text in each.values()]))
        masked = [{key: next(texts) for key in each} for each in readable]
        for real, before, shown in zip(resources, readable, masked, strict=True):
            if shown["uri"] == before["uri"]:
                shown["uri"] = real["uri"]
            self._seen(shown["uri"], real["uri"])
        return masked

    def _is_ruled(self, text: str) -> bool:
        return self._layer is not None and as_json_text(text) is not None

    def _file(self, name: str, data: bytes) -> str:
        try:
            return _encoded(self._rewritten(name, data))
        except FileRefused as refusal:
            return _withheld(refusal)

    def _rewritten(self, name: str, data: bytes) -> bytes:
        return rewrite_file(self.entrance, name, data).data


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


def _decoded(encoded: str) -> bytes:
    try:
        return base64.b64decode(encoded)
    except (binascii.Error, ValueError):
        raise FileRefused("it is not valid base64") from None


def _encoded(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _withheld(refusal: FileRefused) -> str:
    return f"(a file was withheld: {refusal})"


def _as_text(block: Json) -> str:
    inner = block.get("resource", block)
    fields: Sequence[str] = [inner[key] for key in ("name", "uri", "mimeType") if key in inner]
    return str(inner.get("text", f"({block['type']}: {', '.join(fields)})"))
