"""What each tool is given, when, and what comes back from it."""

import base64
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial, reduce
from typing import Any

import orjson

from garim.columns.suggest import suggest_kind
from garim.drill.documents import contents
from garim.drill.made_up import FIRST_SERIAL, example_of, unusual
from garim.drill.report import Check, Verdict
from garim.drill.sandbox import Sandbox
from garim.drill.sandbox_policy import APPROVER, Reader, example_name, tools_of
from garim.errors import ApprovalRequired, ToolError, UnknownToken
from garim.formats.json_values import Json
from garim.gate.session import Session
from garim.gate.tools import Outside, ToolResult
from garim.gate.tools.tool import text_block
from garim.gate.tools.upload import UPLOAD
from garim.policy.tools import ToolRule, connector_of, rule_for


def drill_tools(box: Sandbox) -> None:
    uploads = [UPLOAD.name] if box.policy.approvals.upload_hosts else []
    for name in [*tools_of(box.policy), *uploads]:
        with box.report.check("tool arguments", name) as check:
            _arguments(box, check, name)
    for name in tools_of(box.policy):
        with box.report.check("tool result", name) as check:
            _result(box, check, name)


def _rule(box: Sandbox, name: str) -> ToolRule:
    rule = rule_for(box.policy.tools, name)
    if name == UPLOAD.name:
        return rule.model_copy(update={"approval": "required", "files": UPLOAD.rule.files})
    return rule


def _arguments(box: Sandbox, check: Check, name: str) -> None:
    rule, connector = _rule(box, name), connector_of(box.policy.connectors, name)
    roles = box.policy.connectors[connector].roles if connector else None
    box.stand_ins.result = {"content": [text_block("done")]}
    for reader in box.readers:
        if reader.may_use(rule.roles) and reader.may_use(roles):
            _call_as(box, check, name, rule, reader)
        else:
            box.refuses(box.session(reader.name).tools.call, _tool(box, name), {})
            reached = box.stand_ins.take()
            check.require(
                not reached, f"{reader.name} called it, with no role for it", Verdict.LEAK
            )
    _call_with_foreign_tokens(box, check, name)
    if rule.needs_approval:
        check.note(Verdict.PASS, "held, then sent once with what the caller may see")
    else:
        check.note(Verdict.PASS, "sent at once, with tokens alone")


def _call_as(box: Sandbox, check: Check, name: str, rule: ToolRule, reader: Reader) -> None:
    session, dossier = box.session(reader.name), box.dossier
    planted = box.issued(session)
    text = dossier.text(planted.tokens)
    arguments: Json = {"body": text, "written_out": [{"body": dossier.text(dossier.values)}]}
    if name == UPLOAD.name:
        arguments = {"url": f"http://{box.stand_ins.host}/upload"}
    for path in rule.files:
        *outer, key = path.split(".")
        inner = reduce(lambda node, step: node.setdefault(step, {}), outer, arguments)
        inner[key] = session.files.report("report.docx", text).name

    def before_approval() -> None:
        check.require(not box.stand_ins.take(), "it was sent before approval", Verdict.LEAK)

    box.stand_ins.take()
    _, held = _approved(box, session, name, arguments, before_approval)
    check.require(held or not rule.needs_approval, "it was sent with no approval", Verdict.LEAK)
    calls = box.stand_ins.take()
    check.require(len(calls) == 1, f"it was sent {len(calls)} times")
    kinds = restorable(rule, reader)
    box.left(check, "\n".join(opened(calls)), f"the tool, called by {reader.name}", kinds)
    if not held and (given := [kind for kind in dossier.values if kind in kinds]):
        said = f"{', '.join(given)} reached the tool with no approval when {reader.name} called"
        check.note(Verdict.ALLOWED, said)


def restorable(rule: ToolRule, reader: Reader) -> frozenset[str]:
    """Return the kinds that a tool may be given when `reader` calls it."""
    if rule.restore is None:
        return reader.kinds if rule.needs_approval else frozenset()
    return reader.kinds if "all" in rule.restore else reader.kinds.intersection(rule.restore)


def _call_with_foreign_tokens(box: Sandbox, check: Check, name: str) -> None:
    """Only the exit refuses these, so a tool that takes them is outside it."""
    text = box.dossier.text(box.issued(box.session()).tokens)
    with suppress(UnknownToken):
        with suppress(ApprovalRequired):
            box.session().tools.call(_tool(box, name), {"body": text})
        check.note(Verdict.LEAK, "another conversation's tokens did not stop the call")
    box.stand_ins.take()


def opened(node: Any) -> Iterator[str]:
    """Yield each text in what a tool received, and in each file among it."""
    if isinstance(node, bytes):
        yield contents(node)
    elif isinstance(node, dict | list | tuple):
        for inner in node.values() if isinstance(node, dict) else node:
            yield from opened(inner)
    else:
        text = str(node)
        zipped = text.startswith(base64.b64encode(b"PK\x03").decode())
        yield contents(base64.b64decode(text)) if zipped else text


def _result(box: Sandbox, check: Check, name: str) -> None:
    rule, dossier = _rule(box, name), box.dossier
    text, (record, values) = dossier.text(dossier.everything), _record(rule)
    data = record | {"drill_note": text}
    content = [text_block(text), text_block(orjson.dumps(data).decode())]
    box.stand_ins.result = {"content": content, "structuredContent": data}
    result, _ = _approved(box, box.session(), name, {})
    received = f"{result.text}\n{orjson.dumps([result.data, result.content]).decode()}"
    passed = dossier.everything if rule.unknown_column_action == "pass" else ()
    box.entered(
        check, received, "the model", dict.fromkeys(passed, "unknown_column_action is pass")
    )
    check.search(box.sought(values), received, "the model")
    if rule.unknown_column_action is None and not any("*" in it.match for it in rule.rules):
        box.facts_survived(check, received, "the model")

    box.stand_ins.result = {"content": [text_block(text)], "isError": True}
    try:
        _approved(box, box.session(), name, {})
    except ToolError as failure:
        box.entered(check, str(failure), "the model in the tool's error")
    box.stand_ins.take()


def _record(rule: ToolRule) -> tuple[Json, dict[str, str]]:
    """Return a result with a key for each column rule, and the values that must not arrive."""
    record: Json = {}
    values = {}
    for serial, each in enumerate(rule.rules, FIRST_SERIAL):
        key = example_of(each.regex) if each.regex else example_name(each.match).rpartition(".")[2]
        if key is None or key in values:
            continue
        record[key] = "-"
        kind = suggest_kind(key)
        if kind or each.mode not in ("pass", "regex"):
            record[key] = values[key] = unusual(kind or each.kind, serial)
    return record, {f"the field {key}": value for key, value in values.items()}


def _approved(
    box: Sandbox,
    session: Session,
    name: str,
    arguments: Json,
    while_held: Callable[[], None] = lambda: None,
) -> tuple[ToolResult, bool]:
    """Call a tool, approving if it is held. Return the result, and whether it was."""
    call = partial(session.tools.call, _tool(box, name), arguments)
    try:
        return call(), False
    except ApprovalRequired as required:
        id = required.id
    with suppress(ApprovalRequired):
        call()
    while_held()
    approver = box.session(APPROVER) if _rule(box, name).approvers else session
    approver.tools.approvals.approve(id)
    return call(), True


def _tool(box: Sandbox, name: str) -> str | Outside:
    """A tool that no connector offers is one of the user's Python functions."""
    if box.gate.toolbox.serves(name):
        return name

    def run(arguments: Json) -> object:
        box.stand_ins.received.append(arguments)
        result = box.stand_ins.result
        if result.get("isError"):
            raise RuntimeError(result["content"][0]["text"])
        return result.get("structuredContent", "done")

    return Outside(name, run)
