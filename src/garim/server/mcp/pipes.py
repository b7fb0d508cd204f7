"""Standard input and output for the SDK's stdio transport, served by the event loop itself.

The SDK's own hands every read, write and flush to a thread, which is a third of a call's cost.
"""

import os
import stat
import sys
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import anyio

_CHUNK = 2**16


class _Pipe:
    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor

    async def __aiter__(self) -> AsyncIterator[str]:
        unfinished = bytearray()
        while True:
            await anyio.wait_readable(self._descriptor)
            if not (chunk := os.read(self._descriptor, _CHUNK)):
                return
            unfinished += chunk
            if b"\n" in chunk:
                *lines, unfinished = unfinished.split(b"\n")
                for line in lines:
                    yield line.decode(errors="replace")

    async def write(self, text: str) -> None:
        rest = memoryview(text.encode())
        while rest:
            try:
                rest = rest[os.write(self._descriptor, rest) :]
            except BlockingIOError:
                await anyio.wait_writable(self._descriptor)

    async def flush(self) -> None:
        """Nothing is buffered."""


@contextmanager
def standard_pipes() -> Iterator[tuple[Any, Any]]:
    """Yield input and output, or None for both where they are not pipes that can be polled.

    Meanwhile a tool that prints reaches standard error, and one that reads finds nothing.
    """
    if sys.platform == "win32" or not all(map(_is_pipe, (0, 1))):
        yield None, None
        return
    with ExitStack() as stack, open(os.devnull, "rb") as nothing:  # noqa: PTH123
        own = os.dup(0), os.dup(1)
        for standard, private, stand_in in zip((0, 1), own, (nothing.fileno(), 2), strict=True):
            stack.callback(os.close, private)
            stack.callback(os.dup2, private, standard)
            os.dup2(stand_in, standard)
        stack.callback(sys.stdout.flush)
        stack.callback(os.set_blocking, own[1], True)
        os.set_blocking(own[1], False)
        yield _Pipe(own[0]), _Pipe(own[1])


def _is_pipe(descriptor: int) -> bool:
    mode = os.fstat(descriptor).st_mode
    return stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode)
