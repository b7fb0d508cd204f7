"""The rules' overview, the check against the databases, and how any change is saved."""

from collections.abc import Callable, Sequence
from urllib.parse import urlencode

from starlette.responses import Response

from garim.errors import InputRefused, PolicyError
from garim.gate.administration.layers import Place, lost_patterns, places
from garim.gate.administration.rulebook import Change, Outdated, Rulebook
from garim.gate.queries.review import check_policy
from garim.policy.parse import line_of
from garim.server.console.visit import Visit

_FINDINGS_SHOWN = 300


def address(place: Place, **more: object) -> str:
    """Return the address of a place's editor."""
    given = {name: value for name, value in more.items() if value is not None}
    return f"/rules/columns?{urlencode({**place.key, **given})}"


def render(visit: Visit, template: str, status: int = 200, **context: object) -> Response:
    writable = Rulebook(visit.caller).writable
    shared = {"policy": visit.gate.policy, "address": address, "problem": None, "diff": None}
    return visit.render(template, status, writable=writable, **{**shared, **context})


def saved(
    visit: Visit,
    changes: Callable[[], Sequence[Change]],
    back: str,
    again: Callable[..., Response],
) -> Response:
    """Save and go `back`, or show the form `again`, as it was filled in, with why not."""
    try:
        diff = Rulebook(visit.caller).save(*changes())
    except Outdated:
        return again(status=409, problem=visit.t("rules.outdated"))
    except (PolicyError, InputRefused) as error:
        return again(status=400, problem=str(error))
    return again(diff=diff) if diff else visit.redirect(back, "rules.saved_done")


def overview(visit: Visit) -> Response:
    policy = visit.gate.policy
    listed = [
        (place, sum(bool(lost_patterns(rule, policy)) for rule in place.layer.rules))
        for place in places(policy)
    ]
    return render(visit, "rules.html", places=listed)


def check(visit: Visit) -> Response:
    text, policy = visit.gate.policy_text, visit.gate.policy
    findings = check_policy(policy)
    findings.sort(key=lambda each: ("error", "warning", "note").index(each.level))
    editors = {tuple(place.location): place for place in places(policy)}
    shown = []
    for each in findings[:_FINDINGS_SHOWN]:
        link = "/rules/patterns" if each.location[0] == "patterns" else None
        if each.match and each.proposal and (place := editors.get(each.location)):
            mode, kind = each.proposal.mode, each.proposal.kind
            link = address(place, match=each.match, mode=mode, kind=kind)
        elif each.location[-2] == "rules" and (place := editors.get(each.location[:-2])):
            link = address(place, rule=each.location[-1])
        shown.append((each, link))
    unlinked = {each.location for each, link in shown if link is None}
    lines = {location: line_of(text, location) for location in unlinked}
    more = len(findings) - len(shown)
    return render(visit, "rules_check.html", findings=shown, lines=lines, more=more)
