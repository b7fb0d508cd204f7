"""The HTTP client for model providers. It sends what it is given: mask first."""

import asyncio
import os
from collections.abc import AsyncIterator, Awaitable, Mapping, Sequence
from functools import lru_cache
from types import TracebackType
from typing import Self

import aiohttp
import orjson

from garim.errors import PolicyError
from garim.formats.json_values import Json
from garim.formats.providers.events import EventReader, ProviderError
from garim.formats.providers.turns import TURNS, Message, ToolCall, ToolSchema, Usage
from garim.policy.models import Model, Route

ANTHROPIC_VERSION = "2023-06-01"
CONNECT_SECONDS = 10
SILENT_SECONDS = 60
SLOW_SECONDS = 300
"""For a call in which the model works unheard: it writes its whole reply first, or reasons."""
MAX_REPLY_BYTES = 256 * 2**20
_FAILURES = (aiohttp.ClientError, TimeoutError)
_MENDS = {
    401: "check the key that api_key_env names",
    403: "check the key that api_key_env names",
    404: "check base_url, and set model: to the provider's name for the model",
    429: "try again later",
}


class Upstream:
    """A provider's reply, still arriving. Closing it before its end cancels the call."""

    def __init__(self, response: aiohttp.ClientResponse, patience: float) -> None:
        self._patience = patience
        self._response = response
        self._reader = EventReader()
        self.status = response.status
        self.headers: Mapping[str, str] = response.headers
        self.streamed = response.content_type == "text/event-stream"

    async def body(self) -> bytes:
        body = bytearray()
        while data := await self._read():
            body += data
            if len(body) > MAX_REPLY_BYTES:
                raise ProviderError(f"the provider's reply is over {MAX_REPLY_BYTES >> 20} MiB")
        return bytes(body)

    async def events(self) -> list[Json]:
        """Wait for an event and return all that have arrived. At the end there are none."""
        while data := await self._read():
            if events := self._reader.feed(data):
                return events
        return []

    @property
    def exhausted(self) -> bool:
        """Whether all that the provider will send has been read."""
        return self._response.content.at_eof()

    async def gather(self, until: Awaitable[None]) -> None:
        """Leave what arrives in the socket for a while, so that it is read in one go."""
        transport = self._response.connection and self._response.connection.transport
        if transport and not transport.is_closing() and transport.is_reading():
            transport.pause_reading()
            try:
                await until
            finally:
                if not transport.is_closing():
                    transport.resume_reading()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: type[BaseException] | BaseException | TracebackType | None) -> None:
        self._response.release()

    async def _read(self) -> bytes:
        try:
            return await self._response.content.readany()
        except _FAILURES as error:
            failure = _failure(error, "broke off its reply", self._patience)
        raise failure


class Providers:
    """One pool of connections for every model. Use it as `async with`, inside one event loop."""

    async def __aenter__(self) -> Self:
        # One user's cookies must not travel with another's request.
        self._http = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0), cookie_jar=aiohttp.DummyCookieJar()
        )
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._http.close()

    async def send(
        self,
        model: Model,
        path: str,
        body: bytes | None,
        headers: Mapping[str, str] | None = None,
        method: str = "POST",
        slow: bool = False,
    ) -> Upstream:
        """Make one call with the server's key. A redirect is not followed."""
        patience = model.timeout_seconds or (SLOW_SECONDS if slow else SILENT_SECONDS)
        try:
            # The socket's own limit starts only once the provider has read the whole request.
            async with asyncio.timeout(patience):
                response = await self._http.request(
                    method,
                    model.url(path),
                    data=body,
                    headers=_headers(model, headers or {}),
                    allow_redirects=False,
                    proxy=model.http_proxy,
                    timeout=_timeout(patience),
                )
            return Upstream(response, patience)
        except _FAILURES as error:
            failure = _failure(error, "cannot be reached", patience)
        raise failure

    async def chat(
        self,
        route: Route,
        system: str,
        messages: Sequence[Message],
        tools: Sequence[ToolSchema] = (),
        max_tokens: int | None = None,
    ) -> AsyncIterator[str | ToolCall | Usage]:
        """Stream one turn: pieces of text, then each finished tool call, then the usage.

        A stream that ends early raises `ProviderError`, which never holds the provider's words.
        """
        turn = TURNS[route.model.api]()
        request = turn.request(route.provider_name, system, messages, tools, max_tokens)
        with await self.send(route.model, turn.path, orjson.dumps(request)) as upstream:
            if upstream.status != 200:
                mend = _MENDS.get(upstream.status, "see the provider's log")
                raise ProviderError(
                    f'the provider of model "{route.name}" answered {upstream.status}; {mend}'
                )
            while events := await upstream.events():
                if text := "".join(map(turn.take, events)):
                    yield text
        for finished in turn.finish():
            yield finished


def _headers(model: Model, passed: Mapping[str, str]) -> dict[str, str]:
    headers = {"content-type": "application/json"}
    if model.api == "anthropic":
        headers["anthropic-version"] = ANTHROPIC_VERSION
    headers |= passed
    if model.api_key_env:
        key = os.environ.get(model.api_key_env, "").strip()
        if not key:
            raise PolicyError(
                f"the environment variable {model.api_key_env} is not set on the server; set it "
                "to the provider's key, or remove api_key_env if the provider needs none"
            )
        if model.api == "anthropic":
            headers["x-api-key"] = key
        else:
            headers["authorization"] = f"Bearer {key}"
    return headers | {name.lower(): value for name, value in model.headers.items()}


@lru_cache(maxsize=64)
def _timeout(patience: float) -> aiohttp.ClientTimeout:
    return aiohttp.ClientTimeout(sock_connect=CONNECT_SECONDS, sock_read=patience)


def _failure(error: Exception, what: str, patience: float) -> ProviderError:
    """Name the class of the failure alone: its text may quote what was received."""
    if isinstance(error, TimeoutError) and not isinstance(error, aiohttp.ConnectionTimeoutError):
        return ProviderError(
            f"the model's provider sent nothing for {patience:g} s, so the call was cancelled; "
            "for a slow model, raise its timeout_seconds in the policy",
            timed_out=True,
        )
    return ProviderError(f"the model's provider {what} ({type(error).__name__})")
