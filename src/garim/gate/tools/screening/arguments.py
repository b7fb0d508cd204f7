"""A call's arguments pass the exit here, once, and are frozen as they will be sent."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from pydantic_core import to_jsonable_python

from garim.errors import InputRefused, UnknownToken
from garim.formats.json_values import Json, leaves
from garim.formats.known import HEAD_BYTES, identify
from garim.formats.walk import Fields
from garim.gate.caller import Caller
from garim.gate.exit import Exit
from garim.gate.files import file_text
from garim.gate.tools.screening import attachments, trails
from garim.gate.tools.screening.editor import CallEditor
from garim.gate.tools.screening.escapes import as_read
from garim.gate.tools.screening.frozen import Frozen, row_of
from garim.masked import Masked
from garim.policy.tools import ToolRule
from garim.store.audit_rows import Event
from garim.tokens.edits import Edit

MAX_ARGUMENT_BYTES = 32 * 2**20


def plain(arguments: object) -> Json:
    """Return a copy of `arguments` in JSON's own types, since only that can be frozen and shown."""
    if not isinstance(arguments, Mapping):
        raise InputRefused("a tool's arguments are given by name, as a mapping")
    try:
        text = json.dumps(dict(arguments), ensure_ascii=False, allow_nan=False, default=_jsonable)
        if len(text.encode()) <= MAX_ARGUMENT_BYTES:
            return dict(json.loads(text))
        problem = f"come to at most {MAX_ARGUMENT_BYTES // 2**20} MB"
    except ValueError, TypeError, RecursionError:
        problem = "must be JSON: valid text, finite numbers, lists and mappings"
    raise InputRefused(f"a tool's arguments {problem}")


def freeze(caller: Caller, name: str, rule: ToolRule, arguments: Json) -> Frozen:
    """Check every key and value of `plain` arguments, which are used up, and expand the files.

    Nothing is recorded, and nothing may move until the result's `events` are.
    """
    exit = Exit(caller, "tool_call", restore=rule.restores)
    events: list[Event] = []
    restored: dict[str, str] = {}
    exit.record, exit.given = events.append, []
    exit.spell = lambda value: restored.setdefault(value, value)

    named = attachments.named_files(arguments, rule.files)
    recipients = _listed_recipients(arguments, rule)
    for trail in [*recipients, *(trail for trail, _, _ in named)]:
        trails.put(arguments, trail, None)
    [final] = _ArgumentEditor(exit).values([arguments])
    values, files = list(restored), []
    # The keys that lead to a place have passed the exit too.
    for trail, addresses in recipients.items():
        trails.put(final, trails.renamed(trail, arguments, final), addresses)
    named = [(trails.renamed(trail, arguments, final), how, file) for trail, how, file in named]
    for file, value in attachments.expand(exit, named):
        trails.put(final, file.trail, value)
        files.append(file)

    if unknown := list(map(exit.screens.syntax.write, exit.stayed["unknown"])):
        raise _unknown(", ".join(unknown[:10]))
    counts = {"files": len(files), "recipients": len(recipients)}
    exit.commit(tool=name, **{key: count for key, count in counts.items() if count})
    tokens, rows = sorted(set(exit.given)), list(map(row_of, events))
    return Frozen(final, files, values, tokens, sorted(exit.needed), rows, [*recipients.values()])


def kinds_in(caller: Caller, frozen: Frozen) -> list[str]:
    """Return the kinds that were restored, and those that the caller wrote out in the clear."""
    encoded = {trails.at(frozen.arguments, file.trail) for file in frozen.files}
    texts = [leaf.text for leaf in leaves(frozen.arguments) if leaf.text not in encoded]
    texts = list(map(as_read, dict.fromkeys(texts)))
    texts += [text for file in frozen.files for text in (file.name, file.text)]
    # An exit that lets all else by looks for just the kinds that are still in question.
    unsettled = caller.revealed.difference(frozen.needed)
    finder = Exit(caller, "tool_call", restore=frozen.needed).scanner
    found = {span.kind for spans in finder.scan_many(texts).values() for span in spans}
    return sorted({*frozen.needed, *(found & unsettled)})


class _ArgumentEditor(CallEditor):
    """Base64 is never rewritten, since an approver could not read what had been put in it."""

    def __init__(self, exit: Exit) -> None:
        super().__init__(exit)
        self._exit = exit

    def edits(self, texts: Sequence[str], fields: Fields) -> dict[int, list[Edit]]:
        if self._exit.screens.syntax.misnumbered("\n".join(texts)):
            raise _unknown("a token with a number that none has")
        return super().edits(texts, fields)

    def encoded(self, found: Mapping[int, str | bytes]) -> dict[int, str]:
        exit = self._exit
        texts = [it if isinstance(it, str) else self._text_of(it) for it in found.values()]
        if exit.scanner.scan_many(list(map(as_read, texts))):
            raise InputRefused(
                "an argument holds, in base64, personal data that this call may not carry; send "
                "it as text with tokens, or as a file that write_report made"
            )
        return {}

    def linked(self, name: str, data: bytes) -> bytes:
        self.encoded({0: data})
        return data

    def _text_of(self, data: bytes) -> str:
        format = identify("", data[:HEAD_BYTES])
        return file_text(self._exit.caller, "file", data) if format and not format.picture else ""


def _listed_recipients(arguments: Json, rule: ToolRule) -> dict[trails.Trail, str]:
    return {
        trail: text
        for trail, text in (trails.spelled(arguments) if rule.recipients else ())
        if trails.is_destination(trail, rule.destination) and rule.lists_recipients(text)
    }


def _unknown(tokens: str) -> UnknownToken:
    return UnknownToken(
        f"{tokens}: not issued in this conversation, or expired, so nothing was sent; "
        "use only tokens that you were given"
    )


def _jsonable(value: object) -> Any:
    if isinstance(value, bytes | bytearray):
        raise TypeError
    return value.text if isinstance(value, Masked) else to_jsonable_python(value)
