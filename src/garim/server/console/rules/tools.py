"""The editor for who approves each connector tool, and what it may be given."""

from functools import partial

from starlette.responses import Response

from garim.errors import InputRefused
from garim.gate.administration.approving import connector_tools
from garim.gate.administration.rulebook import Change, version
from garim.server.console.rules.frame import kinds_offered, render, saved
from garim.server.console.visit import Visit

_SECTION = ("tools",)


def show(visit: Visit, status: int = 200, **outcome: object) -> Response:
    policy = visit.gate.policy
    return render(
        visit,
        "rules_tools.html",
        status,
        groups=connector_tools(visit.caller),
        kinds=kinds_offered(policy),
        version=version(policy, _SECTION),
        **outcome,
    )


def save(visit: Visit) -> Response:
    def changes() -> list[Change]:
        name, who, restore = map(visit.field, ("tool", "who", "restore"))
        roles, kinds = visit.form.getlist("approvers"), visit.form.getlist("kinds")
        if not name or who not in ("caller", "roles", "nobody") or (who == "roles" and not roles):
            raise InputRefused(visit.t("rules.choose_approvers"))
        # All three are written, since a tool's own rule takes none of them from a wildcard's.
        values = {
            "approval": "none" if who == "nobody" else "required",
            "approvers": roles if who == "roles" else None,
            "restore": {"all": "all", "some": kinds}.get(restore, []),
        }
        change = partial(Change, _SECTION, visit.field("version"))
        return [change((*_SECTION, name, key), value) for key, value in values.items()]

    return saved(visit, changes, "/rules/tools", partial(show, visit))
