"""The policy of the drill's own gate: the user's rules, with every far end replaced."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from garim.drill import translation
from garim.drill.mirror import Mirror, mirror_with
from garim.drill.stand_ins import StandIns
from garim.errors import GarimError
from garim.gate.tools import builtin
from garim.gate.tools.upload import UPLOAD
from garim.policy.model import Policy
from garim.policy.models import Model
from garim.policy.playbooks.steps import ToolStep
from garim.policy.tools import SEPARATOR, connector_of

OPERATOR = "(drill)"
"""A user who has every role and every right, so that no path is closed to the drill."""
APPROVER = "(drill, approving)"
"""The operator's equal, for the calls that someone else must approve."""
SCOPED = "(drill, scoped)"
"""A user who may use every connection, and whose attributes match no row."""
UNSCOPED = "(drill, unscoped)"
"""A role of every other user's, since made-up rows match nobody's attributes."""
NO_ATTRIBUTE = "(no row has this)"
NOBODY = "(no role)"
LOOK_UP = "drill__look_up"
"""A tool of the drill's own that takes no approval and is given no value."""
DICTIONARY = "names.txt"

_KEPT = {"language", "guess_names", "roles", "patterns", "files", "proxy", "tools"}
_OF_AN_ASSISTANT = {"model", "roles", "sources", "record"}
_UNLISTED = "any_other_tool"


class Reader(NamedTuple):
    """A made-up user. `kinds` is what their roles may see."""

    name: str
    roles: tuple[str, ...]
    kinds: frozenset[str]

    def may_use(self, roles: Sequence[str] | None) -> bool:
        return roles is None or not set(roles).isdisjoint(self.roles)


def readers_of(policy: Policy) -> list[Reader]:
    """Return one user for each role, for each set of roles that someone has, and for no role."""
    held = [(), *((role,) for role in policy.roles)]
    held += [tuple(sorted(set(user.roles))) for user in policy.users.values()]
    readers = []
    for roles in dict.fromkeys(held):
        # Worked out apart from `policy.rights`, so that a fault there cannot excuse itself.
        kinds = {*policy.roles[role].reveal for role in roles}
        if "all" in kinds:
            kinds |= {name for name, kind in policy.kinds.items() if not kind.restricted}
        readers.append(Reader(" + ".join(roles) or NOBODY, roles, frozenset(kinds)))
    return readers


def models_of(policy: Policy) -> dict[str, Model]:
    """A policy with no model is drilled with one of each API, as it would be once it has them."""
    return policy.models or {f"any-{api}": Model(api=api) for api in ("openai", "anthropic")}


def example_name(glob: str) -> str:
    """Return a name that a wildcard matches."""
    return re.sub(r"\[(?!!)(.).*?\]", r"\1", glob).replace("*", "any").replace("?", "x")


def tools_of(policy: Policy) -> list[str]:
    """Return a name for each tool rule and playbook step, and for the tools with no rule."""
    named = [example_name(key) for key in policy.tools]
    unlisted = [f"{connector}{SEPARATOR}{_UNLISTED}" for connector in policy.connectors]
    steps = [*playbook.steps for playbook in policy.playbooks.values()]
    named += [step.tool for step in steps if isinstance(step, ToolStep)]
    names = dict.fromkeys([*named, *unlisted, _UNLISTED])
    return [name for name in names if name not in (*builtin.NAMES, UPLOAD.name)]


def sandbox_policy(
    policy: Policy, mirrors: Sequence[Mirror], stand_ins: StandIns
) -> dict[str, Any]:
    """Only listed sections are copied, so that no address, command or secret can come along."""
    written = policy.model_dump(mode="json", include=_KEPT, exclude_unset=True)
    for tool in written.get("tools", {}).values():
        for rule in tool.get("rules", ()):
            rule["on_missing"] = "skip"  # Most of a stand-in's answers have no fields at all.
    everything = ["all", *(name for name, kind in policy.kinds.items() if kind.restricted)]
    scopes = [*mirror.row_scope.values() for mirror in mirrors]
    attributes = {name: NO_ATTRIBUTE for limit in scopes for name in translation.parameters(limit)}
    return written | {
        "roles": written.get("roles", {})
        | {OPERATOR: {"reveal": everything}, SCOPED: {}, UNSCOPED: {}},
        "users": {
            reader.name: {"roles": [*reader.roles, UNSCOPED]} for reader in readers_of(policy)
        }
        | {
            user: {"roles": [*policy.roles, OPERATOR, SCOPED, UNSCOPED]}
            for user in (OPERATOR, APPROVER)
        }
        | {SCOPED: {"roles": [SCOPED], "attributes": attributes}},
        "dictionaries": {name: {"file": DICTIONARY} for name in policy.dictionaries},
        "connections": {mirror.name: _connection(mirror) for mirror in mirrors},
        "models": {
            name: model.model_dump(include={"api", "roles", "exempt", "allow"}, exclude_unset=True)
            | {"model": "stand-in", "base_url": f"http://{stand_ins.host}/v1"}
            for name, model in models_of(policy).items()
        },
        "connectors": _connectors(policy, stand_ins),
        "tools": written.get("tools", {}) | {LOOK_UP: {"approval": "none", "roles": [OPERATOR]}},
        "approvals": {"upload_hosts": [stand_ins.host] if policy.approvals.upload_hosts else []},
        "console": {"public_sources": _public_sources(policy, mirrors)},
        "assistants": dict(_assistants(policy, mirrors)),
    }


def _public_sources(policy: Policy, mirrors: Sequence[Mirror]) -> dict[str, Any]:
    public = policy.console.public_sources
    names = [mirror.name for mirror in mirrors if mirror.connection in public.connections]
    return {"connections": names, "tools": public.tools}


def _assistants(policy: Policy, mirrors: Sequence[Mirror]) -> Iterator[tuple[str, Any]]:
    for name, assistant in policy.assistants.items():
        written = assistant.model_dump(include=_OF_AN_ASSISTANT, exclude_none=True)
        with suppress(GarimError):  # The assistant's own check then says why it has no stand-in.
            if record := assistant.record:
                mirror = mirror_with(mirrors, record.connection, record.template)
                written["record"]["connection"] = mirror.name
            yield name, written


def _connection(mirror: Mirror) -> dict[str, Any]:
    written = mirror.written()
    if mirror.entry.roles is not None:
        written["roles"] = [*mirror.entry.roles, SCOPED]
    if mirror.row_scope:
        written["unscoped_roles"] = [UNSCOPED]
    return written


def _connectors(policy: Policy, stand_ins: StandIns) -> dict[str, Any]:
    written: dict[str, dict[str, Any]] = {LOOK_UP.partition(SEPARATOR)[0]: {}}
    for name, entry in policy.connectors.items():
        written[name] = entry.model_dump(include={"roles"}, exclude_unset=True)
    tools = [*tools_of(policy), LOOK_UP]
    for name, connector in written.items():
        own = [tool for tool in tools if connector_of(written, tool) == name]
        connector["url"] = stand_ins.add_connector(
            [it.removeprefix(name + SEPARATOR) for it in own]
        )
    return written
