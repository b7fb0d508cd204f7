import asyncio

import pytest

from garim.formats.providers.events import ProviderError
from garim.formats.providers.turns import Message, ToolCall, ToolSchema, Usage
from garim.policy.models import Model, Route
from garim.sources.providers import Providers
from tests.provider import BREAK, recording

pytestmark = pytest.mark.parametrize("api", ["openai", "anthropic"])


@pytest.fixture
def provider():
    with recording() as provider:
        yield provider


def chat(provider, api, messages=()):
    route = Route("main", Model(api=api, base_url=provider.url), "m1")
    tools = [ToolSchema("send", "Sends.", {"type": "object"})]

    async def run():
        async with Providers() as providers:
            return [part async for part in providers.chat(route, "Be brief.", messages, tools)]

    return asyncio.run(run())


def test_a_turn_gives_text_then_calls_then_usage(provider, api):
    provider.say("보내겠습니다. 잠시만요.", calls=[("send", {"to": "[이메일-1]"})])
    earlier = [
        Message("user", "hello"),
        Message("assistant", calls=[ToolCall("c1", "find", {"q": "x"})]),
        Message("tool", "nothing found", call_id="c1"),
    ]
    *text, call, usage = chat(provider, api, earlier)
    assert "".join(text) == "보내겠습니다. 잠시만요."
    assert call[1:] == ("send", {"to": "[이메일-1]"})
    assert usage == Usage(11, 7, truncated=False)
    assert provider.last.json["model"] == "m1"
    assert provider.everything.count('"c1"') == 2


def test_a_broken_stream_is_an_error(provider, api):
    provider.say(["Hello", BREAK])
    with pytest.raises(ProviderError, match="broke off"):
        chat(provider, api)


def test_an_error_holds_none_of_the_providers_words(provider, api):
    provider.raw({"error": {"message": "010-2345-6789"}}, 404)
    with pytest.raises(ProviderError, match="answered 404; check base_url") as caught:
        chat(provider, api)
    assert "6789" not in str(caught.value)
