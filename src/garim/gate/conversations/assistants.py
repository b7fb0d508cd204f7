"""Which assistants a user is offered, and the record that one may be about."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from garim.columns.cells import STARS
from garim.errors import AccessDenied, InputRefused
from garim.gate.caller import Caller
from garim.gate.entrance import Entrance
from garim.gate.queries import Queries
from garim.gate.records import admit_record
from garim.masked import Masked
from garim.policy.connections import Parameter
from garim.policy.console import Assistant, Record
from garim.policy.fields import did_you_mean
from garim.policy.models import Route, route

DEFAULT_ASSISTANT = "default"
"""Offered while the policy names no assistant of its own."""


@dataclass(frozen=True)
class Offer:
    """An assistant, and the model that it has for this user, if any."""

    name: str
    assistant: Assistant
    route: Route | None
    parameters: Mapping[str, Parameter]
    """What the user fills in to find the record."""


def offers(caller: Caller) -> dict[str, Offer]:
    policy, may_use = caller.policy, caller.identity.may_use
    usable = [name for name, model in policy.models.items() if may_use(model.roles)]
    offered = {}
    for name, assistant in (policy.assistants or {DEFAULT_ASSISTANT: Assistant()}).items():
        record, model = assistant.record, assistant.model or next(iter(usable), None)
        if (
            may_use(assistant.roles)
            and (model is None or model in usable)
            and (record is None or may_use(policy.connections[record.connection].roles))
        ):
            chosen = route(policy.models, may_use, model) if model else None
            offered[name] = Offer(name, assistant, chosen, _parameters(caller, record))
    return offered


def offer_of(caller: Caller, name: str) -> Offer:
    if (offer := offers(caller).get(name)) is None:
        raise AccessDenied(
            "this assistant is gone, or is not open to you; start a new conversation"
        )
    return offer


def read_record(caller: Caller, record: Record, arguments: Mapping[str, str]) -> Masked:
    """Describe the one customer that `arguments` find, by the allowed columns alone."""
    table = Queries(caller).template(record.connection, record.template, arguments, max_rows=2)
    if len(table.rows) != 1:
        found = "more than one customer" if table.rows else "no customer"
        raise InputRefused(f"that finds {found}; check what you filled in")
    [row] = table.records()
    for column in (*record.allow, *filter(None, [record.person])):
        if column not in row:
            raise InputRefused(
                f'the template has no column "{column}"{did_you_mean(column, row)}; '
                "mend record: in the policy"
            )
    person = record.person or next((c for c in row if _names_a_person(caller, row[c])), None)
    name = str(row[person]) if person and row[person] not in (None, STARS) else None
    shown = {column: row[column] for column in record.allow if column != person}
    return admit_record(Entrance(caller, "record", action="read"), shown, name)


def _names_a_person(caller: Caller, cell: Any) -> bool:
    token = caller.gate.screens.syntax.read(cell) if isinstance(cell, str) else None
    return token is not None and token.kind == "person"


def _parameters(caller: Caller, record: Record | None) -> Mapping[str, Parameter]:
    templates = Queries(caller).templates(record.connection) if record else []
    return next((t.parameters for t in templates if record and t.name == record.template), {})
