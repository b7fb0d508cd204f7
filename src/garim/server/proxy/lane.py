"""Where the gate's blocking work runs."""

import asyncio
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from garim.gate.gate import Gate

T = TypeVar("T")
_Job = tuple[Callable[[], Any], "asyncio.Future[Any]"]

SMALL_BYTES = 128 * 1024
_MOST_TOGETHER = 32


class Lane:
    """Small jobs on a local store take turns on one thread, and those that waited share one sync.

    Many threads would only contend for the interpreter and for SQLite's one writer. A large job,
    or one on PostgreSQL, gets a thread of its own, so that it holds nobody up.
    """

    def __init__(self, gate: Gate) -> None:
        self._store = gate.store
        self._thread = ThreadPoolExecutor(1, "garim-proxy")
        self._waiting: deque[_Job] = deque()
        self._running = False

    async def run(self, job: Callable[[], T], size: int | None) -> T:
        """Return the job's result once its audit rows are on disk. `size` is of its input.

        None stands for input that may unpack to any amount of work.
        """
        if size is None or size > SMALL_BYTES or self._store.database.postgresql:
            return await asyncio.to_thread(job)
        done: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._waiting.append((job, done))
        self._start()
        return await done

    def close(self) -> None:
        self._thread.shutdown()

    def _start(self) -> None:
        if self._waiting and not self._running:
            self._running = True
            batch = [
                self._waiting.popleft() for _ in range(min(len(self._waiting), _MOST_TOGETHER))
            ]
            work = asyncio.get_running_loop().run_in_executor(self._thread, self._work, batch)
            work.add_done_callback(lambda _: self._finish(batch, work))

    def _work(self, batch: list[_Job]) -> list[Any]:
        outcomes = []
        with self._store.audit.together():
            for job, _ in batch:
                try:
                    outcomes.append(job())
                except Exception as error:
                    outcomes.append(error)
        return outcomes

    def _finish(self, batch: list[_Job], work: "asyncio.Future[list[Any]]") -> None:
        outcomes: list[Any] = [error] * len(batch) if (error := work.exception()) else work.result()
        for (_, done), outcome in zip(batch, outcomes, strict=True):
            if done.cancelled():
                continue
            if isinstance(outcome, BaseException):
                done.set_exception(outcome)
            else:
                done.set_result(outcome)
        self._running = False
        self._start()
