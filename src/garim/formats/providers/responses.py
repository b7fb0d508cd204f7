"""OpenAI's Responses and Conversations."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

from garim.formats.json_values import Json
from garim.formats.providers.chat import FILE, appended, logprobs
from garim.formats.providers.events import DONE
from garim.formats.providers.shapes import (
    Fields,
    Found,
    annotations,
    anything,
    arguments,
    code,
    data,
    kept,
    keywords,
    labelled,
    stored_id,
    text,
    typed,
    unchecked,
)
from garim.formats.providers.streams import Carrier, Channel, EventStream

_HOSTED = unchecked("hosted_tools", anything)
_IMAGE = unchecked("images", Fields("file_id", image_url=kept))


def _emptied(holder: Any, key: Any, found: Found) -> None:
    """Resent logprobs tell the model nothing, and would spell text out unchecked."""
    holder[key] = holder[key] and []


_TEXT_TYPES = "input_text output_text text refusal summary_text reasoning_text"
_PART = typed(
    {
        _TEXT_TYPES: Fields(text=text, refusal=text, annotations=anything, logprobs=_emptied),
        "input_image computer_screenshot": _IMAGE,
        "input_audio": unchecked("audio", Fields("file_id", audio_url=kept, input_audio=kept)),
        "input_video_reference": unchecked("video", anything),
        "input_file": FILE,
    }
)


def _tool(holder: Any, key: Any, found: Found) -> None:
    _TOOL(holder, key, found)


def _shell(holder: Any, key: Any, found: Found) -> None:
    """The client runs it only if it says so."""
    local = holder[key].get("environment") or {}
    (anything if local.get("type") == "local" else _HOSTED)(holder, key, found)


_TOOL = typed(
    {
        "function custom namespace tool_search": Fields(
            "name allowed_callers execution", description=text, tools=_tool
        ),
        "computer computer_use_preview local_shell apply_patch clock": anything,
        "shell": _shell,
        "mcp": unchecked("hosted_tools", Fields(authorization=kept, headers=kept)),
    },
    other=_HOSTED,
)
_FORMAT = Fields("verbosity", format=Fields("name", description=text))
_CALLS = {
    "function_call": Fields("name namespace", arguments=arguments()),
    "custom_tool_call": Fields("name namespace", input=arguments()),
    "computer_call": Fields(action=arguments("computer"), actions=arguments("computer")),
    "shell_call": Fields(action=arguments("shell")),
    "local_shell_call": Fields(action=arguments("local_shell")),
    "apply_patch_call": Fields(operation=arguments("apply_patch")),
}
_ITEM = typed(
    {
        "message": Fields("phase", content=_PART),
        **_CALLS,
        "function_call_output custom_tool_call_output computer_call_output": Fields(
            "name namespace", output=_PART
        ),
        "local_shell_call_output shell_call_output apply_patch_call_output tool_search_call "
        "clock_call clock_call_output current_time_reminder reasoning_deadline "
        "compaction_trigger": anything,
        "tool_search_output additional_tools": Fields("execution", tools=_TOOL),
        "reasoning compaction": Fields(
            "encrypted_content", id=stored_id(known=False), summary=_PART, content=_PART
        ),
        "item_reference": Fields(id=stored_id()),
        "image_generation_call": unchecked("hosted_tools", Fields(result=kept)),
        "file_search_call web_search_call code_interpreter_call mcp_list_tools mcp_call "
        "mcp_approval_request mcp_approval_response program program_output": _HOSTED,
    },
    default="message",
)


def _items(holder: Any, key: Any, found: Found) -> None:
    """An item with no type and no role is a reference."""
    for item in holder[key] if isinstance(holder[key], list) else [holder[key]]:
        if isinstance(item, dict) and not item.get("type") and "role" not in item:
            stored_id()(item, "id", found)
    _ITEM(holder, key, found)


def _variables(holder: Any, key: Any, found: Found) -> None:
    for name, value in (holder[key] or {}).items():
        (_PART if isinstance(value, dict) and name.isidentifier() else data)(
            holder[key], name, found
        )


def _conversation(holder: Any, key: Any, found: Found) -> None:
    (Fields(id=stored_id()) if isinstance(holder[key], dict) else stored_id())(holder, key, found)


_SETTINGS = (
    "model stream stream_options max_output_tokens reasoning service_tier truncation tool_choice "
    "prompt_cache_retention context_management"
)
REQUEST = Fields(
    _SETTINGS,
    input=_items,
    instructions=text,
    tools=_TOOL,
    text=_FORMAT,
    prompt=Fields("version", variables=_variables),
    user=labelled,
    include=keywords(logprobs="logprobs"),
    top_logprobs=unchecked("logprobs", code),
    previous_response_id=stored_id(),
    conversation=_conversation,
    prompt_cache_options=Fields("mode ttl", comparison_response_id=stored_id(known=False)),
    background_options=Fields("completion_window", continuation_id=stored_id()),
)
CONVERSATION_REQUEST = Fields(items=_items)

_SAID = typed(
    {
        _TEXT_TYPES: Fields(
            text=text, refusal=text, annotations=annotations("text"), logprobs=logprobs
        )
    },
    other=anything,
)
_OUTPUT = typed(
    {
        "message reasoning": Fields("phase encrypted_content", content=_SAID, summary=_SAID),
        **_CALLS,
        "image_generation_call": unchecked("hosted_tools", Fields(result=kept)),
    },
    other=anything,
)
REPLY = Fields(
    f"{_SETTINGS} object created_at completed_at usage previous_response_id conversation "
    "incomplete_details billing timings",
    output=_OUTPUT,
    instructions=anything,
    text=_FORMAT,
    tools=data,
)
_EVENT = Fields(
    "item_id sequence_number obfuscation name",
    anything,
    response=REPLY,
    item=_OUTPUT,
    part=_SAID,
    logprobs=logprobs,
    partial_image_b64=unchecked("hosted_tools"),
)

_WHERE = ("item_id", "output_index", "content_index", "summary_index", "command_index")
_ARGUMENT_EVENTS = {
    "function_call": ("response.function_call_arguments", "arguments"),
    "custom_tool_call": ("response.custom_tool_call_input", "input"),
}
_HELD = (*(name for name, _ in _ARGUMENT_EVENTS.values()), "response.shell_call_command")
_LAST = ("response.completed", "response.incomplete", "response.failed")


def instruct(request: Json, instruction: str) -> None:
    request["instructions"] = appended(request.get("instructions"), instruction)


def uninstruct(response: Json, instruction: str) -> None:
    """Take the instruction out of the reply's copy of the request."""
    if isinstance(echo := response.get("instructions"), str):
        response["instructions"] = echo.removesuffix(instruction).removesuffix("\n\n") or None


def id_of(named: Any) -> object:
    """A conversation is given as its id, or as an object that has one."""
    return named.get("id") if isinstance(named, dict) else named


def ids(response: Json) -> list[object]:
    """Return the ids under which a stored response and its items can be named later."""
    output = response.get("output")
    return list(filter(None, map(id_of, [response, *(output if isinstance(output, list) else ())])))


class ResponsesStream(EventStream):
    """Arguments leave in one delta, when their item is done. Citations follow their text.

    Events are numbered anew. A background response's come out the same however they arrive, so a
    client can resume it: the provider's stream is read again from its start.
    """

    def __init__(self, found: Found) -> None:
        super().__init__(found)
        self._number = -1
        self._citations: dict[Channel, list[Json]] = defaultdict(list)
        self._repeats: list[tuple[Json, str, Json, str]] = []

    def _read(self, event: Json) -> None:
        if event is DONE:
            return
        name, _, step = event["type"].rpartition(".")
        if name in _HELD:
            return
        if name == "response.output_text.annotation":
            self._citations["response.output_text", *map(event.get, _WHERE)].append(event)
        elif name == "response.audio":
            self._whole(event, Fields("sequence_number", delta=unchecked("audio")))
        elif step == "delta" and type(event.get("delta")) is str:
            channel = (name, *map(event.get, _WHERE))
            if channel not in self._open:
                self._open[channel] = ("text", self._carrier(event))
            if event.get("logprobs") and "logprobs" in self._found.allowed:
                self._whole(event | {"delta": ""}, _EVENT)
            self._piece(channel, event["delta"])
        else:
            self._other(event, name, step)

    def _other(self, event: Json, name: str, step: str) -> None:
        item = event.get("item") or {}
        if (event.get("response") or {}).get("background"):
            self._joins = False
        if event["type"] in _LAST:
            if step == "failed":
                self._open.clear()
                self._citations.clear()
                event["response"]["output"] = []
            self._close()
            self.ended = True
        elif step == "done":
            self._close(lambda channel: _ends(event, channel))
        events, key = _ARGUMENT_EVENTS.get(item.get("type", ""), ("", ""))
        if key and step == "added":
            item[key] = ""
        elif key and name == "response.output_item":
            where = {"item_id": item.get("id"), "output_index": event.get("output_index")}
            delta = {"type": f"{events}.delta", **where}
            done = {"type": f"{events}.done", **where, "name": item.get("name")}
            self._whole(delta, _EVENT)
            self._whole(done, _EVENT)
            self._repeats += [(delta, "delta", item, key), (done, key, item, key)]
        self._whole(event, _EVENT)

    def _close(self, ended: Callable[[Channel], bool] = lambda _: True) -> None:
        super()._close(ended)
        for channel in list(filter(ended, self._citations)):
            events = self._citations.pop(channel)
            for event in events:
                self._whole(event, _EVENT)
            self._annotated(channel, [event["annotation"] for event in events])

    def _completed(self, events: list[Json]) -> list[Json]:
        for event, field, item, key in self._repeats:
            event[field] = item.get(key) or ""
        self._repeats.clear()
        for event in events:
            self._number += event.get("type") != "keepalive"  # A stream read again has none.
            event["sequence_number"] = self._number
        return [event for event in events if event["sequence_number"] > self.after]

    def error(self, body: Json) -> bytes:
        self.after = -1
        # The SDK raises on `error`; its event type has the same fields at the top.
        return super().error(body["error"] | {"type": "error", "error": body["error"]})

    def _carrier(self, first: Json) -> Carrier:
        head = {key: first[key] for key in ("type", *_WHERE) if key in first}
        if "logprobs" in first:
            head["logprobs"] = []

        def carrier(piece: str) -> tuple[Json, Json, str]:
            event = head.copy()
            _EVENT([event], 0, self._found)
            event["delta"] = piece
            return event, event, "delta"

        return carrier


def _ends(event: Json, channel: Any) -> bool:
    """Say whether a `.done` event ends the channel: its own, its part's or its item's."""
    name = event["type"].rpartition(".")[0]
    if name != channel[0] and not name.endswith(("_part", ".output_item")):
        return False
    where = {"item_id": (event.get("item") or {}).get("id"), **event}
    return all(
        None in (where.get(key), mine) or where[key] == mine
        for key, mine in zip(_WHERE, channel[1:], strict=True)
    )
