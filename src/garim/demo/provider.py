"""The script behind a Chat Completions endpoint on loopback, so that the real client calls it."""

import secrets
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

import orjson

from garim.assistant import SCRIPTED_MODEL
from garim.demo.script import Call, next_turn

_PIECE = 12
_SECONDS_A_PIECE = 0.012


class ScriptedProvider:
    """Serves until it is closed."""

    def __init__(self) -> None:
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Completions)
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        threading.Thread(target=self._server.serve_forever, args=(0.1,), daemon=True).start()

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()


class _Completions(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        request = orjson.loads(self.rfile.read(int(self.headers["content-length"])))
        if not self.path.endswith("/chat/completions"):
            self.send_error(404)
            return
        turn = next_turn(request["messages"], bool(request.get("tools")))
        stop = "stop" if isinstance(turn, str) else "tool_calls"
        self.send_response(200)
        streamed = request.get("stream")
        self.send_header("content-type", "text/event-stream" if streamed else "application/json")
        self.end_headers()
        if not streamed:
            self.wfile.write(_completion("", message=_message(turn), finish_reason=stop))
            return
        pieces = (
            [turn[at : at + _PIECE] for at in range(0, len(turn), _PIECE)]
            if isinstance(turn, str)
            else [turn]
        )
        with suppress(ConnectionError):
            for piece in pieces:
                self._event(_completion(".chunk", delta=_message(piece), finish_reason=None))
                time.sleep(_SECONDS_A_PIECE)
            self._event(_completion(".chunk", delta={}, finish_reason=stop))
            self._event(b"[DONE]")

    def log_message(self, *_: Any) -> None:
        """Say nothing: the terminal is for the demo's own lines."""

    def _event(self, data: bytes) -> None:
        self.wfile.write(b"data: %b\n\n" % data)


def _message(turn: str | Call) -> dict[str, Any]:
    if isinstance(turn, str):
        return {"role": "assistant", "content": turn}
    function = {"name": turn.name, "arguments": orjson.dumps(turn.arguments).decode()}
    call = {"index": 0, "id": f"call_{secrets.token_hex(4)}", "type": "function"}
    return {"role": "assistant", "tool_calls": [{**call, "function": function}]}


def _completion(suffix: str, **choice: object) -> bytes:
    head = {"id": "demo", "object": f"chat.completion{suffix}", "created": int(time.time())}
    return orjson.dumps({**head, "model": SCRIPTED_MODEL, "choices": [{"index": 0, **choice}]})
