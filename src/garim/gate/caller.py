"""Who is calling, and in which conversation. Every path gets its identity from here."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from garim.errors import InputRefused
from garim.gate.known import KnownValues
from garim.paths import ACTIONS, PATHS
from garim.policy.model import Policy
from garim.policy.rights import Identity, identify, revealed
from garim.store.audit_rows import Actor, Event
from garim.store.keys import make_private_folder
from garim.store.scope import Scope

if TYPE_CHECKING:
    from garim.gate.gate import Gate

DEFAULT_CONVERSATION = "default"
MAX_ID_LENGTH = 200


@dataclass(frozen=True)
class Caller:
    """A logged-in user in one of their conversations.

    With no `conversation`, the tokens issued count for this object alone. Rights are looked up
    at each use, so a change of policy reaches callers that already exist.
    """

    gate: Gate = field(repr=False)
    user: str | Identity
    conversation: str | None
    client: str = "local"
    via: str = "library"
    workflow: str | None = None
    step: str | None = None
    run: str | None = None

    def __post_init__(self) -> None:
        identify(self.policy, self.user)
        for name in ("conversation", "workflow", "step", "run"):
            value = getattr(self, name)
            if value is not None and not (
                isinstance(value, str) and 0 < len(value) <= MAX_ID_LENGTH and value.isprintable()
            ):
                raise InputRefused(f"a {name} id is 1 to {MAX_ID_LENGTH} printable characters")

    @property
    def policy(self) -> Policy:
        return self.gate.policy

    @property
    def identity(self) -> Identity:
        return identify(self.policy, self.user)

    @property
    def revealed(self) -> frozenset[str]:
        """The kinds that this user may see restored."""
        return revealed(self.policy, self.identity)

    @cached_property
    def known(self) -> KnownValues:
        return self.gate.known_values(self.identity.id, self.conversation)

    @property
    def scope(self) -> Scope:
        return self.known.scope

    @property
    def folder(self) -> Path:
        """The conversation's own folder for files, which hold tokens."""
        name = self.gate.store.digest("folder", self.identity.id, self.conversation or "").hex()
        make_private_folder(self.policy.data_folder)
        folder = self.gate.folder_of(self.identity.id) / name[:16]
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return folder

    def event(
        self,
        path: str,
        action: str,
        counts: Mapping[str, int] | None = None,
        detail: Mapping[str, object] | None = None,
        subjects: bytes = b"",
        by: Identity | None = None,
    ) -> Event:
        """Describe something for the audit. `by` is a viewer or approver who is not the user."""
        if path not in PATHS or action not in ACTIONS:
            raise ValueError(f"{path}/{action} is not in garim.paths")
        owner = self.identity
        who = by or owner
        if who.id != owner.id:
            detail = {**(detail or {}), "owner": owner.id}
        ids = (self.conversation, self.workflow, self.step, self.run)
        actor = Actor(who.id, who.name, self.client, self.via, *ids)
        return Event(actor, path, action, counts or {}, detail or {}, subjects)

    def record(self, path: str, action: str, **detail: object) -> None:
        """Commit an audit row about something that moves no personal value."""
        self.gate.store.audit.append(self.event(path, action, detail=detail))
