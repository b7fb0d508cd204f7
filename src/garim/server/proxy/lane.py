"""Where the gate's blocking work runs."""

import asyncio
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from garim.gate.gate import Gate
from garim.gate.models.steps import Steps, alone, in_step

SMALL_BYTES = 128 * 1024
_MOST_TOGETHER = 64


class Lane:
    """Small jobs on a local store go in step on one thread, and share one sync.

    Many threads would only contend for the interpreter and for SQLite's one writer. A large job,
    or one on PostgreSQL, gets a thread of its own, so that it holds nobody up.
    """

    def __init__(self, gate: Gate) -> None:
        self._store = gate.store
        self._thread = ThreadPoolExecutor(1, "garim-proxy")
        self._waiting: deque[tuple[Steps[Any], asyncio.Future[Any]]] = deque()
        self._worker: asyncio.Task[None] | None = None

    async def run[T](self, job: Steps[T], size: int | None) -> T:
        """Return the job's result once its audit rows are on disk. `size` is of its input.

        None stands for input that may unpack to any amount of work.
        """
        if size is None or size > SMALL_BYTES or self._store.database.postgresql:
            return await asyncio.to_thread(alone, job)
        done: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._waiting.append((job, done))
        if self._worker is None or self._worker.done():
            self._worker = asyncio.create_task(self._work())
        return await done

    def close(self) -> None:
        self._thread.shutdown()

    async def _work(self) -> None:
        loop = asyncio.get_running_loop()
        while count := min(len(self._waiting), _MOST_TOGETHER):
            jobs, futures = zip(*(self._waiting.popleft() for _ in range(count)), strict=True)
            try:
                outcomes = await loop.run_in_executor(self._thread, self._together, jobs)
            except Exception as error:
                outcomes = [error] * count
            for done, outcome in zip(futures, outcomes, strict=True):
                if done.cancelled():
                    continue
                if isinstance(outcome, Exception):
                    done.set_exception(outcome)
                else:
                    done.set_result(outcome)

    def _together(self, jobs: tuple[Steps[Any], ...]) -> list[Any]:
        with self._store.audit.together():
            return in_step(jobs)
