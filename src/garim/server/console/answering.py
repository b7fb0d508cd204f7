"""An answer as it is written: one JSON object a line, holding tokens and never a value."""

import math
from collections.abc import AsyncIterator
from itertools import groupby

import anyio
import orjson
from anyio.streams.memory import MemoryObjectSendStream
from anyio.to_thread import run_sync
from starlette.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

from garim.assistant.loop import Progress, answer
from garim.gate.conversations import Dialogue
from garim.server.console.transcript import draft, step_name
from garim.server.console.visit import Visit
from garim.sources.providers import Providers

_REDRAW_SECONDS = 0.04
_REDRAW_CHARACTERS_A_SECOND = 20_000
"""Each redraw renders the whole reply, so a long one is redrawn less often."""


class Answering(StreamingResponse):
    """Sends `{"url"}`, then `{"html"}` and `{"step"}`. The browser stops it by hanging up."""

    def __init__(self, visit: Visit, dialogue: Dialogue) -> None:
        self._visit = visit
        self._dialogue = dialogue
        super().__init__(self._lines(), 200, {"X-Accel-Buffering": "no"}, "application/x-ndjson")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def stop_on_hanging_up() -> None:
            await self.listen_for_disconnect(receive)
            tasks.cancel_scope.cancel()

        sender, self._progress = anyio.create_memory_object_stream[Progress](math.inf)
        with self._progress:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(self._answer, sender)
                tasks.start_soon(stop_on_hanging_up)
                await self.stream_response(send)
                tasks.cancel_scope.cancel()

    async def _answer(self, sender: MemoryObjectSendStream[Progress]) -> None:
        with sender:
            async with Providers() as providers:
                await answer(self._dialogue, providers, sender.send_nowait)

    async def _lines(self) -> AsyncIterator[bytes]:
        yield _line(url=f"/chat/{self._dialogue.id}")
        text = ""
        async for first in self._progress:
            waiting = self._progress.statistics().current_buffer_used
            arrived = [first, *(self._progress.receive_nowait() for _ in range(waiting))]
            for tool, pieces in groupby(arrived, lambda progress: progress.tool):
                text = "" if tool else text + "".join(piece.text for piece in pieces)
                if tool:
                    yield _line(step=step_name(self._visit, tool))
                else:
                    yield _line(html=str(await run_sync(draft, self._visit, text)))
            await anyio.sleep(_REDRAW_SECONDS + min(len(text) / _REDRAW_CHARACTERS_A_SECOND, 2))


def _line(**event: str) -> bytes:
    return orjson.dumps(event) + b"\n"
