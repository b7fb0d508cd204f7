"""The gateway on standard input and output, for one user and one conversation."""

from dataclasses import replace

import anyio
from anyio import to_thread
from mcp.server.stdio import stdio_server

from garim.gate.caller import Caller
from garim.gate.session import Session
from garim.server.mcp.gateway import gateway

_RELOAD_SECONDS = 1


def serve_stdio(session: Session) -> None:
    """Serve the gate's tools, Python ones included, until the client closes the pipe."""
    anyio.run(_serve, replace(session.caller, via="mcp"))


async def _serve(caller: Caller) -> None:
    async def follow_policy() -> None:
        while True:
            await anyio.sleep(_RELOAD_SECONDS)
            await to_thread.run_sync(caller.gate.reload)

    server = gateway(lambda _: caller)
    async with stdio_server() as streams, anyio.create_task_group() as tasks:
        tasks.start_soon(follow_policy)
        await server.run(*streams, server.create_initialization_options())
        tasks.cancel_scope.cancel()
