"""The gateway on standard input and output, for one user and one conversation."""

import asyncio
from dataclasses import replace

import anyio
from anyio import to_thread
from mcp.server import NotificationOptions
from mcp.server.stdio import stdio_server

from garim.gate.caller import Caller
from garim.gate.session import Session
from garim.server.mcp.changes import EVENTS, Changes
from garim.server.mcp.gateway import gateway
from garim.server.mcp.pipes import standard_pipes

_RELOAD_SECONDS = 1


def serve_stdio(session: Session) -> None:
    """Serve the gate's tools, Python ones included, until the client closes the pipe."""
    caller = replace(session.caller, via="mcp")
    serving = asyncio.run_coroutine_threadsafe(_serve(caller), caller.gate.toolbox.connectors.loop)
    try:
        serving.result()
    finally:
        serving.cancel()


async def _serve(caller: Caller) -> None:
    server = gateway(lambda _: caller, beside_connectors=True)
    changes = Changes(server)
    caller.gate.toolbox.connectors.on_change = changes.pending.add

    async def follow_changes() -> None:
        while True:
            await anyio.sleep(_RELOAD_SECONDS)
            if await to_thread.run_sync(caller.gate.reload):
                changes.pending.update(EVENTS)
            await changes.announce()

    options = server.create_initialization_options(
        NotificationOptions(tools_changed=True, prompts_changed=True, resources_changed=True)
    )
    with standard_pipes() as pipes:
        async with stdio_server(*pipes) as (reading, writing), anyio.create_task_group() as tasks:
            tasks.start_soon(follow_changes)
            await server.run(reading, writing, options)
            tasks.cancel_scope.cancel()
