"""The endpoints that the proxy serves, one row each, and how a request falls into turns."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from garim.errors import InputRefused
from garim.formats.json_values import Json
from garim.formats.providers import chat, messages, responses
from garim.formats.providers.events import MISSHAPEN
from garim.formats.providers.places import Place
from garim.formats.providers.shapes import Fields, Found, Shape
from garim.formats.providers.streams import EventStream
from garim.policy.models import Api


class Endpoint(NamedTuple):
    """`history` names the field that holds the conversation so far."""

    path: str
    api: Api
    request: Fields
    reply: Shape
    history: str | None = None
    instruct: Callable[[Json, str], None] | None = None
    stream: type[EventStream] | None = None


CHAT = Endpoint(
    "chat/completions",
    "openai",
    chat.REQUEST,
    chat.REPLY,
    "messages",
    chat.instruct,
    chat.ChatStream,
)
RESPONSES = Endpoint(
    "responses",
    "openai",
    responses.REQUEST,
    responses.REPLY,
    "input",
    responses.instruct,
    responses.ResponsesStream,
)
MESSAGES = Endpoint(
    "messages",
    "anthropic",
    messages.REQUEST,
    messages.REPLY,
    "messages",
    messages.instruct,
    messages.MessagesStream,
)
CONVERSATIONS = Endpoint("conversations", "openai", responses.CONVERSATION_REQUEST, responses.REPLY)
ENDPOINTS = (
    CHAT,
    RESPONSES,
    MESSAGES,
    CONVERSATIONS,
    RESPONSES._replace(path="responses/input_tokens", stream=None),
    MESSAGES._replace(path="messages/count_tokens", stream=None),
    Endpoint("embeddings", "openai", chat.EMBEDDINGS_REQUEST, chat.EMBEDDINGS_REPLY),
)

_SETUP = (
    "tools",
    "functions",
    "system",
    "instructions",
    "response_format",
    "text",
    "output_config",
)
"""Fields that stand before the first message in the provider's prompt."""

# How PNG, JPEG, GIF and WebP, and then PDF, ZIP and older Office files, begin in base64.
_ENCODED = re.compile(
    r'"(?:(?P<images>iVBORw0KGg|/9j/|R0lGOD|UklGR)|(?P<encoded_files>JVBERi0|UEsDB|0M8R4KGx))'
    r"[A-Za-z0-9+/]{16}"
)


class Turn(NamedTuple):
    """What one request added: the model's last words, which are `spoken`, and what followed."""

    places: list[Place]
    spoken: int


def turns(endpoint: Endpoint, request: Json, found: Found) -> tuple[list[Turn], list[Place]]:
    """Return the request's places by turn, and those that belong to no turn."""
    history = request.get(endpoint.history) if endpoint.history else None
    if endpoint.history == "messages" and not (
        isinstance(history, list) and all(isinstance(item, dict) for item in history)
    ):
        raise InputRefused("messages must be a list of objects")
    try:
        divided = _turns(endpoint, request, history, found)
        for place in found:
            if place.use == "data" and (encoded := _ENCODED.search(place.text)):
                found.require(str(encoded.lastgroup))
        return divided
    except RecursionError:
        problem = "is nested too deeply"
    except MISSHAPEN:
        problem = "has a field of the wrong type"
    raise InputRefused(f"the request {problem}")


def _turns(
    endpoint: Endpoint, request: Json, history: Any, found: Found
) -> tuple[list[Turn], list[Place]]:
    def walk(key: str) -> None:
        endpoint.request.field(key)(request, key, found)

    key = endpoint.history
    if key is None or history is None:
        endpoint.request([request], 0, found)
        return [], found
    for name in _SETUP:
        if name in request:
            walk(name)
    starts, spoken_ends, speaking = [0], [0], False
    if isinstance(history, list):
        shape = endpoint.request.field(key)
        for index, item in enumerate(history):
            spoke, speaking = speaking, _is_the_models(item)
            if speaking and not spoke:
                starts.append(len(found))
                spoken_ends.append(0)
            shape(history, index, found)
            if speaking:
                spoken_ends[-1] = len(found) - starts[-1]
    else:
        walk(key)
    starts.append(len(found))
    for name in request:
        if name != key and name not in _SETUP:
            walk(name)
    bounds = zip(starts, starts[1:], spoken_ends, strict=False)
    return [Turn(found[start:end], spoken) for start, end, spoken in bounds], found[starts[-1] :]


def _is_the_models(item: object) -> bool:
    if not isinstance(item, dict):
        return False
    if "role" in item:
        return bool(item["role"] == "assistant")
    return str(item.get("type")).endswith(("_call", "reasoning"))


def last_typed(endpoint: Endpoint, request: Json) -> str:
    """Return the text of the user's message that ends a request, without any tool's result."""
    history = request.get(endpoint.history or "")
    last = history[-1] if isinstance(history, list) and history else history
    if isinstance(last, dict):
        last = last.get("content") if last.get("role") == "user" else None
    if isinstance(last, list):
        return "\n".join(str(part.get("text", "")) for part in last if isinstance(part, dict))
    return last if isinstance(last, str) else ""


def wants_json(request: Json) -> bool:
    """Say whether the answer's text is to be JSON."""
    holders = (request.get("text"), request.get("output_config"))
    formats = [holder.get("format") for holder in holders if isinstance(holder, dict)]
    return any(
        isinstance(format, dict) and format.get("type") in ("json_schema", "json_object")
        for format in (*formats, request.get("response_format"), request.get("output_format"))
    )


def is_slow(endpoint: Endpoint, request: Json) -> bool:
    """Say whether the model may work for long with nothing to send."""
    reasons = any(map(request.get, ("reasoning", "reasoning_effort", "thinking")))
    return endpoint.stream is not None and (reasons or not request.get("stream"))


_ERROR_TYPES = {
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
}


def error_body(api: Api, status: int, message: str, code: str | None = None) -> Json:
    """Return an error as the API's own SDK reads it."""
    kind = _ERROR_TYPES.get(status, "api_error" if status >= 500 else "invalid_request_error")
    if api == "anthropic":
        return {"type": "error", "error": {"type": kind, "message": message}}
    return {"error": {"message": message, "type": kind, "param": None, "code": code}}
