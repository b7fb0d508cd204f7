"""An answer as it is written: one JSON object a line, holding tokens and never a value."""

import time

import anyio
import orjson
from anyio.to_thread import run_sync
from starlette.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

from garim.assistant.loop import Progress, answer
from garim.gate.conversations import Dialogue
from garim.server.console.transcript import draft, step_name
from garim.server.console.visit import Visit
from garim.sources.providers import Providers

_REDRAW_SECONDS = 0.05
_REDRAW_CHARACTERS_A_SECOND = 20_000
"""Each redraw renders the whole reply, so a long one is redrawn less often."""


class Answering(StreamingResponse):
    """Sends `{"url"}`, then `{"html"}` and `{"step"}`. The browser stops it by hanging up."""

    def __init__(self, visit: Visit, dialogue: Dialogue) -> None:
        super().__init__((), headers={"X-Accel-Buffering": "no"}, media_type="application/x-ndjson")
        self._visit = visit
        self._dialogue = dialogue

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def line(**event: str) -> None:
            body = orjson.dumps(event) + b"\n"
            await send({"type": "http.response.body", "body": body, "more_body": True})

        pieces: list[str] = []
        due = 0.0

        async def redraw() -> None:
            nonlocal due
            text = "".join(pieces)
            await line(html=str(await run_sync(draft, self._visit, text)))
            due = time.monotonic() + _REDRAW_SECONDS + len(text) / _REDRAW_CHARACTERS_A_SECOND

        async def tell(progress: Progress) -> None:
            if progress.tool is None:
                pieces.append(progress.text)
                if time.monotonic() >= due:
                    await redraw()
                return
            if pieces:
                await redraw()
                pieces.clear()
            await line(step=step_name(self._visit, progress.tool))

        async def stop_on_hanging_up() -> None:
            await self.listen_for_disconnect(receive)
            tasks.cancel_scope.cancel()

        await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
        await line(url=f"/chat/{self._dialogue.id}")
        async with Providers() as providers, anyio.create_task_group() as tasks:
            tasks.start_soon(stop_on_hanging_up)
            await answer(self._dialogue, providers, tell)
            tasks.cancel_scope.cancel()
        await send({"type": "http.response.body", "body": b""})
