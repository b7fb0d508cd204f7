"""What every detector returns."""

from collections.abc import Iterable
from typing import NamedTuple, Protocol


class Span(NamedTuple):
    """`text[start:end]` is a value of `kind`. Offsets count code points."""

    start: int
    end: int
    kind: str


class Detector(Protocol):
    """Finds values in text. Spans may overlap and come in any order. Raising stops the call."""

    def detect(self, text: str) -> Iterable[Span]: ...
