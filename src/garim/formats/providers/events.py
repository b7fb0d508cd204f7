"""Server-sent events whose data is JSON."""

import re

import orjson

from garim.errors import GarimError
from garim.formats.json_values import Json

DONE: Json = {"type": "[DONE]"}
"""Stands for the line that ends a Chat Completions stream. Compare by identity."""

MISSHAPEN = (AttributeError, LookupError, TypeError, ValueError, OverflowError, RecursionError)
"""What reading JSON of an unexpected shape raises."""

MAX_EVENT_BYTES = 64 * 2**20
_OLD_LINE_END = re.compile(rb"\r\n?")


class ProviderError(GarimError):
    """The model's provider failed. The message holds none of the provider's words."""

    def __init__(self, message: str, *, timed_out: bool = False) -> None:
        super().__init__(message)
        self.timed_out = timed_out


class EventReader:
    """Takes bytes as they arrive, cut anywhere. An unfinished event is never returned."""

    def __init__(self) -> None:
        self._rest = bytearray()
        self._after_return = False

    def feed(self, data: bytes) -> list[Json]:
        if self._after_return:
            data = data.removeprefix(b"\n")
        self._after_return = data.endswith(b"\r")
        if b"\r" in data:
            data = _OLD_LINE_END.sub(b"\n", data)
        start = max(len(self._rest) - 1, 0)
        self._rest += data
        end = self._rest.rfind(b"\n\n", start)
        if end < 0:
            if len(self._rest) > MAX_EVENT_BYTES:
                raise ProviderError(f"the provider sent an event over {MAX_EVENT_BYTES >> 20} MiB")
            return []
        blocks = bytes(self._rest[:end]).split(b"\n\n")
        del self._rest[: end + 2]
        events = []
        for block in blocks:
            try:  # Nearly every event ends in its only data line, and that is quick to read.
                event = orjson.loads(block.partition(b"data:")[2] if block[:1] != b":" else b"")
            except orjson.JSONDecodeError:
                event = None
            if type(event) is dict or (event := _event(block)) is not None:
                events.append(event)
        return events


def json_object(data: bytes) -> Json | None:
    """Return the object that `data` spells. The parser's error, which holds `data`, is dropped."""
    try:
        value = orjson.loads(data)
    except orjson.JSONDecodeError:
        return None
    return value if isinstance(value, dict) else None


def written(event: Json, named: bool) -> bytes:
    """Write one event. A `named` one repeats its type on an `event:` line."""
    if event is DONE:
        return b"data: [DONE]\n\n"
    if named and (name := str(event.get("type", ""))).isprintable():
        return b"event: %b\ndata: %b\n\n" % (name.encode(), orjson.dumps(event))
    return b"data: %b\n\n" % orjson.dumps(event)


def _event(block: bytes) -> Json | None:
    data = b"\n".join([line[5:] for line in block.split(b"\n") if line.startswith(b"data:")])
    if data.strip() == b"[DONE]":
        return DONE
    if (event := json_object(data)) is not None or not data.strip():
        return event
    raise ProviderError("the provider sent an event that is not a JSON object")
