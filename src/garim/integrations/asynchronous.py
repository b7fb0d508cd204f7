"""`Session` for async apps. Whatever can block runs in a worker thread."""

from collections.abc import AsyncIterable, AsyncIterator, Callable, Coroutine, Iterator
from functools import partial, wraps
from inspect import isgenerator
from typing import Any, Concatenate

from anyio import to_thread

from garim.gate.exit import Exit
from garim.gate.session import Session, Viewer
from garim.gate.stream import ReleaseStream

_END = sentinel("_END")


def _threaded[**P, R](
    method: Callable[Concatenate[Session, P], R],
) -> Callable[Concatenate[AsyncSession, P], Coroutine[Any, Any, R]]:
    async def call(self: AsyncSession, /, *args: P.args, **kwargs: P.kwargs) -> R:
        return await to_thread.run_sync(partial(method, self.session, *args, **kwargs))

    return wraps(method)(call)


class AsyncSession:
    """Has every method of the `session` that it wraps, to be awaited."""

    def __init__(self, session: Session) -> None:
        self.session = session

    mask = _threaded(Session.mask)
    mask_table = _threaded(Session.mask_table)
    mask_record = _threaded(Session.mask_record)
    query = _threaded(Session.query)
    release = _threaded(Session.release)
    mask_file = _threaded(Session.mask_file)
    release_file = _threaded(Session.release_file)

    async def release_stream(
        self, pieces: AsyncIterable[str], viewer: Viewer = None
    ) -> AsyncIterator[str]:
        """Release an answer as it arrives. Joined, the result is what `release` gives."""
        stream = await to_thread.run_sync(
            lambda: ReleaseStream(Exit(self.session.caller, "answer", viewer=viewer, answer=True))
        )
        async for piece in pieces:
            if (text := stream.try_feed(piece)) is None:
                text = await to_thread.run_sync(stream.feed, "")
            if text:
                yield text
        if rest := await to_thread.run_sync(stream.close):
            yield rest

    @property
    def sql(self) -> _Part:
        return _Part(lambda: self.session.sql)

    @property
    def files(self) -> _Part:
        return _Part(lambda: self.session.files)

    @property
    def tools(self) -> _Part:
        return _Part(lambda: self.session.tools)


class _Part:
    """A part of the session, or one of its methods. A generator comes back as an async one."""

    def __init__(self, find: Callable[[], Any]) -> None:
        self._find = find

    def __getattr__(self, name: str) -> _Part:
        if name.startswith("_"):
            raise AttributeError(name)
        return _Part(lambda: getattr(self._find(), name))

    async def __call__(self, *args: Any, **kwargs: Any) -> Any:
        result = await to_thread.run_sync(lambda: self._find()(*args, **kwargs))
        return _each(result) if isgenerator(result) else result


async def _each(items: Iterator[Any]) -> AsyncIterator[Any]:
    while (item := await to_thread.run_sync(next, items, _END)) is not _END:
        yield item
