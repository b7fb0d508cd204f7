"""Which tool is running, so that the calls it makes are known to be its own."""

from collections import Counter
from contextvars import ContextVar
from dataclasses import dataclass, field

from garim.gate.caller import Caller


@dataclass
class Running:
    """A tool that stops at a held call is run again from its start once that is approved.

    The calls that it had sent are then answered from their stored results, not sent again.
    """

    caller: Caller
    call: str
    """Tells this call from every other: its tool, its arguments and the calls round it."""
    answered: list[str]
    """The approvals to retire once the outermost tool has finished."""
    depth: int = 0
    results: list[str] = field(default_factory=list)
    """What the calls that it made have returned, masked."""
    made: Counter[str] = field(default_factory=Counter)

    def key_for(self, call: str) -> str:
        self.made[call] += 1
        return f"{self.call} {self.made[call]}"


RUNNING: ContextVar[Running | None] = ContextVar("running", default=None)
