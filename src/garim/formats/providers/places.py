"""The places in a request, a reply or an event where text lives. Each takes its new text back."""

import base64
import re
from collections.abc import Hashable
from typing import Any, Literal

import orjson

from garim.errors import InputRefused
from garim.formats.json_values import Json
from garim.formats.links import extension_of

type Use = Literal["text", "data", "arguments", "signed", "file"]
"""`data` is JSON that the API leaves open. `signed` text must come back exactly as it was."""

_DATA_URL = re.compile(r"data:([^,;]*)[^,]*;base64,")


class Place:
    """The string at `holder[key]`. For arguments, `name` is the tool; for text, the field."""

    __slots__ = ("continues", "holder", "key", "name", "text", "use")

    def __init__(self, holder: Any, key: Any, use: Use, name: str = "") -> None:
        self.holder = holder
        self.key = key
        self.use = use
        self.name = name
        self.text: str = self._read()
        self.continues = False
        """Whether it is a message's text part that directly follows another."""

    def put(self, text: str) -> None:
        self.holder[self.key] = text

    def _read(self) -> Any:
        return self.holder[self.key]


class Value(Place):
    """Any value, read as JSON text."""

    __slots__ = ()

    def put(self, text: str) -> None:
        if text != self.text:
            self.holder[self.key] = orjson.loads(text)

    def _read(self) -> str:
        return _json_text(self.holder[self.key])


class Member(Place):
    """An object's key with its value, read as JSON text, so that the key is checked too."""

    __slots__ = ()

    def put(self, text: str) -> None:
        if text != self.text:
            changed = orjson.loads(text)
            if self.key not in changed:
                del self.holder[self.key]
            self.holder.update(changed)

    def _read(self) -> str:
        return _json_text({self.key: self.holder[self.key]})


class Piece(Place):
    """Part of a streamed text. All with one `channel` form that text, up to the `last`."""

    __slots__ = ("channel", "last")

    def __init__(self, holder: Json, key: str, use: Use, channel: Hashable, last: bool) -> None:
        super().__init__(holder, key, use)
        self.channel = channel
        self.last = last


class InlineFile(Place):
    """A file in base64. Its text is the encoded data, a line break, and its name."""

    __slots__ = ()

    def unpacked(self) -> tuple[str, bytes]:
        """Return a name that tells the format, and the bytes."""
        encoded, name = self.holder[self.key], self.holder.get("filename") or "file"
        head = _DATA_URL.match(encoded)
        media_type = head[1] if head else self.holder.get("media_type")
        if "." not in name and isinstance(media_type, str):
            name += extension_of(media_type)
        try:
            bare = "".join(encoded[head.end() if head else 0 :].split())
            return name, base64.b64decode(bare + "=" * (-len(bare) % 4), validate=True)
        except ValueError:
            raise InputRefused("an inline file is not valid base64") from None

    def packed(self, name: str, data: bytes) -> str:
        """Return the text that stands for another file in this place."""
        head = _DATA_URL.match(self.text)
        media_type = head[1] if head and re.fullmatch(r"[a-z]+/[\w.+-]+", head[1], re.A) else ""
        prefix = f"data:{media_type};base64," if head else ""
        return f"{prefix}{base64.b64encode(data).decode()}\n{name}"

    def put(self, text: str) -> None:
        self.holder[self.key], _, name = text.partition("\n")
        if self.holder.get("filename"):
            self.holder["filename"] = name

    def _read(self) -> str:
        name = self.holder.get("filename") or ""
        if not isinstance(name, str) or not isinstance(self.holder[self.key], str):
            raise InputRefused("an inline file and its name must be strings")
        return f"{self.holder[self.key]}\n{name}"


def _json_text(value: object) -> str:
    try:
        return orjson.dumps(value).decode()
    except orjson.JSONEncodeError:
        raise InputRefused("the JSON is nested too deeply") from None
