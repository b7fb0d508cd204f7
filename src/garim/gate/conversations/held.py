"""Calls that a conversation holds for approval, and what becomes of them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from garim.errors import ApprovalError, ApprovalRequired, GarimError, StoreError
from garim.gate.caller import Caller
from garim.gate.conversations.turns import Turn, add_turn, read_turns
from garim.gate.gate import Gate
from garim.gate.people import find_person
from garim.gate.tools import Approval, Approvals, Tools
from garim.store import conversations


def outcomes(turns: Sequence[Turn]) -> dict[str, str]:
    """Return the last state of each approval whose outcome is already a turn."""
    return {turn.approval: turn.state for turn in turns if turn.role == "outcome"}


def state_now(owner: Caller, approval: str) -> str:
    try:
        return Approvals(owner).get(approval).state
    except ApprovalError:
        return "expired"


def settle(owner: Caller, turns: Sequence[Turn]) -> list[GarimError]:
    """Send each held call that has been approved, and note what became of those decided.

    Return why any that is approved could not be sent. It stays approved.
    """
    obstacles = []
    for id, tool in _unsettled(turns).items():
        try:
            what = f"was approved and sent. Its result: {Tools(owner).resume(id).text}"
        except ApprovalRequired:
            continue
        except StoreError:
            raise
        except GarimError as refusal:
            what = f"did not go through: {refusal}"
            if state_now(owner, id) == "approved":
                obstacles.append(refusal)
        if (state := state_now(owner, id)) not in ("approved", "sending"):
            text = f"(From Garim) The held call to {tool} {what}"
            outcome = Turn("outcome", text, tool=tool, state=state, approval=id)
            add_turn(owner.gate.store, owner.conversation or "", outcome)
    return obstacles


def withdraw(owner: Caller, turns: Sequence[Turn]) -> None:
    """Take back each held call that has not gone, so that nobody is left to decide on it."""
    for id in _unsettled(turns):
        with suppress(ApprovalError):
            Approvals(owner).reject(id)


def is_chat(gate: Gate, approval: Approval) -> bool:
    """Say whether the call was held in one of the console's conversations."""
    heading = conversations.find(gate.store, approval.conversation)
    return heading is not None and heading.owner == approval.owner


def follow_decision(approver: Caller, approval: Approval) -> None:
    """Act on a decision at once, as the requester, since no agent waits to repeat the call."""
    gate, id = approver.gate, approval.conversation
    if is_chat(gate, approval) and (owner := find_person(gate, approval.owner)):
        settle(replace(approver, user=owner, conversation=id), read_turns(gate.store, id))


def _unsettled(turns: Sequence[Turn]) -> dict[str, str]:
    """Return the tool of each held call whose outcome is not yet a turn, by its approval."""
    settled = outcomes(turns)
    return {t.approval: t.tool for t in turns if t.state == "held" and t.approval not in settled}
