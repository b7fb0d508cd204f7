"""The server, put together from its parts."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from starlette.applications import Starlette
from starlette.middleware import Middleware

from garim.gate.gate import Gate
from garim.server import console, mcp, operation, proxy, schedule
from garim.server.limits import Limits
from garim.server.metrics import Measured, Metrics


def create_app(gate: Gate) -> Starlette:
    """Return the ASGI app. The gate stays the caller's to close."""
    metrics = Metrics(gate)
    parts = [operation.part(gate, metrics)]
    parts += (module.part(gate) for module in (proxy, mcp, schedule, console))

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            for part in parts:
                if part.lifespan:
                    await stack.enter_async_context(part.lifespan())
            yield

    return Starlette(
        routes=[*part.routes for part in parts],
        middleware=[Middleware(Measured, metrics), Middleware(Limits, gate)],
        lifespan=lifespan,
    )
