"""Health, metrics, and what a running server does by itself."""

import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import partial

import anyio
from anyio import to_thread
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from garim.errors import GarimError
from garim.gate import upkeep
from garim.gate.caller import Caller
from garim.gate.gate import SYSTEM, Gate
from garim.server.metrics import Metrics
from garim.server.part import Part
from garim.store import audit_subjects, audit_totals

log = logging.getLogger("garim")

RELOAD_SECONDS = 1
INDEX_SECONDS = 60
FIRST_PURGE_SECONDS, PURGE_SECONDS = 60, 3600


def part(gate: Gate, metrics: Metrics) -> Part:
    def health(_: Request) -> Response:
        try:
            gate.store.audit.check_writable()
        except GarimError as error:
            log.error("unhealthy: %s", error)
            return JSONResponse({"status": "the audit cannot be written"}, 503)
        return JSONResponse({"status": "ok", "policy": "stale" if gate.policy_problem else "ok"})

    def exposition(_: Request) -> Response:
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_LATEST)

    @asynccontextmanager
    async def lifespan() -> AsyncIterator[None]:
        reload = partial(to_thread.run_sync, gate.reload)
        purge = partial(to_thread.run_sync, upkeep.purge, Caller(gate, SYSTEM, None, via="server"))
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(_repeat, reload, RELOAD_SECONDS, RELOAD_SECONDS)
            tasks.start_soon(_repeat, purge, FIRST_PURGE_SECONDS, PURGE_SECONDS)
            tasks.start_soon(_repeat, partial(_index_audit, gate), INDEX_SECONDS, INDEX_SECONDS)
            yield
            tasks.cancel_scope.cancel()

    return Part([Route("/healthz", health), Route("/metrics", exposition)], lifespan)


async def _index_audit(gate: Gate) -> None:
    """A batch at a time, so that a shutdown need not wait for all of it."""
    for catch_up in (audit_totals.catch_up, audit_subjects.catch_up):
        while await to_thread.run_sync(catch_up, gate.store.database):
            pass


async def _repeat(job: Callable[[], Awaitable[object]], first: float, every: float) -> None:
    await anyio.sleep(first)
    while True:
        try:
            await job()
        except Exception:
            log.exception("upkeep failed, and will be tried again")
        await anyio.sleep(every)
