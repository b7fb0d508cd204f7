"""OpenAI's Chat Completions and Embeddings."""

from collections.abc import Collection
from typing import Any

from garim.formats.json_values import Json
from garim.formats.providers.events import DONE
from garim.formats.providers.shapes import (
    Fields,
    Found,
    Shape,
    annotations,
    anything,
    arguments,
    code,
    file_name,
    inline_file,
    kept,
    keywords,
    labelled,
    signed,
    text,
    typed,
    unchecked,
)
from garim.formats.providers.streams import Carrier, Channel, EventStream

FILE = Fields(
    file_data=inline_file,
    filename=file_name,
    file_id=unchecked("remote_files", code),
    file_url=unchecked("remote_files", text),
)
_PART = typed(
    {
        "text": Fields(text=text),
        "refusal": Fields(refusal=text),
        "image_url": unchecked("images", Fields(image_url=kept)),
        "input_audio": unchecked("audio", Fields(input_audio=kept)),
        "file": Fields(file=FILE),
    }
)
_FUNCTION = Fields("name", arguments=arguments(), input=arguments())
_CALL = Fields("extra_content", function=_FUNCTION, custom=_FUNCTION)
_SPOKEN: dict[str, Shape] = {
    "refusal": text,
    "reasoning": text,
    "reasoning_content": text,
    "reasoning_details": Fields("data signature format", text=signed, summary=text),
    "tool_calls": _CALL,
    "function_call": _FUNCTION,
}
_TOOL = Fields("name", description=text)

REQUEST = Fields(
    "model stream stream_options seed max_tokens max_completion_tokens reasoning_effort verbosity "
    "service_tier prompt_cache_retention prompt_cache_options logit_bias tool_choice function_call",
    messages=Fields(
        "tool_call_id",
        content=_PART,
        annotations=anything,
        name=labelled,
        audio=unchecked("audio", code),
        **_SPOKEN,
    ),
    tools=typed(
        {"function custom": Fields(function=_TOOL, custom=_TOOL)},
        other=unchecked("hosted_tools", anything),
    ),
    functions=_TOOL,
    response_format=Fields(json_schema=_TOOL),
    prediction=Fields(content=_PART),
    stop=text,
    user=labelled,
    modalities=keywords(audio="audio"),
    audio=unchecked("audio", code),
    logprobs=unchecked("logprobs", code),
    top_logprobs=unchecked("logprobs", code),
    web_search_options=unchecked("hosted_tools", anything),
)


def logprobs(holder: Any, key: Any, found: Found) -> None:
    """Emptied unless they are allowed, in case a provider sends them unasked."""
    if holder[key] and "logprobs" not in found.allowed:
        holder[key] = [] if isinstance(holder[key], list) else None


_SAID = Fields(
    content=anything,
    annotations=annotations("content"),
    audio=Fields("expires_at", data=unchecked("audio"), transcript=text),
    **_SPOKEN,
)
_HEAD = "object created model system_fingerprint service_tier usage obfuscation timings"
REPLY = Fields(
    _HEAD, choices=Fields("finish_reason", message=_SAID, delta=_SAID, logprobs=logprobs)
)


def _texts_or_token_ids(holder: Any, key: Any, found: Found) -> None:
    value = holder[key]
    readable = all(isinstance(item, str) for item in value) if isinstance(value, list) else True
    (text if readable else unchecked("token_ids", code))(holder, key, found)


EMBEDDINGS_REQUEST = Fields("model encoding_format", input=_texts_or_token_ids, user=labelled)
EMBEDDINGS_REPLY = Fields(_HEAD, data=Fields("object", embedding=kept))

_REPEATED = ("id", "type", "name", "format")
_ENVELOPE = ("id", "object", "created", "model", "system_fingerprint", "service_tier")
_BARE_CHUNK = frozenset([*_ENVELOPE, "choices"])


def instruct(request: Json, instruction: str) -> None:
    """Add to the first system message, since some chat templates take only one."""
    messages = request["messages"]
    if messages and messages[0].get("role") in ("system", "developer"):
        messages[0]["content"] = appended(messages[0].get("content"), instruction)
    else:
        messages.insert(0, {"role": "system", "content": instruction})


def appended(content: Any, instruction: str) -> Any:
    """Return a string or a list of text parts with the instruction at its end."""
    if isinstance(content, list):
        return [*content, {"type": "text", "text": instruction}]
    return f"{content}\n\n{instruction}" if content else instruction


class ChatStream(EventStream):
    """Every string in a delta is a streamed text, and leaves in chunks of its own.

    Lists, such as tool calls, are put together and leave whole, before their choice finishes.
    """

    named = False

    def __init__(self, found: Found) -> None:
        super().__init__(found)
        self._envelope: Json = {}
        self._unfinished: dict[int, Json] = {}
        """What is held for each choice that is still being written."""
        self._last: tuple[Json, Channel] | None = None
        """The last chunk without its text, if it said nothing else, and where that text went."""

    def _read(self, event: Json) -> None:
        if self._goes_on(event):
            return
        self._last = None
        if event is DONE:
            for index in list(self._unfinished):
                self._finish(index)
            self._events.append((event, None))
            self.ended = True
            return
        if event.get("id") and not self._envelope:
            self._envelope = {key: event[key] for key in _ENVELOPE if key in event}
            REPLY([self._envelope], 0, self._found)
        choices = event.get("choices") or []
        more = not choices or _says_more(event, _BARE_CHUNK)
        pieces: list[tuple[tuple[int, str], str]] = []
        finished = []
        for choice in choices:
            index, delta = int(choice.get("index") or 0), choice.get("delta") or {}
            self._empty(index, delta, pieces)
            if choice.get("finish_reason"):
                finished.append(index)
            more = more or any(delta.values()) or _says_more(choice, ("index", "delta"))
        if more and not finished:
            self._whole(event, REPLY)
        for channel, piece in pieces:
            if channel not in self._open:
                self._open[channel] = ("text", _carrier(*channel))
            self._piece(channel, piece)
        if finished:
            for index in finished:
                self._finish(index)
            self._whole(event, REPLY)
        elif not more and len(pieces) == len(choices) == 1:
            self._last = (event, pieces[0][0])
        waiting = self._open or any(self._unfinished.values())
        self.ended = (self.ended or bool(finished)) and not waiting

    def _goes_on(self, event: Json) -> bool:
        """Take a chunk that differs from the last only in its piece of text, as nearly all do."""
        event.pop("obfuscation", None)
        if self._last is None or not event.get("choices"):
            return False
        blank, channel = self._last
        delta, key = event["choices"][0].get("delta") or {}, channel[1]
        if type(piece := delta.get(key)) is not str:
            return False
        delta[key] = ""
        if event == blank:
            self._piece(channel, piece)
            return True
        delta[key] = piece
        return False

    def _empty(self, index: int, delta: Json, pieces: list[tuple[tuple[int, str], str]]) -> None:
        """Move the delta's text to `pieces`, and the rest of what it says to what is held."""
        held = self._unfinished.setdefault(index, {})
        for key, value in list(delta.items()):
            if not value or key == "role":
                continue
            if key == "audio":
                if transcript := value.pop("transcript", None):
                    pieces.append(((index, "transcript"), transcript))
            elif type(value) is str and key.isidentifier() and key.isascii():
                pieces.append(((index, key), value))
                delta[key] = ""
            else:
                _merge(held, {key: delta.pop(key)})

    def _finish(self, index: int) -> None:
        self._close(lambda channel: channel[0] == index)
        if held := self._unfinished.pop(index, None):
            for number, call in enumerate(held.get("tool_calls", ())):
                call["index"] = number
            self._whole(_chunk(index, held), REPLY)
            if cited := held.get("annotations"):
                self._annotated((index, "content"), cited)

    def _completed(self, events: list[Json]) -> list[Json]:
        return [self._envelope | event if "choices" in event else event for event in events]


def _chunk(index: int, delta: Json) -> Json:
    return {"choices": [{"index": index, "delta": delta, "finish_reason": None}]}


def _carrier(index: int, key: str) -> Carrier:
    def carrier(piece: str) -> tuple[Json, Json, str]:
        holder = {key: piece}
        return _chunk(index, {"audio": holder} if key == "transcript" else holder), holder, key

    return carrier


def _says_more(part: Json, plain: Collection[str]) -> bool:
    return any(value for key, value in part.items() if key not in plain)


def _merge(whole: Json, piece: Json) -> None:
    for key, value in piece.items():
        if isinstance(value, dict):
            _merge(whole.setdefault(key, {}), value)
        elif isinstance(value, list):
            items = whole.setdefault(key, [])
            for item in value:
                if (begun := _continued(items, item)) is None:
                    items.append(item)
                else:
                    _merge(begun, item)
        elif whole.get(key) is None:
            whole[key] = value
        elif isinstance(value, str) and not (key in _REPEATED and value == whole[key]):
            whole[key] += value


def _continued(items: list[Any], item: Any) -> Json | None:
    """Find the item that this one adds to. Some providers number none, and some number all 0."""
    if not isinstance(item, dict) or str(item.get("type")).endswith("citation"):
        return None
    for begun in reversed(items):
        if begun.get("index") == item.get("index"):
            same = all(item.get(key) in (None, "", begun.get(key)) for key in ("id", "type"))
            return begun if same else None
    return None
