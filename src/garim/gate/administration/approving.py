"""Each connector's tools, with the rule that governs them now."""

from fnmatch import fnmatchcase
from typing import NamedTuple

from garim.gate.administration import require_admin
from garim.gate.caller import Caller
from garim.gate.tools.connectors import Connected
from garim.policy.tools import SEPARATOR, ToolRule, connector_of, rule_for
from garim.sources.connectors import Failure


class Governed(NamedTuple):
    """`own` says that the policy has an entry of this name. One that is `idle` matches no tool."""

    name: str
    rule: ToolRule
    own: bool
    idle: bool = False


class Group(NamedTuple):
    """One connector's tools, or with no `connector` the entries that name none."""

    connector: str | None
    tools: list[Governed]
    problem: str | None = None


def connector_tools(caller: Caller) -> list[Group]:
    """Ask every connector for its tools' names, whichever roles may call them."""
    policy, connectors = require_admin(caller).policy, caller.gate.toolbox.connectors
    links = {name: connectors.link(name, policy.connectors) for name in policy.connectors}
    asked = {name: link.listing("tools") for name, link in links.items()}
    # The gate's own tools have defaults of their own, which `rule_for` alone would misreport.
    foreign = [key for key in policy.tools if not caller.gate.toolbox.is_own(key)]
    groups = []
    for connector in (*links, None):
        entries = asked[connector].result() if connector else []
        problem = None
        if isinstance(entries, Failure):
            problem, entries = Connected(caller).explained(links[connector or ""], entries), []
        names = [f"{connector}{SEPARATOR}{entry['name']}" for entry in entries]
        keys = [key for key in foreign if connector_of(links, key) == connector]
        tools = [
            Governed(
                name,
                rule_for(policy.tools, name),
                name in policy.tools,
                bool(connector and not problem and not any(fnmatchcase(n, name) for n in names)),
            )
            for name in dict.fromkeys([*names, *keys])
        ]
        if connector or tools:
            groups.append(Group(connector, tools, problem))
    return groups
