"""Each connector's tools, with the rule that governs them now."""

from fnmatch import fnmatchcase
from typing import NamedTuple

from garim.gate.administration import require_admin
from garim.gate.caller import Caller
from garim.gate.tools.connectors import Connected
from garim.policy.tools import SEPARATOR, UNLISTED, ToolRule, connector_of, rule_for
from garim.sources.connectors import Failure


class Governed(NamedTuple):
    """`own` says that the policy has an entry of this name. One that is `idle` matches no tool."""

    name: str
    rule: ToolRule
    own: bool
    idle: bool


class Group(NamedTuple):
    """One connector's tools, or with no `connector` the Python tools and the other entries."""

    connector: str | None
    tools: list[Governed]
    problem: str | None = None


def connector_tools(caller: Caller) -> list[Group]:
    """Ask every connector for its tools' names, whichever roles may call them."""
    policy, toolbox = require_admin(caller).policy, caller.gate.toolbox

    def governed(name: str, default: ToolRule = UNLISTED, idle: bool = False) -> Governed:
        return Governed(name, rule_for(policy.tools, name, default), name in policy.tools, idle)

    links = {name: toolbox.connectors.link(name, policy.connectors) for name in policy.connectors}
    asked = {name: link.listing("tools") for name, link in links.items()}
    # The gate's own tools have defaults of their own, which `rule_for` alone would misreport.
    foreign = [key for key in policy.tools if not toolbox.is_own(key)]
    groups = []
    for connector, link in links.items():
        listed = asked[connector].result()
        if isinstance(listed, Failure):
            names, problem = [], Connected(caller).explained(link, listed)
        else:
            names, problem = [f"{connector}{SEPARATOR}{entry['name']}" for entry in listed], None
        keys = [key for key in foreign if connector_of(links, key) == connector]
        idle = {key for key in keys if not problem and not any(fnmatchcase(n, key) for n in names)}
        tools = [governed(name, idle=name in idle) for name in dict.fromkeys([*names, *keys])]
        groups.append(Group(connector, tools, problem))
    others = [governed(t.name, t.rule) for t in toolbox.functions.values() if t.outbound]
    others += [governed(key) for key in foreign if connector_of(links, key) is None]
    return [*groups, Group(None, others)] if others else groups
