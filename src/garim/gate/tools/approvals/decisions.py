"""Deciding on held calls. A decision never sends: the caller's next try does."""

import time
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from itertools import islice

from garim.errors import AccessDenied, ApprovalError, InputRefused
from garim.formats.json_values import Json
from garim.gate.caller import Caller
from garim.gate.entrance import Entrance
from garim.gate.tools.approvals.preview import Layout, Piece
from garim.gate.tools.running import RUNNING
from garim.gate.tools.screening.attachments import Attachment
from garim.gate.tools.screening.frozen import Frozen
from garim.policy.model import Policy
from garim.policy.rights import Identity, identify, revealed
from garim.policy.tools import rule_for
from garim.store import approvals as stored
from garim.store.approvals import Held, State
from garim.store.audit_rows import Event

_PEOPLE = ("console", "cli", "library")
"""The ways in that an API key cannot open."""
_LONGEST_REASON = 2000


@dataclass(frozen=True)
class Approval:
    """A held call without its content. `kinds` are the rights that seeing it takes."""

    id: str
    tool: str
    state: State
    owner: str
    owner_name: str
    conversation: str
    run: str | None
    step: str | None
    requested_at: datetime
    expires_at: datetime
    approvers: tuple[str, ...] | None
    kinds: frozenset[str]
    may_decide: bool
    decided_by: str | None
    decided_at: datetime | None
    reason: str


@dataclass(frozen=True)
class Preview:
    """Exactly what will be sent. `repeats` is an identical call that may have gone already."""

    approval: Approval
    destination: str = field(repr=False)
    arguments: Json = field(repr=False)
    fields: list[tuple[str, list[Piece]]] = field(repr=False)
    unrestored: list[str]
    attachments: list[Attachment]
    repeats: str | None


class Approvals:
    """The held calls that one person made, or may decide on."""

    def __init__(self, caller: Caller) -> None:
        self._caller = caller
        self._store = caller.gate.store

    def list(
        self, states: Collection[str] | None = ("pending",), limit: int = 200
    ) -> list[Approval]:
        """Return them newest first. `states=None` means all."""
        me, rules = self._caller.identity, self._caller.policy.tools.values()
        decides = any(me.may_use(rule.approvers or ()) for rule in rules)
        found = stored.in_states(self._store, states, None if decides else me.id)
        theirs = filter(self._concerns, found)
        return [self._described(held) for held in islice(theirs, limit)]

    def undecided(self) -> set[str]:
        """Return the ids of one's own calls that are pending, without opening any."""
        return stored.pending_of(self._store, self._caller.identity.id)

    def get(self, id: str) -> Approval:
        return self._described(self._held(id))

    def link(self, id: str) -> str | None:
        """Return the console's page for an approval, if the console's address is known."""
        base = self._caller.policy.console.url or self._caller.gate.address
        return f"{base.rstrip('/')}/approvals/{id}" if base else None

    def show(self, id: str) -> Preview:
        """Return the call with its real values. The audit records who saw them."""
        caller = self._person()
        held = self._held(id)
        if lacking := set(held.facts["kinds"]) - caller.revealed:
            raise AccessDenied(_lacks(lacking))
        frozen = frozen_call(caller, held)
        layout = Layout(frozen, caller.gate.screens.syntax)
        seen = self._event(held, "shown")
        if frozen.rows:  # A call that sends nothing out has passed no exit.
            last = frozen.rows[-1]
            seen = replace(seen, action=last["action"], counts=last["counts"])
        self._store.audit.append(replace(seen, subjects=frozen.subjects))
        earlier = (
            other.id
            for other in stored.of_call(self._store, held.fingerprint)
            if other.id != id and other.state in ("sending", "sent", "unknown")
        )
        return Preview(
            self._described(held),
            layout.destination(held.facts["place"], held.facts["destination"]),
            frozen.arguments,
            layout.fields(),
            layout.unrestored(),
            [file.attachment(frozen.arguments) for file in frozen.files],
            next(earlier, None),
        )

    def approve(self, id: str, reason: str = "") -> Approval:
        caller = self._person()
        held = self._held(id)
        if why := why_not_approver(caller.policy, held, caller.identity):
            self._store.audit.append(replace(self._event(held, "approving"), action="refused"))
            raise AccessDenied(why)
        return self._decide(held, "approved", reason)

    def reject(self, id: str, reason: str = "") -> Approval:
        """Refuse a call, or withdraw one's own. It can be done until the call is sent."""
        self._person()
        return self._decide(self._held(id), "rejected", reason)

    def _decide(self, held: Held, state: State, reason: str) -> Approval:
        if len(reason) > _LONGEST_REASON:
            raise InputRefused(f"a reason has at most {_LONGEST_REASON} characters")
        if held.state == "pending" or (held.state, state) == ("approved", "rejected"):
            if reason:  # The requester's model will read it.
                entrance = Entrance(self._owner(held), "text", typed=True)
                reason = entrance.admit(entrance.texts([reason])[0], approval=held.id).text
            decision = {"by": person(self._caller), "at": time.time(), "reason": reason}
            facts, event = held.facts | {"decision": decision}, self._event(held, state)
            if stored.move(self._store, held.id, held.state, state, [event], facts=facts):
                return self.get(held.id)
        raise ApprovalError(f"approval {held.id} is {self.get(held.id).state}, not pending")

    def _person(self) -> Caller:
        if self._caller.via not in _PEOPLE or RUNNING.get() is not None:
            raise AccessDenied(
                "neither an API key nor a tool can approve; use the console or: garim approvals"
            )
        return self._caller

    def _held(self, id: str) -> Held:
        held = stored.get(self._store, id) if id.isascii() and id.isalpha() else None
        if held is None or not self._concerns(held):
            raise ApprovalError("this user has no such approval; see: garim approvals list")
        return held

    def _concerns(self, held: Held) -> bool:
        me = self._caller.identity
        return held.owner == me.id or me.may_use(approvers(self._caller.policy, held) or ())

    def _owner(self, held: Held) -> Caller:
        ids = {key: held.facts[key] for key in ("conversation", "workflow", "step", "run")}
        return replace(self._caller, user=_as_recorded(held.facts["owner"]), **ids)

    def _event(self, held: Held, stage: str) -> Event:
        detail = {"approval": held.id, "tool": held.tool, "stage": stage}
        return self._owner(held).event(
            "approval", "approval", detail=detail, by=self._caller.identity
        )

    def _described(self, held: Held) -> Approval:
        caller, facts, decision = self._caller, held.facts, held.facts.get("decision")
        entitled = not why_not_approver(caller.policy, held, caller.identity)
        return Approval(
            held.id,
            held.tool,
            held.state,
            held.owner,
            facts["owner"]["name"],
            facts["conversation"],
            facts["run"],
            facts["step"],
            datetime.fromtimestamp(held.requested_at, UTC),
            datetime.fromtimestamp(held.expires_at, UTC),
            approvers(caller.policy, held),
            frozenset(facts["kinds"]),
            held.state == "pending" and entitled and caller.via in _PEOPLE,
            decision["by"]["id"] if decision else None,
            datetime.fromtimestamp(decision["at"], UTC) if decision else None,
            decision["reason"] if decision else "",
        )


def approvers(policy: Policy, held: Held) -> tuple[str, ...] | None:
    """The roles that the policy asks for now, or else those that were asked for then."""
    return rule_for(policy.tools, held.tool).approvers or tuple(held.facts["approvers"]) or None


def why_not_approver(policy: Policy, held: Held, who: Identity) -> str | None:
    roles = approvers(policy, held)
    if roles is None and who.id != held.owner:
        return "only the person who made this call can approve it"
    if roles is not None and (who.id == held.owner or not who.may_use(roles)):
        return f"someone else must approve this call, with the role {' or '.join(roles)}"
    lacking = set(held.facts["kinds"]) - revealed(policy, who)
    return _lacks(lacking) if lacking else None


def person(caller: Caller) -> Json:
    """Describe the caller so that their rights can be looked up again later."""
    who = caller.identity
    listed = isinstance(caller.user, str)
    return {"id": who.id, "name": who.name, "roles": who.roles, "listed": listed}


def as_now(policy: Policy, recorded: Json) -> Identity:
    """A user who has left the policy has no roles. An outside login's stand as they were."""
    if not recorded["listed"]:
        return _as_recorded(recorded)
    return identify(policy, recorded["id"]) if recorded["id"] in policy.users else Identity("", "")


def frozen_call(caller: Caller, held: Held) -> Frozen:
    content = None if held.state == "expired" else stored.call_of(caller.gate.store, held.id)
    if content is None:
        raise ApprovalError(f"approval {held.id} has expired, and its content is gone")
    return Frozen.loads(content)


def _as_recorded(recorded: Json) -> Identity:
    return Identity(recorded["id"], recorded["name"], tuple(recorded["roles"]))


def _lacks(kinds: Collection[str]) -> str:
    return f"this call holds {', '.join(sorted(kinds))}, which this user may not see"
