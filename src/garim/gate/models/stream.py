"""A streamed reply through the exit."""

from collections.abc import Sequence

import orjson

from garim.formats.json_values import Json
from garim.formats.providers.events import ProviderError
from garim.formats.providers.places import Place
from garim.gate.models.call import ModelCall, refusal_audited
from garim.gate.models.steps import Steps


class ReplyStream:
    """Each batch of events goes to `try_release`, and if that returns None, on to `release`."""

    def __init__(self, call: ModelCall, after: int = -1) -> None:
        if call.endpoint.stream is None:
            raise ProviderError("the model's provider streamed a reply that cannot be streamed")
        self._call = call
        self.events = call.endpoint.stream(call.found())
        self.events.after = after
        self._waiting: Sequence[Place] = ()
        self._failure: Json | None = None

    def try_release(self, events: list[Json]) -> bytes | None:
        """Return what may go out now, unless that takes I/O."""
        for index, event in enumerate(events):
            if "error" in event or "type" in event:
                if self.events.failure(event):
                    events, self._failure = events[:index], event
                    break
                if isinstance(response := event.get("response"), dict):
                    self._call.received(response)
        places = self.events.take(events)
        self._waiting = places[self._call.reply.try_fill(places) :]
        if self._waiting or self._failure or self._call.memory.unsaved:
            return None
        return self.events.written()

    def release(self) -> Steps[bytes]:
        """Finish the batch, audit it, and return it."""
        with refusal_audited(self._call.caller, "model_reply"):
            self._call.reply.fill(self._waiting)
            spoke = bool(self._waiting) and self.events.ended
            yield from self._call.reply.commit(at_least_one_row=spoke)
        released = self.events.written()
        if (failure := self._failure) is None:
            return released
        nested = failure if isinstance(failure.get("error"), dict) else {"error": failure}
        return released + self.events.error(self._call.error(502, orjson.dumps(nested)))

    @property
    def has_spoken(self) -> bool:
        """Whether any text has gone out yet."""
        return self._call.reply.has_spoken

    @property
    def waiting_size(self) -> int:
        """How many characters `release` has to check."""
        return sum(len(place.text) for place in self._waiting)

    @property
    def failed(self) -> bool:
        """Whether the provider has reported an error, after which nothing more is read."""
        return self._failure is not None
