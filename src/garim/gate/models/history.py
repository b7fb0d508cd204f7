"""The earlier turns of a chat, kept in the process, so that a new turn does not read them again."""

import threading
from collections.abc import Sequence

from garim.gate.caller import Caller
from garim.gate.known import KnownValues
from garim.gate.models.memory import Memory, runs_of
from garim.store.vault import today

type Changes = Sequence[tuple[int, str]]
"""The masked text of each of a turn's places that had any, by the place's index."""


class _Opening:
    """The unbroken run of remembered turns with which a chat begins, and their values alone."""

    def __init__(self, known: KnownValues) -> None:
        self.day = today()
        self.turns: dict[str, Changes] = {}
        self.known = known


class _Slot:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.opening: _Opening | None = None


def replayed(caller: Caller, memory: Memory, keys: list[str]) -> dict[str, Changes]:
    """Return the turns that the provider has seen, and count their tokens as issued.

    A first turn is never among them while it is alone, so a new chat has the newest dictionary.
    """
    if len(keys) < 2:
        return {}
    slot: _Slot = caller.gate.histories.get(keys[0] + keys[1], _Slot)
    with slot.lock:
        opening = slot.opening
        if not opening or opening.day != today() or [*opening.turns] != keys[: len(opening.turns)]:
            opening = slot.opening = _Opening(caller.gate.known_values(caller.identity.id, None))
        rest = keys[len(opening.turns) :]
        found = memory.recall(rest)
        for key in rest:
            if key not in found:
                break
            opening.turns[key], tokens = found.pop(key)
            opening.known.scope.adopt(runs_of(tokens))
        if caller.conversation is None:
            caller.known.inherit(opening.known)
        memory.adopt(token for _, tokens in found.values() for token in tokens)
        return opening.turns | {key: changes for key, (changes, _) in found.items()}
