"""What the rules' pages share: their frame, and how a change is saved."""

from collections.abc import Callable, Sequence
from urllib.parse import urlencode

from starlette.responses import Response

from garim.errors import InputRefused, PolicyError
from garim.gate.administration.layers import Place
from garim.gate.administration.rulebook import Change, Outdated, Rulebook
from garim.kinds import PERSONAL, VALUE
from garim.policy.model import Policy
from garim.server.console.visit import Visit


def address(place: Place, **more: object) -> str:
    """Return the address of a place's editor."""
    given = {name: value for name, value in more.items() if value is not None}
    return f"/rules/columns?{urlencode({**place.key, **given})}"


def kinds_offered(policy: Policy) -> list[str]:
    """Return the kinds that a form offers. The last is that of a value with no kind."""
    return [*(kind.name for kind in PERSONAL), *policy.patterns, VALUE.name]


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
