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
from garim.gate.conversations.dialogue import Dialogue
from garim.gate.conversations.transcript import Shown
from garim.server.console.markup import markdown, token_chip
from garim.server.console.visit import Visit

_REDRAW_SECONDS = 0.04
_REDRAW_CHARACTERS_A_SECOND = 20_000
"""Each redraw renders the block that is being written, so a long one is redrawn less often."""


class Answering(StreamingResponse):
    """Sends `{"url"}`, then `{"html"}` and `{"step"}`. The browser stops it by hanging up.

    Each `html` takes the place of the one before, unless that was `settled`.
    """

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
            await answer(self._dialogue, self._visit.providers, sender.send_nowait)

    async def _lines(self) -> AsyncIterator[bytes]:
        yield _line(url=f"/chat/{self._dialogue.id}")
        text = ""
        async for first in self._progress:
            waiting = self._progress.statistics().current_buffer_used
            arrived = [first, *(self._progress.receive_nowait() for _ in range(waiting))]
            for tool, pieces in groupby(arrived, lambda progress: progress.tool):
                if tool:
                    text = ""
                    yield _line(step=self._visit.tool(tool))
                    continue
                settled, text = _settled(text + "".join(piece.text for piece in pieces))
                if settled:
                    yield _line(html=await run_sync(self._draft, settled), settled=True)
                if text:
                    yield _line(html=await run_sync(self._draft, text))
            await anyio.sleep(_REDRAW_SECONDS + min(len(text) / _REDRAW_CHARACTERS_A_SECOND, 2))

    def _draft(self, text: str) -> str:
        """Render an answer that is still arriving. Its tokens open once it is complete."""
        return str(markdown(Shown.of(text, self._visit.gate.screens.syntax), token_chip))


def _settled(text: str) -> tuple[str, str]:
    """Split off the blocks that are complete. A blank line ends one, unless it is in code."""
    blocks, _, rest = text.rpartition("\n\n")
    return ("", text) if blocks.count("```") % 2 else (blocks, rest)


def _line(**event: object) -> bytes:
    return orjson.dumps(event) + b"\n"
