"""Walks the official SDKs' types, so that a text field that a new release adds cannot go unseen."""

import collections.abc
import json
import types
import typing
from functools import cache

import pytest
import typing_extensions as extensions
from anthropic.types import Message
from anthropic.types.beta.message_create_params import MessageCreateParamsStreaming as BetaParams
from anthropic.types.message_count_tokens_params import MessageCountTokensParams
from anthropic.types.message_create_params import MessageCreateParamsStreaming
from openai.types import EmbeddingCreateParams
from openai.types.chat import ChatCompletion
from openai.types.chat.completion_create_params import CompletionCreateParamsStreaming
from openai.types.conversations import ConversationCreateParams
from openai.types.responses import Response
from openai.types.responses.input_token_count_params import InputTokenCountParams
from openai.types.responses.response_create_params import ResponseCreateParamsStreaming

from garim.errors import InputRefused
from garim.formats.providers.endpoints import ENDPOINTS, turns
from garim.formats.providers.shapes import UNCHECKED, Found

PLANTED = "planted@example.com"
REQUESTS = [
    ("chat/completions", CompletionCreateParamsStreaming),
    ("responses", ResponseCreateParamsStreaming),
    ("responses/input_tokens", InputTokenCountParams),
    ("conversations", ConversationCreateParams),
    ("embeddings", EmbeddingCreateParams),
    ("messages", MessageCreateParamsStreaming),
    ("messages", BetaParams),
    ("messages/count_tokens", MessageCountTokensParams),
]
REPLIES = [("chat/completions", ChatCompletion), ("responses", Response), ("messages", Message)]


@cache
def fields_of(kind):
    if extensions.is_typeddict(kind):
        return extensions.get_type_hints(kind)
    fields = getattr(kind, "model_fields", None)
    return fields and {field.alias or name: field.annotation for name, field in fields.items()}


def planted_in(kind, above=()):
    """Yield a value of `kind` for each string that it can hold, with PLANTED there alone."""
    origin, inner = typing.get_origin(kind), typing.get_args(kind)
    if kind in (str, object, typing.Any):
        yield PLANTED
    elif isinstance(kind, extensions.TypeAliasType):
        yield from planted_in(kind.__value__, above)
    elif origin in (typing.Union, types.UnionType):
        for choice in inner:
            yield from planted_in(choice, above)
    elif origin in (typing.Annotated, extensions.Required, extensions.NotRequired):
        yield from planted_in(inner[0], above)
    elif origin in (dict, collections.abc.Mapping):
        if inner[1] is not int:
            yield {PLANTED: None}
        yield from ({"key": value} for value in planted_in(inner[1], above))
    elif origin not in (None, typing.Literal) and inner:
        yield from ([value] for value in planted_in(inner[0], above))
    elif origin is None and kind not in above and (fields := fields_of(kind)):
        tags = {name: tag for name in ("type", "role") if (tag := tag_of(fields.get(name)))}
        for name, field in fields.items():
            yield from (tags | {name: value} for value in planted_in(field, (*above, kind)))


def tag_of(kind):
    inner = typing.get_args(kind)
    return inner and (inner[0] if typing.get_origin(kind) is typing.Literal else tag_of(inner[0]))


def survives(body, places):
    """Blank the places as a passage would, and say whether the value is still there."""
    for place in places:
        place.put(place.text.replace(PLANTED, "masked"))
    return PLANTED in json.dumps(body)


def request_places(endpoint, request, allowed):
    history, others = turns(endpoint, request, Found(allowed, "main"))
    return [*(place for turn in history for place in turn.places), *others]


def endpoint_at(path):
    return next(endpoint for endpoint in ENDPOINTS if endpoint.path == path)


@pytest.mark.parametrize(("path", "kind"), REQUESTS)
def test_every_string_of_a_request_is_masked_or_the_request_is_refused(path, kind):
    endpoint, masked = endpoint_at(path), 0
    for planted in planted_in(kind):
        request = {"messages": [], **planted} if endpoint.history == "messages" else planted
        try:
            places = request_places(endpoint, request, ())
        except InputRefused as refusal:
            assert "allow: [" in str(refusal) or "no valid type" in str(refusal), planted
            continue
        assert not survives(request, places), planted
        masked += 1
    assert masked >= 4


def test_allowing_something_lets_only_its_payload_through():
    payloads = ("image_url", "audio", '"source"', '"result"', "authorization", "headers")
    for path, kind in REQUESTS:
        endpoint = endpoint_at(path)
        for planted in planted_in(kind):
            request = {"messages": [], **planted} if endpoint.history == "messages" else planted
            try:
                places = request_places(endpoint, request, UNCHECKED)
            except InputRefused:
                continue
            if survives(request, places):
                assert any(payload in json.dumps(request) for payload in payloads), request


@pytest.mark.parametrize(("path", "kind"), REPLIES)
def test_every_string_of_a_reply_passes_the_exit_or_is_withheld(path, kind):
    checked = 0
    for reply in planted_in(kind):
        found = Found((), "main")
        try:
            endpoint_at(path).reply([reply], 0, found)
        except InputRefused:
            continue
        assert not survives(reply, found), reply
        checked += 1
    assert checked >= 20
