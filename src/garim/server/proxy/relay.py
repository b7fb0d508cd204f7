"""Carrying a call to its provider, and the reply back."""

import re
from typing import NamedTuple

import orjson
from starlette.requests import Request
from starlette.types import Send

from garim.errors import InputRefused
from garim.formats.providers.endpoints import Endpoint
from garim.formats.providers.events import ProviderError
from garim.gate.caller import Caller
from garim.gate.gate import Gate
from garim.gate.models import ModelCall, ReplyStream
from garim.gate.models.steps import Steps, one_step
from garim.policy.models import Api
from garim.server.proxy.beat import Beat
from garim.server.proxy.bodies import read_request
from garim.server.proxy.handler import Handler, Refused, reply, worded
from garim.server.proxy.lane import Lane
from garim.sources.providers import Providers, Upstream

_TO_PROVIDER = ("anthropic-version", "anthropic-beta", "openai-beta")
_FEATURE = re.compile(r"(?!.*(?:\d-?){10})[\w=-]{0,100}", re.ASCII)
_TO_CLIENT = (
    "retry-after",
    "x-should-retry",
    "x-request-id",
    "request-id",
    "x-ratelimit-",
    "anthropic-ratelimit-",
    "openai-processing-ms",
)
_STREAM_HEADERS = [
    (b"content-type", b"text/event-stream; charset=utf-8"),
    (b"cache-control", b"no-cache"),
    (b"x-accel-buffering", b"no"),
]


class Carriage(NamedTuple):
    """What all the relays of one server share."""

    gate: Gate
    providers: Providers
    lane: Lane
    beat: Beat


class _Relay(Handler):
    def __init__(self, shared: Carriage, endpoint: Endpoint) -> None:
        gate, providers, self.lane, self.beat = shared
        super().__init__(gate, providers)
        self.endpoint = endpoint

    def api(self, request: Request) -> Api:
        return self.endpoint.api

    async def relay(
        self, call: ModelCall, path: str, request: Request, send: Send, after: int = -1
    ) -> None:
        passed = {
            name: _features(request, name) for name in _TO_PROVIDER if name in request.headers
        }
        model, method = call.route.model, request.method
        with await self.providers.send(
            model, path, call.body, passed, method, call.slow
        ) as upstream:
            status, headers = upstream.status, _passed_back(upstream)
            if status >= 400:
                body = await upstream.body()
                error = await self.lane.run(one_step(call.error, status, body), len(body))
                await reply(send, status, orjson.dumps(error), headers)
            elif status >= 300:
                raise ProviderError("the model's provider answered with a redirect; check base_url")
            elif upstream.streamed:
                stream = ReplyStream(call, after)
                start = {"status": status, "headers": _STREAM_HEADERS + headers}
                await send({"type": "http.response.start", **start})
                await self._stream(stream, upstream, send)
            else:
                body = await upstream.body()
                released = await self.lane.run(call.release(body), len(body))
                await reply(send, status, released, headers)

    async def _stream(self, stream: ReplyStream, upstream: Upstream, send: Send) -> None:
        last = b""
        self.beat.streams += 1
        try:
            while not stream.failed and (events := await upstream.events()):
                if (body := stream.try_release(events)) is None:
                    body = await self.lane.run(stream.release(), stream.waiting_size)
                if upstream.exhausted:
                    last = body
                    break
                if body:
                    await send({"type": "http.response.body", "body": body, "more_body": True})
                if stream.has_spoken and (beat := self.beat.next()):
                    await upstream.gather(beat)
            if not stream.events.ended:
                raise ProviderError("the model's provider broke off its reply")
        except Exception as error:
            last += stream.events.error(worded(self.endpoint.api, error)[1])
        finally:
            self.beat.streams -= 1
        await send({"type": "http.response.body", "body": last})


class Post(_Relay):
    """A request with a body."""

    async def answer(self, caller: Caller, request: Request, body: bytes, send: Send) -> None:
        encoding = request.headers.get("content-encoding", "")

        def masked() -> Steps[ModelCall]:
            asked = read_request(body, encoding, self.gate.policy.server.max_body_mb)
            return (yield from ModelCall.sending(caller, self.endpoint, asked))

        packed = encoding or b"base64" in body or b"file_data" in body
        call = await self.lane.run(masked(), None if packed else len(body))
        await self.relay(call, self.endpoint.path, request, send)


class Fetch(_Relay):
    """A request about something that the provider keeps."""

    def __init__(self, shared: Carriage, endpoint: Endpoint, tail: str) -> None:
        super().__init__(shared, endpoint)
        self._tail = tail

    async def answer(self, caller: Caller, request: Request, body: bytes, send: Send) -> None:
        asked = {name: value for name, value in request.query_params.items() if value != "false"}
        streamed, after = asked.pop("stream", None) == "true", asked.pop("starting_after", "-1")
        if asked or not re.fullmatch(r"-1|[0-9]{1,9}", after):
            raise InputRefused(
                "the only query parameters are stream, and a number in starting_after"
            )
        id = request.path_params["id"]
        path = f"{self.endpoint.path}/{id}{self._tail}{'?stream=true' if streamed else ''}"
        call = await self.lane.run(one_step(ModelCall.fetching, caller, self.endpoint, id), 0)
        await self.relay(call, path, request, send, int(after))


class Unserved(Handler):
    """Any other path. Nothing is passed on unread."""

    async def answer(self, caller: Caller, request: Request, body: bytes, send: Send) -> None:
        raise Refused(
            404,
            "this proxy serves POST to /v1/chat/completions, /v1/responses, /v1/embeddings and "
            "/v1/messages, and GET /v1/models; an OpenAI client's base URL ends in /v1, and an "
            "Anthropic client's does not",
        )


def _features(request: Request, name: str) -> str:
    """These headers reach the provider, so they may hold nothing but names of versions."""
    value = ",".join(request.headers.getlist(name))
    if not all(_FEATURE.fullmatch(it.strip()) for it in value.split(",")):
        raise InputRefused(f"the {name} header is not a list of versions")
    return value


def _passed_back(upstream: Upstream) -> list[tuple[bytes, bytes]]:
    return [
        (lower.encode(), value.encode())
        for name, value in upstream.headers.items()
        if (lower := name.lower()).startswith(_TO_CLIENT) and value.isascii()
    ]
