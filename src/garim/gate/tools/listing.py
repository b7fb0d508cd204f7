"""Which tools a caller has, and the rule that governs each."""

import logging
from dataclasses import replace

from garim.errors import PolicyError, ToolError
from garim.gate.caller import Caller
from garim.gate.tools import builtin
from garim.gate.tools.connectors import Connected
from garim.gate.tools.functions import reply_of
from garim.gate.tools.screening.results import masked_listing
from garim.gate.tools.tool import Outside, Tool, ToolInfo
from garim.gate.tools.upload import UPLOAD
from garim.policy.fields import did_you_mean
from garim.policy.tools import ToolRule, connector_of, rule_for

log = logging.getLogger("garim")


def find(caller: Caller, name: str | Outside, fresh: bool = False) -> tuple[Tool, ToolRule]:
    """Return a tool and its rule. One that is closed to the caller cannot be told from none."""
    return governed(caller, _tool(caller, name, fresh))


def governed(caller: Caller, tool: Tool | None) -> tuple[Tool, ToolRule]:
    if tool is not None:
        rule = _rule(caller, tool)
        if caller.identity.may_use(rule.roles):
            _check_applies(caller, tool, rule)
            return caller.gate.toolbox.watched(tool), rule
    caller.record("tool_call", "refused", reason="NoSuchTool")
    raise ToolError("this user has no such tool; list the tools again")


def offered(caller: Caller) -> list[ToolInfo]:
    notes = builtin.offered(caller)
    tools = [
        replace(tool, description=tool.description + notes[tool.name])
        for tool in map(builtin.builtin, notes)
    ]
    tools += [UPLOAD] if caller.policy.approvals.upload_hosts else []
    tools += caller.gate.toolbox.functions.values()
    if foreign := Connected(caller).tools():
        masked = masked_listing(caller, [[t.name, t.description, t.input_schema] for t in foreign])
        tools += [
            replace(tool, description=description, input_schema=schema)
            for tool, (name, description, schema) in zip(foreign, masked, strict=True)
            if name == tool.name
        ]
        _warn_of_idle_rules(caller, foreign)
    ruled = [(tool, _rule(caller, tool)) for tool in tools]
    return [_info(tool, rule) for tool, rule in ruled if caller.identity.may_use(rule.roles)]


def _tool(caller: Caller, name: str | Outside, fresh: bool) -> Tool | None:
    if isinstance(name, Outside):
        run = name.run
        return Tool(
            name.name, lambda _, given: reply_of(lambda: run(given)), "python", name.outbound
        )
    if name in builtin.NAMES:
        return builtin.builtin(name)
    if name == UPLOAD.name:
        return UPLOAD if caller.policy.approvals.upload_hosts else None
    return caller.gate.toolbox.functions.get(name) or Connected(caller).tool(name, fresh)


def _rule(caller: Caller, tool: Tool) -> ToolRule:
    rules = caller.policy.tools
    rule = rule_for(rules, tool.name, tool.rule)
    if tool is UPLOAD:
        return rule.model_copy(update={"approval": "required", "files": UPLOAD.rule.files})
    if tool.outbound:
        return rule
    # A tool that sends nothing out is held only where that is asked for by its own name.
    own = rules.get(tool.name, tool.rule)
    held = own.approvers or ("approval" in own.model_fields_set and own.needs_approval)
    return rule.model_copy(update={"approval": "required" if held else "none", "files": {}})


def _check_applies(caller: Caller, tool: Tool, rule: ToolRule) -> None:
    """Refuse a rule that looks set and would do nothing."""
    own = caller.policy.tools.get(tool.name, tool.rule)
    if not tool.outbound and (own.restore or own.files or own.recipients):
        raise PolicyError(
            f"{tool.name} sends nothing out, so restore, files and recipients do not apply to it"
        )
    if tool.source == "builtin" and not tool.outbound and own.has_rules:
        raise PolicyError(f"tools.{tool.name}: put column rules under the connection")
    known = tool.input_schema.get("properties") or {}
    for key, paths in (("files", own.files), ("destination", own.destination or ())):
        for argument in (path.partition(".")[0] for path in paths):
            if known and argument not in known:
                mend = did_you_mean(argument, known)
                raise PolicyError(f"tools.{tool.name}.{key}: there is no argument {argument}{mend}")


def _info(tool: Tool, rule: ToolRule) -> ToolInfo:
    description = tool.description
    if rule.files:
        description += (
            f"\nIn {', '.join(rule.files)}, give the name of a file that write_report returned. "
            "Its content is put in for you."
        )
    if rule.recipients:
        description += f"\nThese addresses may be written out: {', '.join(rule.recipients)}."
    if rule.needs_approval:
        description += "\nA person must approve each call. Once they have, repeat it unchanged."
    return ToolInfo(
        tool.name,
        description.strip(),
        tool.input_schema,
        tool.outbound,
        rule.needs_approval,
        tool.source,
        tool.annotations,
    )


def _warn_of_idle_rules(caller: Caller, foreign: list[Tool]) -> None:
    names = [tool.name for tool in foreign]
    for key in caller.policy.tools:
        idle = key not in names and not {*"*?["} & {*key} and not caller.gate.toolbox.is_own(key)
        connector = connector_of(caller.policy.connectors, key)
        listed = connector is None or any(name.startswith(connector) for name in names)
        if idle and listed and (mend := did_you_mean(key, names)):
            log.warning("tools.%s matches no tool%s", key, mend)
