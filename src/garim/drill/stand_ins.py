"""Models, connectors and an upload host on loopback, which keep all that they receive."""

import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

import orjson

from garim.formats.json_values import Json

_PIECE = 5
"""A streamed reply is cut this short, so that every token is split between events."""


class ModelRequest(dict[str, Any]):
    """Its `body` and `headers`, told apart by type from a tool's arguments."""


class StandIns(ThreadingHTTPServer):
    """A model repeats the last message. A connector's tools all answer with `result`."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.host = f"127.0.0.1:{self.server_port}"
        self.tools: list[list[str]] = []
        self.result: Json = {"content": []}
        self.received: list[Any] = []
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def add_connector(self, tools: list[str]) -> str:
        """Offer `tools`, and return the URL at which they are."""
        self.tools.append(tools)
        return f"http://{self.host}/mcp/{len(self.tools) - 1}"

    def take(self) -> list[Any]:
        """Return each request, call's arguments and upload that came since the last `take`."""
        taken, self.received = self.received, []
        return taken

    def close(self) -> None:
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    server: StandIns

    def do_PUT(self) -> None:
        self.server.received.append(self._body())
        self._send(b"{}")

    def do_POST(self) -> None:
        request = orjson.loads(self._body())
        if self.path.startswith("/mcp/"):
            self._connector(request)
            return
        self.server.received.append(ModelRequest(body=request, headers=dict(self.headers)))
        said = request["messages"][-1]["content"] if "messages" in request else request["input"]
        text = said if isinstance(said, str) else orjson.dumps(said).decode()
        endpoint = self.path.rpartition("/")[2]
        if request.get("stream"):
            pieces = [text[at : at + _PIECE] for at in range(0, len(text), _PIECE)]
            events = _message_events(pieces) if endpoint == "messages" else _chat_events(pieces)
            self._send(b"".join(events), "text/event-stream")
        else:
            self._send(orjson.dumps({"model": "stand-in", **_reply(endpoint, text)}))

    def log_message(self, *_: Any) -> None:
        """Say nothing: the terminal is for the drill's table."""

    def _connector(self, request: Json) -> None:
        if "id" not in request:
            self._send(b"", status=202)
            return
        answer: Json
        match request["method"]:
            case "initialize":
                about = {"name": "stand-in", "version": "1"}
                agreed = {"protocolVersion": request["params"]["protocolVersion"]}
                answer = {"result": agreed | {"capabilities": {"tools": {}}, "serverInfo": about}}
            case "tools/list":
                names = self.server.tools[int(self.path.rpartition("/")[2])]
                tools = [{"name": name, "inputSchema": {"type": "object"}} for name in names]
                answer = {"result": {"tools": tools}}
            case "tools/call":
                self.server.received.append(request["params"].get("arguments"))
                answer = {"result": self.server.result}
            case "ping":
                answer = {"result": {}}
            case _:
                answer = {"error": {"code": -32601, "message": "Method not found"}}
        self._send(orjson.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}))

    def _body(self) -> bytes:
        return self.rfile.read(int(self.headers["content-length"]))

    def _send(self, body: bytes, media_type: str = "application/json", status: int = 200) -> None:
        self.send_response(status)
        self.send_header("content-type", media_type)
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


def _reply(endpoint: str, text: str) -> Json:
    message = {"id": "msg_drill", "type": "message", "role": "assistant"}
    if endpoint == "messages":
        return message | {"content": [{"type": "text", "text": text}], "stop_reason": "end_turn"}
    if endpoint == "responses":
        content = [{"type": "output_text", "text": text, "annotations": []}]
        return {
            "id": "resp_drill",
            "object": "response",
            "output": [message | {"content": content}],
        }
    if endpoint == "embeddings":
        return {"object": "list", "data": [{"object": "embedding", "index": 0, "embedding": [0.0]}]}
    choice = {
        "index": 0,
        "message": {"role": "assistant", "content": text},
        "finish_reason": "stop",
    }
    return {"id": "drill", "object": "chat.completion", "choices": [choice]}


def _chat_events(pieces: list[str]) -> Iterator[bytes]:
    choices: list[Json] = [{"delta": {"content": piece}, "finish_reason": None} for piece in pieces]
    for choice in [*choices, {"delta": {}, "finish_reason": "stop"}]:
        chunk = {
            "id": "drill",
            "object": "chat.completion.chunk",
            "choices": [{"index": 0, **choice}],
        }
        yield b"data: %b\n\n" % orjson.dumps(chunk)
    yield b"data: [DONE]\n\n"


def _message_events(pieces: list[str]) -> Iterator[bytes]:
    def event(type: str, **fields: object) -> bytes:
        return b"event: %b\ndata: %b\n\n" % (type.encode(), orjson.dumps({"type": type, **fields}))

    yield event("message_start", message=_reply("messages", "") | {"content": []})
    yield event("content_block_start", index=0, content_block={"type": "text", "text": ""})
    for piece in pieces:
        yield event("content_block_delta", index=0, delta={"type": "text_delta", "text": piece})
    yield event("content_block_stop", index=0)
    yield event("message_delta", delta={"stop_reason": "end_turn"})
    yield event("message_stop")
