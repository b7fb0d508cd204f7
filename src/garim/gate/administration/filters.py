"""The audit's filters, as people type them."""

import re
from collections.abc import Collection, Mapping
from datetime import datetime, timedelta

from garim.detect.canonical import canonical
from garim.errors import InputRefused
from garim.gate.gate import Gate
from garim.gate.people import everyone
from garim.kinds import HASH
from garim.paths import ACTIONS, PATHS
from garim.policy.fields import did_you_mean
from garim.store import audit_search
from garim.store.audit_search import Filter
from garim.tokens.hashes import read_hash

FILTERS = ("since", "until", "user", "path", "action", "kind", "customer")


def references_of(gate: Gate, value: str) -> tuple[bytes, ...]:
    """Return the keyed references that a value has under each kind. A hash stands for itself."""
    value = value.strip()
    if reference := read_hash(value):
        return (reference,)
    kinds = (*sorted(gate.screens.kinds), HASH)
    return tuple(gate.store.vault.references(k, [canonical(k, value)])[0] for k in kinds)


def known_users(gate: Gate) -> dict[str, str]:
    """Return everyone's name by id, with those who have left and are still in the audit."""
    recorded = {id: id for id in audit_search.users(gate.store.database)}
    return recorded | {each.id: each.name for each in everyone(gate)}


def parse_filter(gate: Gate, given: Mapping[str, str | None]) -> Filter:
    """Read filters as people type them. A blank one is not set; an unknown one is an error.

    Times are local unless they say otherwise, and a date as `until` includes that day.
    """
    for name in given:
        _require("filter", name, FILTERS)
    text = {name: value.strip() for name, value in given.items() if value and value.strip()}
    for name, known in (("path", PATHS), ("action", ACTIONS), ("kind", {*gate.policy.kinds, HASH})):
        if name in text:
            _require(name, text[name], known)
    if "user" in text and text["user"] not in known_users(gate):
        raise InputRefused("unknown user; neither the policy nor the audit has them")
    return Filter(
        since=_time("since", text["since"]) if "since" in text else None,
        until=_time("until", text["until"]) if "until" in text else None,
        user=text.get("user"),
        path=text.get("path"),
        action=text.get("action"),
        kind=text.get("kind"),
        subjects=references_of(gate, text["customer"]) if "customer" in text else None,
    )


def _require(what: str, name: str, known: Collection[str]) -> None:
    if name not in known:
        mend = did_you_mean(name, known) or f"; use one of {', '.join(sorted(known))}"
        raise InputRefused(f"unknown {what}{mend}")


def _time(name: str, text: str) -> datetime:
    try:
        at = datetime.fromisoformat(text)
        whole_day = name == "until" and re.fullmatch(r"[\d-]{8,10}", text)
        return (at + timedelta(days=bool(whole_day))).astimezone()
    except ValueError, OverflowError:
        pass
    raise InputRefused(f"{name} is not a date; write 2027-01-31 or 2027-01-31T09:00")
