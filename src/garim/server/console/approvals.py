"""The inbox of held calls."""

from starlette.exceptions import HTTPException
from starlette.responses import Response

from garim.errors import ApprovalError
from garim.gate.conversations.held import follow_decision, is_chat
from garim.gate.people import name_of
from garim.gate.tools import Approval, Approvals
from garim.server.console.routing import Page
from garim.server.console.visit import Visit

_DECIDED = ("approved", "sending", "sent", "failed", "unknown", "rejected", "expired")
_WITH_CONTENT = ("pending", "approved")
_PAGE_CALLS = 50


def show_inbox(visit: Visit) -> Response:
    past = "past" in visit.request.query_params
    skipped = visit.number("from") or 0
    end = skipped + _PAGE_CALLS
    approvals = Approvals(visit.caller).list(_DECIDED if past else ("pending",), end + 1)
    older = end if len(approvals) > end else None
    return visit.render("approvals.html", approvals=approvals[skipped:end], past=past, older=older)


def show(visit: Visit) -> Response:
    approval, caller = _approval(visit), visit.caller
    lacking = sorted(approval.kinds - caller.revealed)
    visible = not lacking and approval.state in _WITH_CONTENT
    return visit.render(
        "approval.html",
        approval=approval,
        preview=Approvals(caller).show(approval.id) if visible else None,
        lacking=[visit.kind(name) for name in lacking],
        decider=approval.decided_by and name_of(visit.gate, approval.decided_by),
        own=approval.owner == caller.identity.id,
        chat=is_chat(visit.gate, approval),
    )


def approve(visit: Visit) -> Response:
    approval = Approvals(visit.caller).approve(_approval(visit).id, visit.field("reason"))
    follow_decision(visit.caller, approval)
    return visit.redirect(f"/approvals/{approval.id}")


def reject(visit: Visit) -> Response:
    approval = Approvals(visit.caller).reject(_approval(visit).id, visit.field("reason"))
    follow_decision(visit.caller, approval)
    return visit.redirect(f"/approvals/{approval.id}")


def download(visit: Visit) -> Response:
    attachments = Approvals(visit.caller).show(_approval(visit).id).attachments
    if (number := visit.request.path_params["number"]) >= len(attachments):
        raise HTTPException(404)
    return visit.download(attachments[number].name, attachments[number].data)


def _approval(visit: Visit) -> Approval:
    try:
        return Approvals(visit.caller).get(visit.request.path_params["id"])
    except ApprovalError:
        raise HTTPException(404) from None


PAGES = [
    Page("GET /approvals", show_inbox, "user"),
    Page("GET /approvals/{id}", show, "user"),
    Page("POST /approvals/{id}/approve", approve, "user"),
    Page("POST /approvals/{id}/reject", reject, "user"),
    Page("POST /approvals/{id}/files/{number:int}", download, "user"),
]
