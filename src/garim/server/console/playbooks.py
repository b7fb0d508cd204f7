"""Playbooks, their runs and notifications. Pages show tokens; values leave only in a download."""

from datetime import UTC, datetime
from functools import partial

from starlette.exceptions import HTTPException
from starlette.responses import Response

from garim.gate.playbooks import Playbooks
from garim.server.console.markup import marked
from garim.server.console.routing import Page
from garim.server.console.visit import Visit
from garim.store.runs.rows import Run

PAGE_RUNS = 30
ROWS_SHOWN = 20


def overview(visit: Visit) -> Response:
    playbooks, query = Playbooks(visit.caller), visit.request.query_params
    before = _run(visit, query["before"]).started_at if "before" in query else None
    runs = playbooks.history(query.get("playbook"), before, PAGE_RUNS + 1)
    now = datetime.now(UTC)
    return visit.render(
        "playbooks.html",
        playbooks=[
            (name, each, playbooks.may_start(each), next(each.times(now), None))
            for name, each in playbooks.visible().items()
        ],
        runs=runs[:PAGE_RUNS],
        older=len(runs) > PAGE_RUNS,
        only=query.get("playbook"),
    )


def start(visit: Visit) -> Response:
    run = Playbooks(visit.caller).queue(visit.field("playbook"))
    return visit.redirect(f"/playbooks/runs/{run.id}")


def show_run(visit: Visit) -> Response:
    run = _run(visit, visit.request.path_params["id"])
    own = run.owner == visit.caller.identity.id
    return visit.render(
        "playbooks_run.html",
        run=run,
        own=own,
        results=Playbooks(visit.caller).results(run.id) if own else [],
        shown=ROWS_SHOWN,
        marked=partial(marked, visit.gate.screens.syntax),
    )


def download(visit: Visit) -> Response:
    run = _run(visit, visit.request.path_params["id"])
    return visit.download(*Playbooks(visit.caller).release(run.id, visit.field("step")))


def notifications(visit: Visit) -> Response:
    return visit.render("notifications.html", runs=Playbooks(visit.caller).notifications())


def mark_read(visit: Visit) -> Response:
    """Mark one run's news as read, or everything."""
    id = visit.field("run")
    Playbooks(visit.caller).mark_read(_run(visit, id).id if id else None)
    return visit.redirect(f"/playbooks/runs/{id}" if id else "/notifications")


def _run(visit: Visit, id: str) -> Run:
    run = Playbooks(visit.caller).get(id)
    if run is None:
        raise HTTPException(404)
    return run


PAGES = [
    Page("GET /playbooks", overview, "user"),
    Page("POST /playbooks/start", start, "user"),
    Page("GET /playbooks/runs/{id}", show_run, "user"),
    Page("POST /playbooks/runs/{id}/download", download, "user"),
    Page("GET /notifications", notifications, "user"),
    Page("POST /notifications/read", mark_read, "user"),
]
