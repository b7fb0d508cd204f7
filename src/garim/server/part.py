"""What each of the server's parts contributes."""

from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager
from typing import NamedTuple

from starlette.routing import BaseRoute


class Part(NamedTuple):
    """`lifespan()` is entered before the first request and left after the last."""

    routes: Sequence[BaseRoute] = ()
    lifespan: Callable[[], AbstractAsyncContextManager[object]] | None = None
