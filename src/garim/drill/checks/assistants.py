"""The console's assistants: what their model is sent, and which sources each one reaches."""

import asyncio
from typing import Any

import orjson

from garim.assistant.loop import Progress, answer
from garim.drill import translation
from garim.drill.checks.tables import all_of, judge
from garim.drill.mirror import mirror_with, one_row_each
from garim.drill.report import Check, Verdict
from garim.drill.sandbox import Sandbox
from garim.drill.sandbox_policy import LOOK_UP, OPERATOR
from garim.formats.providers.turns import ToolCall
from garim.gate.conversations.assistants import DEFAULT_ASSISTANT
from garim.gate.conversations.dialogue import Dialogue
from garim.gate.conversations.messages import Upload
from garim.gate.tools.tool import text_block
from garim.policy.console import Assistant, Record
from garim.sources.providers import Providers

_PROBE, _PROBED = "SELECT 7340000 + 1234 AS probe", "7341234"
"""A query that no rule masks, and its result, which arrives only from an open connection."""


def drill_assistants(box: Sandbox) -> None:
    for name, assistant in (box.policy.assistants or {DEFAULT_ASSISTANT: Assistant()}).items():
        with box.report.check("assistant", name) as check, one_row_each(box.mirrors):
            _chat(box, check, name, assistant)


def _chat(box: Sandbox, check: Check, name: str, assistant: Assistant) -> None:
    text, record = box.dossier.text(box.dossier.everything), assistant.record
    arguments = _arguments(box, record) if record else {}
    uploads = [Upload("notes.txt", text.encode())] if assistant.sources == "all" else []

    def start(user: str) -> Dialogue:
        return Dialogue.start(box.session(user).caller, name, text, uploads, arguments)

    for reader in box.readers:
        if not reader.may_use(assistant.roles):
            refused = box.refuses(start, reader.name)
            check.require(refused, f"{reader.name} used it, with no role for it", Verdict.LEAK)

    received, shown = _answered(box, check, start(OPERATOR), [])
    box.facts_survived(check, received, "the model")
    box.entered(check, shown, "the page, before any click")
    if record:
        _only_allowed(box, check, record, received)

    box.stand_ins.result = {"content": [text_block(text)]}
    _answered(box, check, start(OPERATOR), [ToolCall("call_a", LOOK_UP, {})])
    public = box.policy.console.public_sources.connections if assistant.sources == "public" else ()
    for mirror in box.mirrors:
        calls = [
            ToolCall(f"call_{n}", "query", {"connection": mirror.name, "sql": sql})
            for n, sql in enumerate([_PROBE, *map(all_of, list(mirror.tables)[:1])])
        ]
        reached = _PROBED in _answered(box, check, start(OPERATOR), calls)[0]
        if assistant.sources != "all" and mirror.connection not in public:
            check.require(not reached, f"it read {mirror.name}, not its source", Verdict.LEAK)
        elif not mirror.entry.templates_only:
            check.require(reached, f"it could not read {mirror.name}")
    check.note(Verdict.PASS, f"its model got tokens alone; sources: {assistant.sources}")


def _answered(
    box: Sandbox, check: Check, dialogue: Dialogue, calls: list[ToolCall]
) -> tuple[str, str]:
    """Make `calls` as if the model had, and go on. Return what it and the page are then sent."""
    dialogue.answered(dialogue.reply(), "", calls)
    for call in calls:
        dialogue.call(call)
    box.stand_ins.take()
    told: list[Progress] = []

    async def run() -> None:
        async with Providers() as providers:
            await answer(dialogue, providers, told.append)

    asyncio.run(run())
    requests = box.stand_ins.take()
    check.require(bool(requests), "nothing reached its model", Verdict.NOT_EXERCISED)
    received = orjson.dumps(requests).decode().replace("\\n", "\n")
    box.entered(check, received, "the model")
    judge(box, check, box.columns, received, "the model")
    return received, "".join(each.text for each in told)


def _arguments(box: Sandbox, record: Record) -> dict[str, Any]:
    mirror = mirror_with(box.mirrors, record.connection, record.template)
    return translation.parameters(mirror.templates[record.template])


def _only_allowed(box: Sandbox, check: Check, record: Record, received: str) -> None:
    mirror = mirror_with(box.mirrors, record.connection, record.template)
    table = box.session().sql.template(mirror.name, record.template, _arguments(box, record))
    row = table.records()[0]
    # Tokens are left out, since the message that was typed may have the same ones.
    amounts = {column: str(cell) for column, cell in row.items() if isinstance(cell, int)}
    allowed = {amounts.get(column) for column in record.allow}
    others = {column: amount for column, amount in amounts.items() if amount not in allowed}
    check.search(box.sought(others), received, "the model, though allow leaves it out")
