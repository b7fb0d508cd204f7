"""A call to a model's API: the request through the entrance, the reply through the exit."""

from garim.gate.models.call import ModelCall
from garim.gate.models.stream import ReplyStream

__all__ = ["ModelCall", "ReplyStream"]
