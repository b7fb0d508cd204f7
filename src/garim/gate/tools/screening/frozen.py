"""A call that has passed the exit."""

import json
from dataclasses import dataclass, field, replace

from garim.formats.json_values import Json
from garim.gate.caller import Caller
from garim.gate.tools.screening.attachments import Expanded
from garim.store.audit_rows import Event
from garim.tokens.syntax import Token


@dataclass(frozen=True, repr=False)
class Frozen:
    """A call as it will be sent, and what the audit will say of it when it is."""

    arguments: Json
    files: list[Expanded] = field(default_factory=list)
    restored: list[str] = field(default_factory=list)
    """The real values that took a token's place in the arguments."""
    tokens: list[Token] = field(default_factory=list)
    """Every token that was restored. If one is erased meanwhile, the call is not sent."""
    needed: list[str] = field(default_factory=list)
    """The kinds that restoring them took the right to."""
    rows: list[Json] = field(default_factory=list)
    """The exit's audit rows, as `row_of` gives them."""
    recipients: list[str] = field(default_factory=list)
    """The addresses that stand as written because the tool's `recipients` lists them."""

    @property
    def subjects(self) -> bytes:
        return bytes.fromhex("".join(row["subjects"] for row in self.rows))

    def events(self, caller: Caller, **detail: object) -> list[Event]:
        return [
            caller.event(
                row["path"],
                row["action"],
                row["counts"],
                row["detail"] | detail,
                bytes.fromhex(row["subjects"]),
            )
            for row in self.rows
        ]

    def record(self, caller: Caller) -> None:
        """Commit the audit rows of a call that is about to be sent with no approval."""
        for event in self.events(caller):
            caller.gate.store.audit.append(event)

    def dumps(self) -> bytes:
        return json.dumps(vars(self), ensure_ascii=False).encode()

    @classmethod
    def loads(cls, stored: bytes) -> Frozen:
        read = cls(**json.loads(stored))
        files = [Expanded(tuple(trail), *rest) for trail, *rest in read.files]
        return replace(read, files=files, tokens=[Token(*token) for token in read.tokens])


def row_of(event: Event) -> Json:
    """Return an event without its actor, who is known only when the call is sent."""
    row = {"path": event.path, "action": event.action, "detail": event.detail}
    return row | {"counts": dict(event.counts), "subjects": event.subjects.hex()}
