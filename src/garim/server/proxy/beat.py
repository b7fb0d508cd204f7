"""A busy server checks and sends fewer, longer pieces of each stream."""

import asyncio

from garim.gate.gate import Gate

_MS_FOR_EACH = 4


class Beat:
    """Wakes all the streams that wait at once, so that their audit rows share a sync."""

    def __init__(self, gate: Gate) -> None:
        self._gate = gate
        self.streams = 0
        """How many are open."""
        self._waiting: list[asyncio.Future[None]] = []

    def next(self) -> asyncio.Future[None] | None:
        """Return what to wait for, if anything. A lone stream never waits."""
        ms = min(self._gate.policy.proxy.gather_ms, _MS_FOR_EACH * (self.streams - 1))
        if not ms:
            return None
        loop = asyncio.get_running_loop()
        if not self._waiting:
            loop.call_later(ms / 1000, self._strike)
        self._waiting.append(loop.create_future())
        return self._waiting[-1]

    def _strike(self) -> None:
        waiting, self._waiting = self._waiting, []
        for future in waiting:
            if not future.cancelled():
                future.set_result(None)
