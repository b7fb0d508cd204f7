"""Each playbook, run with its owner's roles: what its models, tools, history and reports get."""

from typing import Any

import orjson

from garim.drill import translation
from garim.drill.checks.tables import judge
from garim.drill.checks.tools import opened, restorable
from garim.drill.documents import contents
from garim.drill.mirror import mirror_for, mirror_with, one_row_each
from garim.drill.report import Check, Verdict
from garim.drill.sandbox import Sandbox
from garim.drill.sandbox_policy import APPROVER, OPERATOR, Reader
from garim.drill.stand_ins import ModelRequest
from garim.gate.playbooks import Playbooks
from garim.gate.tools.tool import text_block
from garim.policy.playbooks import Playbook
from garim.policy.playbooks.steps import QueryStep, ReadStep, Step, TemplateStep, ToolStep
from garim.policy.tools import rule_for

_FILTERS = {"where", "stop_if_empty"}


def drill_playbooks(box: Sandbox) -> None:
    for name, playbook in box.policy.playbooks.items():
        with box.report.check("playbook", name) as check, one_row_each(box.mirrors):
            _run(box, check, name, playbook)


def _run(box: Sandbox, check: Check, name: str, playbook: Playbook) -> None:
    owner = _owner(box, playbook)
    session = box.session(owner.name)
    playbooks = Playbooks(session.caller)
    source = orjson.dumps({"steps": [_unfiltered(box, step) for step in playbook.steps]})
    box.stand_ins.result = {"content": [text_block(box.dossier.text(box.dossier.everything))]}
    box.stand_ins.take()
    run = playbooks.run(name, source.decode())
    while run.state == "waiting":
        for id in run.approvals:
            by_others = session.tools.approvals.get(id).approvers
            (box.session(APPROVER) if by_others else session).tools.approvals.approve(id)
        run = playbooks.resume(run.id)
    check.require(run.state == "done", f"it stopped: {run.problem}", Verdict.NOT_EXERCISED)

    arrived, results = box.stand_ins.take(), playbooks.results(run.id)
    for step, result in zip(playbook.steps, results, strict=False):
        if isinstance(step, ReadStep):
            found = bool(result.rows)
            check.require(found, f"{step.id} found no planted row", Verdict.NOT_EXERCISED)
    asked = [each["body"] for each in arrived if isinstance(each, ModelRequest)]
    history = [[each.text, each.rows, each.file] for each in results]
    for where, received in (("the model", asked), ("its history", history)):
        text = "\n".join(opened(received))
        box.entered(check, text, where)
        judge(box, check, box.columns, text, where)
    rules = [rule_for(box.policy.tools, s.tool) for s in playbook.steps if isinstance(s, ToolStep)]
    kinds = {*restorable(rule, owner) for rule in rules}
    calls = [each for each in arrived if not isinstance(each, ModelRequest)]
    judge(box, check, box.columns, "\n".join(opened(calls)), "a tool", kinds)
    for result in results:
        if result.file:
            report = contents(playbooks.release(run.id, result.id)[1])
            judge(box, check, box.columns, report, f"the report of {result.id}", owner.kinds)
    check.note(Verdict.PASS, f"{len(results)} steps ran as {owner.name}")


def _owner(box: Sandbox, playbook: Playbook) -> Reader:
    """With no owner, anyone may run it, so it is drilled with every right."""
    if playbook.owner is None:
        return Reader(OPERATOR, (), frozenset(box.policy.kinds))
    roles = set(box.policy.users[playbook.owner].roles)
    return next(reader for reader in box.readers if set(reader.roles) == roles)


def _unfiltered(box: Sandbox, step: Step) -> dict[str, Any]:
    """Return the step as the sandbox takes it, with nothing that keeps a planted row out."""
    written = step.model_dump(mode="json", exclude_unset=True, exclude=_FILTERS)
    if isinstance(step, TemplateStep):
        mirror = mirror_with(box.mirrors, step.connection, step.template)
        sql = mirror.templates[step.template]
    elif isinstance(step, QueryStep):
        mirror = mirror_for(box.mirrors, step.connection, step.query)
        sql = written["query"] = translation.unfiltered(step.query, mirror.dialect)
    if isinstance(step, ReadStep):
        written["connection"], written["arguments"] = mirror.name, translation.parameters(sql)
        written["rules"] = translation.rules_within(mirror.schema, step.rules)
    return written
