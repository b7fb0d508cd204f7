"""One streamed chat turn in plain terms, spelled for either API."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, NamedTuple

import orjson

from garim.formats.json_values import Json
from garim.formats.providers.events import DONE, MISSHAPEN, ProviderError, json_object

DEFAULT_MAX_TOKENS = 8192
"""Messages requires a limit."""


class ToolSchema(NamedTuple):
    """A tool as the model is told of it. `parameters` is a JSON Schema."""

    name: str
    description: str
    parameters: Mapping[str, Any]


class ToolCall(NamedTuple):
    """A finished call. `arguments` is None if the model did not write a JSON object."""

    id: str
    name: str
    arguments: Json | None


class Usage(NamedTuple):
    """What a turn took, and whether a limit on its length cut it short."""

    input_tokens: int
    output_tokens: int
    truncated: bool


@dataclass(frozen=True)
class Message:
    """Already masked. An assistant's may hold `calls`; a tool's answers the call `call_id`."""

    role: Literal["user", "assistant", "tool"]
    text: str = ""
    calls: Sequence[ToolCall] = ()
    call_id: str = ""
    failed: bool = False


class _Turn:
    """Collects what a stream says besides its text."""

    def __init__(self) -> None:
        self._calls: dict[object, dict[str, str]] = defaultdict(lambda: defaultdict(str))
        self._usage: Json = {}
        self._stop: str | None = None

    def take(self, event: Json) -> str:
        """Return the event's text."""
        if event.get("error"):
            raise ProviderError("the model's provider reported an error during its reply")
        try:
            return "" if event is DONE else self._read(event)
        except MISSHAPEN:
            pass
        raise ProviderError("the model's provider sent an event of an unknown shape")

    def finish(self) -> list[ToolCall | Usage]:
        if self._stop is None:
            raise ProviderError("the model's provider broke off its reply")
        calls = [
            ToolCall(c["id"] or f"call_{n}", c["name"], json_object(c["json"].encode() or b"{}"))
            for n, c in enumerate(self._calls.values())
        ]
        counts = self._usage
        usage = Usage(
            counts.get("prompt_tokens") or counts.get("input_tokens") or 0,
            counts.get("completion_tokens") or counts.get("output_tokens") or 0,
            self._stop in ("length", "max_tokens"),
        )
        return [*calls, usage]

    def _read(self, event: Json) -> str:
        raise NotImplementedError


class _ChatTurn(_Turn):
    path: ClassVar = "chat/completions"

    def request(
        self,
        model: str,
        system: str,
        messages: Sequence[Message],
        tools: Sequence[ToolSchema],
        max_tokens: int | None,
    ) -> Json:
        request: Json = {
            "model": model,
            "messages": [{"role": "system", "content": system}, *map(self._message, messages)],
            "stream": True,
            "stream_options": {"include_usage": True},
        }
        if tools:
            request["tools"] = [{"type": "function", "function": t._asdict()} for t in tools]
        if max_tokens:
            request["max_completion_tokens"] = max_tokens
        return request

    @staticmethod
    def _message(message: Message) -> Json:
        spelled: Json = {"role": message.role, "content": message.text}
        if message.role == "tool":
            spelled["tool_call_id"] = message.call_id
        if message.calls:
            spelled["tool_calls"] = [
                {
                    "id": id,
                    "type": "function",
                    "function": {"name": name, "arguments": orjson.dumps(given or {}).decode()},
                }
                for id, name, given in message.calls
            ]
        return spelled

    def _read(self, event: Json) -> str:
        self._usage |= event.get("usage") or {}
        text = ""
        for choice in event.get("choices") or ():
            delta = choice.get("delta") or {}
            self._stop = choice.get("finish_reason") or self._stop
            text += delta.get("content") or delta.get("refusal") or ""
            for piece in delta.get("tool_calls") or ():
                call = self._calls[piece.get("index", piece.get("id"))]
                function = piece.get("function") or {}
                call["id"] = piece.get("id") or call["id"]
                call["name"] = function.get("name") or call["name"]
                call["json"] += function.get("arguments") or ""
        return text


class _MessagesTurn(_Turn):
    path: ClassVar = "messages"

    def request(
        self,
        model: str,
        system: str,
        messages: Sequence[Message],
        tools: Sequence[ToolSchema],
        max_tokens: int | None,
    ) -> Json:
        turns: list[Json] = []
        for message in messages:
            role = "assistant" if message.role == "assistant" else "user"
            if not (blocks := self._blocks(message)):
                continue
            if turns and turns[-1]["role"] == role:
                turns[-1]["content"] += blocks
            else:
                turns.append({"role": role, "content": blocks})
        request: Json = {
            "model": model,
            "system": system,
            "messages": turns,
            "max_tokens": max_tokens or DEFAULT_MAX_TOKENS,
            "stream": True,
        }
        if tools:
            request["tools"] = [
                {"name": name, "description": description, "input_schema": parameters}
                for name, description, parameters in tools
            ]
        return request

    @staticmethod
    def _blocks(message: Message) -> list[Json]:
        if message.role == "tool":
            result = {"tool_use_id": message.call_id, "content": message.text}
            return [{"type": "tool_result", **result, "is_error": message.failed}]
        return [
            *([{"type": "text", "text": message.text}] if message.text.strip() else []),
            *(
                {"type": "tool_use", "id": id, "name": name, "input": given or {}}
                for id, name, given in message.calls
            ),
        ]

    def _read(self, event: Json) -> str:
        self._usage |= event.get("message", event).get("usage") or {}
        part = event.get("delta") or event.get("content_block") or {}
        self._stop = part.get("stop_reason") or self._stop
        if part.get("type") == "tool_use":
            self._calls[event["index"]].update(id=part["id"], name=part["name"])
        elif part.get("type") == "input_json_delta" and event["index"] in self._calls:
            self._calls[event["index"]]["json"] += part["partial_json"]
        return str(part.get("text") or "")


TURNS: dict[str, type[_ChatTurn] | type[_MessagesTurn]] = {
    "openai": _ChatTurn,
    "anthropic": _MessagesTurn,
}
