"""Anthropic's Messages."""

from typing import Any

from garim.formats.json_values import Json
from garim.formats.providers.chat import appended
from garim.formats.providers.events import DONE
from garim.formats.providers.places import Place, Use
from garim.formats.providers.shapes import (
    Fields,
    Found,
    anything,
    arguments,
    code,
    inline_file,
    kept,
    signed,
    text,
    typed,
    unchecked,
)
from garim.formats.providers.streams import Carrier, EventStream


def _blocks(holder: Any, key: Any, found: Found) -> None:
    _BLOCK(holder, key, found)


def _document(holder: Any, key: Any, found: Found) -> None:
    found.documents.add(holder[key])
    _SOURCE(holder, key, found)


def _resent_citations(holder: Any, key: Any, found: Found) -> None:
    found.documents.resent += [each for each in holder[key] or () if isinstance(each, dict)]
    anything(holder, key, found)


def _citations(holder: Any, key: Any, found: Found) -> None:
    for each in holder[key] if isinstance(holder[key], list) else [holder[key]]:
        if isinstance(each, dict):
            found.documents.to_app(each)
    anything(holder, key, found)


_HOSTED = unchecked("hosted_tools", anything)
_SOURCE = typed(
    {
        "base64": Fields("media_type", data=inline_file),
        "text": Fields("media_type", data=text),
        "content": Fields(content=_blocks),
        "url file": unchecked("remote_files", anything),
    }
)
_SPOKEN = {
    "thinking": Fields("signature", thinking=signed),
    "redacted_thinking": Fields("data"),
    "tool_use": Fields("name toolset_name", input=arguments()),
}
_BLOCK = typed(
    {
        **_SPOKEN,
        "text": Fields(text=text, citations=_resent_citations),
        "image": unchecked("images", Fields(source=kept)),
        "document": Fields(source=_document, title=text, context=text),
        "search_result": Fields(content=_blocks, title=text, source=text),
        "tool_result": Fields("tool_use_id toolset_name", content=_blocks),
        "tool_reference": Fields("tool_name"),
        "browser_state": anything,
        "server_tool_use web_search_tool_result web_fetch_tool_result code_execution_tool_result "
        "bash_code_execution_tool_result text_editor_code_execution_tool_result container_upload "
        "tool_search_tool_result mcp_tool_use mcp_tool_result": _HOSTED,
    }
)
_CLIENT_TOOLS = "custom bash text_editor memory computer computer_toolset browser_toolset"

REQUEST = Fields(
    "model stream max_tokens thinking tool_choice service_tier speed inference_geo "
    "context_management diagnostics",
    system=_BLOCK,
    messages=Fields(content=_BLOCK),
    tools=typed(
        {_CLIENT_TOOLS: Fields("name allowed_callers", description=text)}, "custom", other=_HOSTED
    ),
    stop_sequences=text,
    output_config=Fields("effort", format=Fields()),
    container=_HOSTED,
    mcp_servers=unchecked("hosted_tools", Fields("name", authorization_token=kept)),
)

_SAID = typed({**_SPOKEN, "text": Fields(text=text, citations=_citations)}, other=anything)
_STOP = "model stop_reason usage container context_management input_tokens"
REPLY = Fields(_STOP, content=_SAID, stop_sequence=text)
_EVENT = Fields(
    _STOP,
    message=REPLY,
    content_block=_SAID,
    delta=Fields(_STOP, anything, signature=code, citation=_citations),
)
_STREAMED: dict[str, Use] = {"text": "text", "thinking": "signed"}


def instruct(request: Json, instruction: str) -> None:
    request["system"] = appended(request.get("system"), instruction)


class MessagesStream(EventStream):
    """A tool's input leaves in one delta, when its block stops."""

    def __init__(self, found: Found) -> None:
        super().__init__(found)
        self._blocks: dict[int, Json] = {}
        self._inputs: dict[int, list[str]] = {}

    def _read(self, event: Json) -> None:
        if event is DONE:
            return
        name, index = event["type"], int(event.get("index") or 0)
        if name == "content_block_delta":
            self._delta(event, index, event["delta"])
        elif name == "content_block_start":
            block = self._blocks[index] = event["content_block"]
            begun = {key: block[key] for key in _STREAMED if block.get(key)}
            block.update(dict.fromkeys(begun, ""))
            self._whole(event, _EVENT)
            for key, piece in begun.items():
                self._text(index, key, piece)
        else:
            if name == "content_block_stop":
                self._stop(index)
            elif name in ("message_delta", "message_stop"):
                for open_index in list(self._inputs):
                    self._stop(open_index)
                self._close()
                self.ended = name == "message_stop"
            self._whole(event, _EVENT)

    def _delta(self, event: Json, index: int, delta: Json) -> None:
        key = delta["type"].removesuffix("_delta")
        if key in _STREAMED:
            self._text(index, key, delta[key])
        elif key == "input_json":
            self._inputs.setdefault(index, []).append(delta["partial_json"])
        else:
            if key == "signature":
                self._stop(index)
            self._whole(event, _EVENT)

    def _text(self, index: int, key: str, piece: str) -> None:
        if (index, key) not in self._open:
            self._open[index, key] = (_STREAMED[key], _carrier(index, f"{key}_delta", key))
        self._piece((index, key), piece)

    def _stop(self, index: int) -> None:
        self._close(lambda channel: channel[0] == index)
        if whole := "".join(self._inputs.pop(index, ())):
            block = self._blocks[index]
            event, delta, key = _carrier(index, "input_json_delta", "partial_json")(whole)
            use: Use = "arguments" if block["type"] == "tool_use" else "data"
            self._found.append(Place(delta, key, use, str(block.get("name"))))
            self._events.append((event, None))


def _carrier(index: int, name: str, key: str) -> Carrier:
    def carrier(piece: str) -> tuple[Json, Json, str]:
        delta = {"type": name, key: piece}
        return {"type": "content_block_delta", "index": index, "delta": delta}, delta, key

    return carrier
