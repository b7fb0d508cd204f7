"""What every detector returns."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple, Protocol


class Span(NamedTuple):
    """`text[start:end]` is a value of `kind`. Offsets count code points."""

    start: int
    end: int
    kind: str


new_span: Callable[[tuple[int, int, str]], Span] = partial(tuple.__new__, Span)
"""`Span(*fields)` at half the cost, for the loops that make most spans."""


class Detector(Protocol):
    """Finds values in text. Spans may overlap and come in any order. Raising stops the call."""

    def detect(self, text: str) -> Iterable[Span]: ...
