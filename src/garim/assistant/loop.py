"""Ask the model, run the tools that it calls, and ask again, until it has answered."""

from collections.abc import Callable
from contextlib import aclosing, suppress
from typing import NamedTuple

import anyio
from anyio.to_thread import run_sync

from garim.errors import GarimError
from garim.formats.providers.turns import ToolCall
from garim.gate.conversations.dialogue import CLAIM_SECONDS, Dialogue
from garim.sources.providers import Providers


class Progress(NamedTuple):
    """More of a reply's text, with tokens, or else the tool that is now being called."""

    text: str = ""
    tool: str | None = None


type Listener = Callable[[Progress], None]


async def answer(dialogue: Dialogue, providers: Providers, tell: Listener) -> None:
    """Answer the last message. However it ends, even cancelled, the conversation says how."""
    cause: str | None = "failed"
    error = None
    try:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(_keep_claim, dialogue)
            try:
                cause = await _steps(dialogue, providers, tell)
            except GarimError as refusal:
                error = refusal
            except anyio.get_cancelled_exc_class():
                cause = "stopped"
                raise
            tasks.cancel_scope.cancel()
    finally:
        with anyio.CancelScope(shield=True), suppress(GarimError):
            if cause:
                await run_sync(dialogue.note, cause, error)
            await run_sync(dialogue.finish)


async def _steps(dialogue: Dialogue, providers: Providers, tell: Listener) -> str | None:
    """Return why the answer is not complete, if it is not."""
    for _ in range(dialogue.offer.assistant.max_steps):
        calls, cause = await _reply(dialogue, providers, tell)
        if not calls:
            return cause
        for call in calls:
            tell(Progress(tool=dialogue.tool_name(call)))
            await run_sync(dialogue.call, call)
    return "steps"


async def _reply(
    dialogue: Dialogue, providers: Providers, tell: Listener
) -> tuple[list[ToolCall], str | None]:
    request = await run_sync(dialogue.request)
    reply = await run_sync(dialogue.reply)
    pieces: list[str] = []
    calls: list[ToolCall] = []
    complete = truncated = False

    def pass_on(text: str) -> None:
        if text:
            pieces.append(text)
            tell(Progress(text))

    try:
        async with aclosing(providers.chat(*request)) as parts:  # type: ignore[type-var]
            async for part in parts:
                if isinstance(part, str):
                    text = reply.try_feed(part)
                    pass_on(await run_sync(reply.feed, "") if text is None else text)
                elif isinstance(part, ToolCall):
                    calls.append(part)
                else:
                    truncated = part.truncated
        pass_on(await run_sync(reply.close))
        complete = not truncated
    finally:
        # What the reader has seen is kept. The calls of a reply that was cut off are never made.
        calls = calls if complete else []
        with anyio.CancelScope(shield=True):
            await run_sync(dialogue.answered, reply, "".join(pieces), calls)
    return calls, "truncated" if truncated else None if pieces else "empty"


async def _keep_claim(dialogue: Dialogue) -> None:
    while True:
        await anyio.sleep(CLAIM_SECONDS / 3)
        with suppress(GarimError):
            await run_sync(dialogue.keep_claim)
