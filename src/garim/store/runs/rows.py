"""What is kept of a playbook's run. All of it has passed the entrance."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any, Literal

import orjson

State = Literal["queued", "running", "waiting", "done", "rejected", "failed", "missed"]
OPEN: tuple[State, ...] = ("queued", "running", "waiting")


@dataclass(frozen=True)
class Run:
    """One run. `changed_at` is also the sign of life of whoever is running it."""

    id: str
    playbook: str
    owner: str
    state: State
    started_at: datetime
    changed_at: datetime
    unread: bool = False
    title: str | None = None
    trigger: str = "schedule"
    """What started it: the schedule, or an interface such as `cli`."""
    client: str = "local"
    steps: Sequence[Sequence[str]] = ()
    """The id and the kind of each."""
    approvals: Sequence[str] = ()
    """Those that it waits for."""
    down_since: float | None = None
    """Since when, in Unix time, it has waited for a connector that is down."""
    problem: str | None = None
    source: str | None = None
    """The text of a playbook that is not in the policy, while the run is open."""

    @property
    def conversation(self) -> str:
        """Each run has its own, so that no other can restore its tokens."""
        return f"run-{self.id}"


@dataclass(frozen=True)
class Result:
    """What a step gave: a table if it has `columns`, else a `file`'s name or a `text`."""

    id: str
    kind: str
    state: State = "done"
    columns: Sequence[str] | None = None
    rows: Sequence[Sequence[Any]] = ()
    text: str | None = None
    file: str | None = None
    notes: Sequence[str] = ()
    held: Sequence[str] = ()
    """The approvals that a tool step waits for."""
    down: str | None = None
    """Why its connector could not be reached, if it waits for that."""

    def to_bytes(self) -> bytes:
        return orjson.dumps({**vars(self), "rows": [list(map(_kept, row)) for row in self.rows]})

    @classmethod
    def of(cls, stored: bytes) -> Result:
        fields = orjson.loads(stored)
        rows = [
            tuple(_READERS[c[0]](c[1]) if type(c) is list else c for c in row)
            for row in fields["rows"]
        ]
        return cls(**{**fields, "rows": rows})


_READERS: dict[str, Callable[[str], object]] = {
    "int": int,
    "float": float,
    "Decimal": Decimal,
    "date": date.fromisoformat,
    "datetime": datetime.fromisoformat,
    "time": time.fromisoformat,
}


def _kept(cell: object) -> object:
    """JSON would turn an amount or a date into text, and a resumed run must add and sort alike."""
    if cell is None or isinstance(cell, str | bool) or (type(cell) is int and abs(cell) < 2**63):
        return cell
    if isinstance(cell, dict | list | tuple):
        return orjson.dumps(cell, default=str).decode()
    name = type(cell).__name__
    return [name, str(cell)] if name in _READERS else str(cell)
