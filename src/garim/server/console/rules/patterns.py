"""The editor for the organisation's own patterns."""

from collections import Counter
from functools import partial
from typing import Any

from starlette.exceptions import HTTPException
from starlette.responses import HTMLResponse, Response

from garim.errors import GarimError, InputRefused
from garim.gate.administration.layers import places
from garim.gate.administration.preview import with_pattern
from garim.gate.administration.rulebook import Change, version
from garim.server.console.markup import marked
from garim.server.console.rules.frame import render, saved
from garim.server.console.visit import Visit

_SECTION = ("patterns",)


def show(visit: Visit) -> Response:
    name, patterns = visit.request.query_params.get("name", ""), visit.gate.policy.patterns
    if name and name not in patterns:
        raise HTTPException(404)
    return _page(visit, name, patterns[name].model_dump(exclude_defaults=True) if name else {})


def save(visit: Visit) -> Response:
    name, draft = _written(visit)

    def changes() -> list[Change]:
        if "name" not in visit.request.query_params and name in visit.gate.policy.patterns:
            raise InputRefused(visit.t("rules.pattern_exists"))
        value = None if visit.field("intent") == "delete" else draft
        return [Change(_SECTION, visit.field("version"), (*_SECTION, name), value)]

    return saved(visit, changes, "/rules/patterns", partial(_page, visit, name, draft))


def preview(visit: Visit) -> Response:
    name, draft = _written(visit)
    result, flaw, sample = None, None, visit.field("sample")
    try:
        if draft["regex"]:
            result = marked(*with_pattern(visit.gate.policy, name or "pattern", draft, sample))
    except GarimError as error:
        flaw = str(error).split(": ", 2)[-1]  # Its place is in a file that is not yet written.
    return HTMLResponse(visit.html("rules_found.html", result=result, flaw=flaw, sample=sample))


def _page(
    visit: Visit, name: str, draft: dict[str, Any], status: int = 200, **outcome: object
) -> Response:
    policy = visit.gate.policy
    rules = [*place.layer.rules for place in places(policy)]
    return render(
        visit,
        "rules_patterns.html",
        status,
        name=name,
        draft=draft,
        editing="name" in visit.request.query_params,
        version=visit.field("version") or version(policy, _SECTION),
        uses=Counter(kind for rule in rules for kind in {rule.kind, *(rule.patterns or ())}),
        gone=sorted({n for rule in rules for n in rule.patterns or ()} - policy.kinds.keys()),
        **outcome,
    )


def _written(visit: Visit) -> tuple[str, dict[str, Any]]:
    pattern: dict[str, Any] = {"regex": visit.field("regex").strip()}
    if label := visit.field("label").strip():
        pattern["label"] = label
    if not visit.field("enabled"):
        pattern["enabled"] = False
    return visit.request.query_params.get("name") or visit.field("name").strip(), pattern
