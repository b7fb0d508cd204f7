"""The server, put together from its parts."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from importlib import import_module
from pathlib import Path

from starlette.applications import Starlette
from starlette.middleware import Middleware

from garim.gate.gate import Gate
from garim.server import operation
from garim.server.limits import Limits
from garim.server.metrics import Measured, Metrics
from garim.server.part import Part

PARTS = ("proxy", "mcp", "schedule", "console")


def create_app(gate: Gate) -> Starlette:
    """Return the ASGI app. The gate stays the caller's to close."""
    metrics = Metrics(gate)
    parts: list[Part] = [operation.part(gate, metrics)]
    for name in PARTS:
        here = Path(__file__).with_name(name)
        if here.with_suffix(".py").exists() or (here / "__init__.py").exists():
            module = import_module(f"garim.server.{name}")
            if hasattr(module, "part"):
                parts.append(module.part(gate))

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            for part in parts:
                if part.lifespan:
                    await stack.enter_async_context(part.lifespan())
            yield

    return Starlette(
        routes=[route for part in parts for route in part.routes],
        middleware=[Middleware(Measured, metrics), Middleware(Limits, gate)],
        lifespan=lifespan,
    )
