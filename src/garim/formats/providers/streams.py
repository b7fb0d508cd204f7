"""What the three streamed APIs have in common: events in, places to fill, then events out."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable
from typing import Any, ClassVar

from garim.formats.json_values import Json
from garim.formats.providers.citations import Annotated
from garim.formats.providers.events import DONE, MISSHAPEN, ProviderError, written
from garim.formats.providers.places import Piece, Use
from garim.formats.providers.shapes import Found, Shape, anything

type Channel = tuple[Any, ...]
"""Says which of a reply's texts a piece belongs to."""

type Carrier = Callable[[str], tuple[Json, Json, str]]
"""Makes an event that carries the given text, and says where in it the text is."""


class EventStream(ABC):
    """Call `take`, fill in each place that it returns, in order, then call `written`."""

    named: ClassVar[bool] = True

    def __init__(self, found: Found) -> None:
        self.ended = False
        """Whether the provider has said that nothing is missing, or has said why."""
        self.after = -1
        """The number of the last event that a client who resumes has had."""
        self._found = found
        self._events: list[tuple[Json, Piece | None]] = []
        self._open: dict[Channel, tuple[Use, Carrier]] = {}
        self._said: dict[Channel, list[str]] = defaultdict(list)
        self._joins = True
        """Whether pieces that arrived together leave as one."""

    def take(self, events: list[Json]) -> Found:
        self._found.clear()
        try:
            for event in events:
                self._read(event)
            return self._found
        except MISSHAPEN:
            pass
        raise ProviderError("the model's provider sent an event of an unknown shape")

    def written(self) -> bytes:
        """Return the events taken, without those whose text is still held back."""
        events = [e for e, piece in self._events if piece is None or piece.holder[piece.key]]
        self._events.clear()
        return b"".join([written(event, self.named) for event in self._completed(events)])

    @staticmethod
    def failure(event: Json) -> bool:
        """Say whether the event is the provider's report of an error."""
        return event is not DONE and (event.get("type") == "error" or bool(event.get("error")))

    def error(self, body: Json) -> bytes:
        """Write an error body as the event that ends this stream. What was held back is dropped."""
        self.ended = True
        self._open.clear()
        self._events = [(body, None)]
        return self.written()

    @abstractmethod
    def _read(self, event: Json) -> None: ...

    def _completed(self, events: list[Json]) -> list[Json]:
        """Add what every event of this API carries."""
        return events

    def _whole(self, event: Json, shape: Shape = anything) -> None:
        shape([event], 0, self._found)
        self._events.append((event, None))

    def _piece(self, channel: Channel, text: str, last: bool = False) -> None:
        """Add to an open channel."""
        self._said[channel].append(text)
        previous = self._events[-1][1] if self._events and self._joins else None
        if previous is None or previous.channel != channel or previous.last:
            use, carrier = self._open[channel]
            event, holder, key = carrier(text)
            self._found.append(piece := Piece(holder, key, use, channel, last))
            self._events.append((event, piece))
        else:
            previous.text += text
            previous.last = last

    def _annotated(self, channel: Channel, annotations: list[Json]) -> None:
        """Have the offsets follow the text of a channel, which must be closed."""
        self._found.append(Annotated("".join(self._said[channel]), annotations))

    def _close(self, ended: Callable[[Channel], bool] = lambda _: True) -> None:
        for channel in list(filter(ended, self._open)):
            self._piece(channel, "", last=True)
            del self._open[channel]
