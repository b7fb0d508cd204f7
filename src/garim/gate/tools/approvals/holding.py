"""A held call's life: frozen and stored, claimed by one sender, and settled."""

import json
import time
from collections.abc import Callable

from garim.errors import ApprovalError, ApprovalRequired, GarimError, InputRefused, ToolError
from garim.formats.json_values import Json
from garim.gate.caller import Caller
from garim.gate.tools.approvals import decisions
from garim.gate.tools.screening.arguments import kinds_in
from garim.gate.tools.screening.frozen import Frozen
from garim.gate.tools.tool import Tool, ToolResult
from garim.masked import _vouch
from garim.policy.tools import ToolRule
from garim.store import approvals as stored
from garim.store.approvals import Held, State
from garim.store.audit_rows import Event

type Send = Callable[[Json], tuple[State, ToolResult]]


def hold(
    caller: Caller, tool: Tool, rule: ToolRule, frozen: Frozen, fingerprint: bytes, keyed: bool
) -> str:
    """Store the call for a person to decide on, and return its id."""
    if caller.conversation is None:
        raise InputRefused("a call can be held only in a conversation; give one")
    facts = {
        "owner": decisions.person(caller),
        **{key: getattr(caller, key) for key in ("conversation", "workflow", "step", "run")},
        "approvers": rule.approvers or (),
        "kinds": kinds_in(caller, frozen),
        "keyed": keyed,
        "place": tool.place,
        "destination": rule.destination,
        "definition": _definition(caller, tool),
    }
    now, id = time.time(), stored.new_id()
    expiry = now + caller.policy.approvals.expires_minutes * 60
    held = Held(id, caller.identity.id, tool.name, "pending", fingerprint, True, now, expiry, facts)
    return stored.add(
        caller.gate.store, held, frozen.dumps(), frozen.subjects, _event(caller, held, "requested")
    )


def send_once(caller: Caller, tool: Tool, rule: ToolRule, held: Held, send: Send) -> None:
    """Send an approved call, unless another thread or process claims it first."""
    store, frozen = caller.gate.store, decisions.frozen_call(caller, held)
    if why := _why_lapsed(caller, tool, rule, held, frozen):
        facts = held.facts | {"lapsed": why}
        stored.move(
            store, held.id, "approved", "expired", [_event(caller, held, "lapsed")], facts=facts
        )
        return
    by = held.facts["decision"]["by"]["id"]
    claim = frozen.events(caller, approval=held.id, approved_by=by)
    if not stored.move(
        store, held.id, "approved", "sending", claim or [_event(caller, held, "sending")]
    ):
        return
    state: State = "unknown"
    outcome: Json = {"text": "it was interrupted"}
    try:
        state, result = send(frozen.arguments)
        outcome = {"text": result.text, "data": result.data, "content": result.content}
    except ApprovalRequired as inner:
        state, outcome = "failed", {"text": f"it stopped at another held call, {inner.id}"}
        raise
    except GarimError as error:
        # Its result could not be checked, or a built-in tool refused.
        state, outcome = "unknown" if tool.outbound else "failed", {"text": str(error)}
    finally:
        settled = json.dumps(outcome, ensure_ascii=False).encode()
        stored.move(
            store, held.id, "sending", state, [_event(caller, held, state)], outcome=settled
        )


def answer(caller: Caller, held: Held) -> ToolResult:
    """Return what came of a held call, or raise why there is no result."""
    if held.state in ("pending", "approved"):
        raise ApprovalRequired(held.id)
    outcome = json.loads(stored.outcome_of(caller.gate.store, held.id) or "{}")
    if held.state == "sent":
        # It passed the entrance before it was stored.
        return ToolResult(_vouch(outcome["text"]), outcome["data"], outcome["content"])
    if held.state == "failed":
        raise ToolError(f"{held.tool} failed: {outcome['text']}")
    if held.state == "rejected":
        reason = held.facts["decision"]["reason"]
        said = f"was rejected, and nothing was sent{f': {reason}' if reason else ''}"
    elif held.state == "expired":
        why = held.facts.get("lapsed", "it has expired")
        said = f"no longer holds, since {why}; nothing was sent, and a new call asks anew"
    elif held.state == "sending":
        said = "is being sent or its outcome is unknown; it will not be sent again"
    else:
        said = (
            f"was used, and the outcome is unknown ({outcome.get('text', 'it was interrupted')}); "
            "it will not be sent again, so ask a person to check whether it arrived"
        )
    raise ApprovalError(f"approval {held.id} {said}")


def _why_lapsed(
    caller: Caller, tool: Tool, rule: ToolRule, held: Held, frozen: Frozen
) -> str | None:
    policy, kinds = caller.policy, set(held.facts["kinds"])
    changed = _definition(caller, tool) != held.facts["definition"]
    listed = all(map(rule.lists_recipients, frozen.recipients))
    if changed or not listed or tool.objection(caller, frozen.arguments):
        return "the tool or its destination has changed"
    if not kinds <= caller.revealed or not (
        rule.restores is None or rule.restores >= set(frozen.needed)
    ):
        return "the right to some of its values was taken away"
    approver = decisions.as_now(policy, held.facts["decision"]["by"])
    if decisions.why_not_approver(policy, held, approver):
        return "its approver no longer has the right"
    if frozen.tokens and len(caller.scope.read(frozen.tokens)) < len(frozen.tokens):
        return "one of its values was erased"
    return None


def _definition(caller: Caller, tool: Tool) -> str:
    return caller.gate.store.digest("tool", json.dumps(tool.definition, sort_keys=True)).hex()


def _event(caller: Caller, held: Held, stage: str) -> Event:
    detail = {"approval": held.id, "tool": held.tool, "stage": stage}
    return caller.event("approval", "approval", detail=detail)
