"""A model provider on loopback that records what reaches it and says what it is told to.

    with recording() as provider:          # base_url: provider.url, on either API
        provider.say("Hello")              # or pieces: ["Hel", "lo"]
        provider.say(calls=[("send", {"to": "[이메일-1]"})])
        ...
        provider.last.json, provider.last.headers, provider.everything

With nothing queued, it repeats the last user message.
"""

import asyncio
import json
import threading
from collections import deque
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count

from aiohttp import web

HANG = object()
"""A piece at which the stream waits for `provider.resume()`, or for the client to leave."""
BREAK = object()
"""A piece at which the connection is cut."""

_ids = count(1)


@dataclass
class Received:
    method: str
    path: str
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


@dataclass
class Said:
    pieces: list
    calls: list = field(default_factory=list)
    thinking: str | None = None

    @property
    def text(self):
        return "".join(piece for piece in self.pieces if isinstance(piece, str))


@dataclass
class Raw:
    body: object
    status: int
    headers: dict


class Provider:
    def __init__(self):
        self.requests = []
        self.hung_up = threading.Event()
        self._script = deque()
        self._resumed = threading.Event()

    def say(self, text="", calls=(), thinking=None):
        """Queue a reply. A call is `(name, arguments)`, with a dict or the JSON text itself."""
        pieces = _cut(text) if isinstance(text, str) else list(text)
        spelled = [(n, a if isinstance(a, str) else json.dumps(a)) for n, a in calls]
        self._script.append(Said(pieces, spelled, thinking))

    def raw(self, body, status=200, headers=None):
        """Queue a body as it stands: bytes, a dict, or a list of events."""
        self._script.append(Raw(body, status, headers or {}))

    def resume(self):
        self._resumed.set()

    @property
    def last(self):
        return self.requests[-1]

    @property
    def everything(self):
        """Every path, header and body received, with JSON escapes decoded."""
        return "\n".join(
            json.dumps([r.path, r.headers, r.json if r.body else ""], ensure_ascii=False)
            for r in self.requests
        )

    async def handle(self, request):
        headers = {name.lower(): value for name, value in request.headers.items()}
        received = Received(request.method, request.path_qs, headers, await request.read())
        self.requests.append(received)
        body = received.json if received.body else {}
        said = self._script.popleft() if self._script else Said(_cut(_last_words(body)))
        name = request.path.removeprefix("/v1/")
        try:
            if isinstance(said, Raw):
                if isinstance(said.body, list):
                    return await self._stream(request, said.body)
                data = said.body if isinstance(said.body, bytes) else json.dumps(said.body)
                headers = {"content-type": "application/json", **said.headers}
                return web.Response(body=data, status=said.status, headers=headers)
            if name not in _CHATS:
                return web.json_response(_other(name, body))
            whole, events = _CHATS[name](body, said)
            if body.get("stream"):
                return await self._stream(request, events)
            if HANG in said.pieces:
                await self._hang()
            return web.json_response(whole)
        except asyncio.CancelledError:
            self.hung_up.set()
            raise

    async def _hang(self):
        while not self._resumed.is_set():
            await asyncio.sleep(0.005)
        self._resumed.clear()

    async def _stream(self, request, events):
        response = web.StreamResponse(headers={"content-type": "text/event-stream"})
        await response.prepare(request)
        for event in events:
            if event is HANG:
                await self._hang()
            elif event is BREAK:
                await asyncio.sleep(0.05)
                request.transport.abort()
                break
            else:
                await response.write(_written(event))
                await asyncio.sleep(0.001)
        return response


@contextmanager
def recording():
    provider, loop = Provider(), asyncio.new_event_loop()
    app = web.Application(client_max_size=2**28)
    app.router.add_route("*", "/{path:.*}", provider.handle)
    runner = web.AppRunner(app, handler_cancellation=True, access_log=None, shutdown_timeout=0.1)
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()

    def run(step):
        return asyncio.run_coroutine_threadsafe(step, loop).result()

    run(runner.setup())
    run(web.TCPSite(runner, "127.0.0.1", 0).start())
    provider.url = f"http://127.0.0.1:{runner.addresses[0][1]}/v1"
    try:
        yield provider
    finally:
        run(runner.cleanup())
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()


def _written(event):
    if isinstance(event, bytes):
        return event
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n".encode()


def _cut(text, size=5):
    return [text[start : start + size] for start in range(0, len(text), size)]


def _each(pieces, event):
    return [event(piece) if isinstance(piece, str) else piece for piece in pieces]


def _last_words(body):
    turns = body.get("messages") or body.get("input") or ""
    if isinstance(turns, str):
        return turns
    said = [t["content"] for t in turns if isinstance(t, dict) and t.get("role") == "user"] or [""]
    if isinstance(said[-1], str):
        return said[-1]
    return "".join(part.get("text", "") for part in said[-1])


def _chat(body, said):
    head = {"id": f"chatcmpl-{next(_ids)}", "created": 1767225600, "model": body["model"]}
    usage = {"prompt_tokens": 11, "completion_tokens": 7, "total_tokens": 18}
    reason = "tool_calls" if said.calls else "stop"
    message = {"role": "assistant", "content": said.text or None}

    def chunk(delta, finish_reason=None):
        choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
        return {**head, "object": "chat.completion.chunk", "choices": [choice]}

    events = [chunk({"role": "assistant", "content": ""})]
    events += _each(said.pieces, lambda piece: chunk({"content": piece}))
    for index, (name, arguments) in enumerate(said.calls):
        call = {"id": f"call_{next(_ids)}", "type": "function"}
        message.setdefault("tool_calls", []).append(
            {**call, "function": {"name": name, "arguments": arguments}}
        )
        pieces = [{**call, "function": {"name": name, "arguments": ""}}]
        pieces += [{"function": {"arguments": piece}} for piece in _cut(arguments)]
        events += [chunk({"tool_calls": [{"index": index, **piece}]}) for piece in pieces]
    events.append(chunk({}, reason))
    if (body.get("stream_options") or {}).get("include_usage"):
        events.append({**chunk({}), "choices": [], "usage": usage})
    choice = {"index": 0, "message": message, "finish_reason": reason}
    whole = {**head, "object": "chat.completion", "choices": [choice], "usage": usage}
    return whole, [*events, b"data: [DONE]\n\n"]


def _responses(body, said):
    output, events = [], []
    if said.pieces:
        empty = {"type": "output_text", "text": "", "annotations": []}
        part = {**empty, "text": said.text}
        item = {"id": f"msg_{next(_ids)}", "type": "message", "role": "assistant"}
        at = {"item_id": item["id"], "output_index": 0, "content_index": 0}
        output.append({**item, "status": "completed", "content": [part]})
        events += [
            ("output_item.added", {"output_index": 0, "item": {**item, "content": []}}),
            ("content_part.added", {**at, "part": empty}),
            *_each(
                said.pieces, lambda p: ("output_text.delta", {**at, "delta": p, "logprobs": []})
            ),
            ("output_text.done", {**at, "text": said.text, "logprobs": []}),
            ("content_part.done", {**at, "part": part}),
            ("output_item.done", {"output_index": 0, "item": output[0]}),
        ]
    for name, arguments in said.calls:
        number, index = next(_ids), len(output)
        item = {"id": f"fc_{number}", "type": "function_call", "call_id": f"call_{number}"}
        output.append({**item, "name": name, "arguments": arguments})
        at = {"item_id": item["id"], "output_index": index}
        events += [
            ("output_item.added", {"output_index": index, "item": {**output[-1], "arguments": ""}}),
            *(("function_call_arguments.delta", {**at, "delta": p}) for p in _cut(arguments)),
            ("function_call_arguments.done", {**at, "name": name, "arguments": arguments}),
            ("output_item.done", {"output_index": index, "item": output[-1]}),
        ]
    whole = {
        "id": f"resp_{next(_ids)}",
        "object": "response",
        "created_at": 1767225600,
        "status": "completed",
        "output": output,
        "usage": {"input_tokens": 11, "output_tokens": 7, "total_tokens": 18},
        **{key: body.get(key) for key in ("model", "instructions", "metadata", "store")},
        "tools": body.get("tools", []),
    }
    begun = {**whole, "status": "in_progress", "output": [], "usage": None}
    events = [("created", {"response": begun}), *events, ("completed", {"response": whole})]
    return whole, [
        {"type": f"response.{e[0]}", "sequence_number": n, **e[1]} if isinstance(e, tuple) else e
        for n, e in enumerate(events)
    ]


def _messages(body, said):
    content, events = [], []

    def block(whole, empty, deltas):
        at = {"index": len(content)}
        content.append(whole)
        events.append({"type": "content_block_start", **at, "content_block": {**whole, **empty}})
        events.extend(
            {"type": "content_block_delta", **at, "delta": d} if isinstance(d, dict) else d
            for d in deltas
        )
        events.append({"type": "content_block_stop", **at})

    if said.thinking is not None:
        signature = "EqQBCkYIBxgCKkD+01023456789/sig=="
        block(
            {"type": "thinking", "thinking": said.thinking, "signature": signature},
            {"thinking": "", "signature": ""},
            [
                *({"type": "thinking_delta", "thinking": p} for p in _cut(said.thinking)),
                {"type": "signature_delta", "signature": signature},
            ],
        )
    if said.pieces:
        deltas = _each(said.pieces, lambda piece: {"type": "text_delta", "text": piece})
        block({"type": "text", "text": said.text}, {"text": ""}, deltas)
    for name, arguments in said.calls:
        call = {"type": "tool_use", "id": f"toolu_{next(_ids)}", "name": name}
        deltas = [{"type": "input_json_delta", "partial_json": p} for p in _cut(arguments)]
        block({**call, "input": json.loads(arguments)}, {"input": {}}, deltas)
    head = {"id": f"msg_{next(_ids)}", "type": "message", "role": "assistant"}
    head |= {"model": body["model"], "usage": {"input_tokens": 11, "output_tokens": 7}}
    stop = {"stop_reason": "tool_use" if said.calls else "end_turn", "stop_sequence": None}
    return {**head, "content": content, **stop}, [
        {"type": "message_start", "message": {**head, "content": [], "stop_reason": None}},
        *events,
        {"type": "message_delta", "delta": stop, "usage": {"output_tokens": 7}},
        {"type": "message_stop"},
    ]


def _other(name, body):
    if name == "embeddings":
        texts = body["input"] if isinstance(body["input"], list) else [body["input"]]
        data = [
            {"object": "embedding", "index": index, "embedding": [0.25, 0.5]}
            for index in range(len(texts))
        ]
        usage = {"prompt_tokens": 11, "total_tokens": 11}
        return {"object": "list", "model": body["model"], "data": data, "usage": usage}
    if name == "models":
        return {"object": "list", "data": [{"id": "gpt-test", "object": "model", "created": 1}]}
    if name == "conversations":
        return {"id": f"conv_{next(_ids)}", "object": "conversation", "created_at": 1767225600}
    return {"input_tokens": 11}


_CHATS = {"chat/completions": _chat, "responses": _responses, "messages": _messages}
