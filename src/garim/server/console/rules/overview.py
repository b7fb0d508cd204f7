"""Every list of column rules, and the check of the policy against the databases."""

from starlette.responses import Response

from garim.gate.administration.layers import lost_patterns, places
from garim.gate.queries.review import check_policy
from garim.policy.parse import line_of
from garim.server.console.rules.frame import address, render
from garim.server.console.visit import Visit

_FINDINGS_SHOWN = 300


def show(visit: Visit) -> Response:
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
