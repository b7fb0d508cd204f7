"""What the server does on time: it starts and resumes playbooks."""

import logging
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from datetime import UTC, datetime

import anyio
from anyio import to_thread
from anyio.abc import TaskGroup

from garim.errors import GarimError
from garim.gate.gate import Gate
from garim.gate.playbooks import Scheduler
from garim.server.part import Part
from garim.store.runs.rows import Run

log = logging.getLogger("garim")

TICK_SECONDS = 1.0
LONGEST_TICK_SECONDS = 10
RUNS_AT_ONCE = 4


def part(gate: Gate) -> Part:
    scheduler = Scheduler(gate)
    busy: set[str] = set()

    async def take_up(run: Run, workers: anyio.CapacityLimiter) -> None:
        await _attempt(lambda: scheduler.take_up(run), workers)
        busy.discard(run.id)

    async def keep_time(tasks: TaskGroup) -> None:
        workers = anyio.CapacityLimiter(RUNS_AT_ONCE)
        while True:
            began = anyio.current_time()
            for run in await _attempt(lambda: scheduler.tick(datetime.now(UTC))) or ():
                if run.id not in busy:
                    busy.add(run.id)
                    tasks.start_soon(take_up, run, workers)
            # With thousands of approvals pending, looking at them must not fill the server's time.
            rest = 20 * (anyio.current_time() - began)
            await anyio.sleep(min(max(TICK_SECONDS, rest), LONGEST_TICK_SECONDS))

    @asynccontextmanager
    async def lifespan() -> AsyncIterator[None]:
        # A run that has begun is waited for at shutdown. One that has not stays queued.
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(keep_time, tasks)
            yield
            tasks.cancel_scope.cancel()

    return Part(lifespan=lifespan)


async def _attempt[T](
    job: Callable[[], T], workers: anyio.CapacityLimiter | None = None
) -> T | None:
    try:
        return await to_thread.run_sync(job, limiter=workers)
    except Exception as error:
        cause = error if isinstance(error, GarimError) else type(error).__name__
        log.error("scheduled work failed, and will be tried again: %s", cause)
        return None
