"""A call's arguments pass the exit here, and are frozen as they will be sent."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic_core import to_jsonable_python

from garim.errors import InputRefused, UnknownToken
from garim.formats.json_values import leaves
from garim.formats.known import HEAD_BYTES, PLAIN, identify
from garim.gate.caller import Caller
from garim.gate.exit import Exit
from garim.gate.files import file_text
from garim.gate.tools.screening import attachments
from garim.gate.tools.screening.attachments import Expanded
from garim.gate.tools.screening.escapes import Edits, as_read, through_escapes
from garim.gate.tools.screening.keyed import by_keys
from garim.gate.tools.screening.nested import from_base64
from garim.gate.tools.tool import Json
from garim.masked import Masked
from garim.policy.tools import ToolRule
from garim.store.audit_rows import Event
from garim.tokens.edits import Restored
from garim.tokens.syntax import Token

MAX_ARGUMENT_BYTES = 32 * 2**20


@dataclass(frozen=True, repr=False)
class Frozen:
    """A call as it will be sent, and what the audit will say of it when it is."""

    arguments: Json
    files: list[Expanded] = field(default_factory=list)
    restored: list[str] = field(default_factory=list)
    """The real values that took a token's place in the arguments."""
    tokens: list[Token] = field(default_factory=list)
    """Every token that was restored. If one is erased meanwhile, the call is not sent."""
    needed: list[str] = field(default_factory=list)
    rows: list[Json] = field(default_factory=list)

    @property
    def subjects(self) -> bytes:
        return bytes.fromhex("".join(row["subjects"] for row in self.rows))

    def events(self, caller: Caller, **detail: object) -> list[Event]:
        return [
            caller.event(
                row["path"],
                row["action"],
                row["counts"],
                row["detail"] | detail,
                bytes.fromhex(row["subjects"]),
            )
            for row in self.rows
        ]

    def record(self, caller: Caller) -> None:
        """Commit the audit rows of a call that is about to be sent with no approval."""
        for event in self.events(caller):
            caller.gate.store.audit.append(event)

    def dumps(self) -> bytes:
        return json.dumps(vars(self), ensure_ascii=False).encode()

    @classmethod
    def loads(cls, stored: bytes) -> "Frozen":
        read = cls(**json.loads(stored))
        files = [Expanded(tuple(trail), *rest) for trail, *rest in read.files]
        return replace(read, files=files, tokens=[Token(*token) for token in read.tokens])


class _CallExit(Exit):
    """Keeps its audit row back, since a held call's values move only when it is sent."""

    def __init__(self, caller: Caller, restore: Collection[str] | None) -> None:
        super().__init__(caller, "tool_call", restore=restore)
        self.restorations: dict[str, str] = {}
        """Each token as it was spelled, and the value put in its place."""
        self.rows: list[Json] = []
        self.record = self._keep

    def edits(self, texts: Sequence[str]) -> Edits:
        return through_escapes(self._noted, texts)

    def keyed_edits(self, texts: Sequence[str], keys: Sequence[str | None]) -> Edits:
        return by_keys(self, self.hidden, self.edits, texts, keys)

    def _noted(self, texts: Sequence[str]) -> Edits:
        edits = super().edits(texts)
        for index, found in edits.items():
            for edit in found:
                if isinstance(edit, Restored):
                    self.restorations[texts[index][edit.start : edit.end]] = edit.text
        return edits

    def _keep(self, event: Event) -> None:
        row = {"path": event.path, "action": event.action, "detail": event.detail}
        self.rows.append(row | {"counts": dict(event.counts), "subjects": event.subjects.hex()})


def as_json(arguments: object) -> str:
    """Return arguments as JSON text, which is all that can be frozen and shown."""
    if not isinstance(arguments, Mapping):
        raise InputRefused("a tool's arguments are given by name, as a mapping")
    try:
        text = json.dumps(dict(arguments), ensure_ascii=False, allow_nan=False, default=_plain)
        if len(text.encode()) <= MAX_ARGUMENT_BYTES:
            return text
        problem = f"come to at most {MAX_ARGUMENT_BYTES // 2**20} MB"
    except (ValueError, TypeError, RecursionError):
        problem = "must be JSON: valid text, finite numbers, lists and mappings"
    raise InputRefused(f"a tool's arguments {problem}")


def freeze(caller: Caller, name: str, rule: ToolRule, arguments: Json) -> Frozen:
    """Check every key and value and expand the files. Nothing is recorded, and nothing may move
    until the result's `events` are."""
    exit = _CallExit(caller, rule.restores)
    named = attachments.named_files(arguments, rule.files)
    for trail, _, _ in named:
        attachments.put(arguments, trail, None)
    final = exit.json(arguments)
    _refuse_encoded_values(exit, final)
    values, files = list(exit.restorations.values()), []
    for file, value in attachments.expand(exit, named) if named else ():
        attachments.put(final, file.trail, value)
        files.append(file)
    if unknown := exit.stayed["unknown"]:
        listed = ", ".join(map(exit.screens.syntax.write, list(unknown)[:10]))
        raise UnknownToken(
            f"{listed}: not issued in this conversation, or expired, so nothing was sent; "
            "use only tokens that you were given"
        )
    exit.commit(tool=name, **({"files": len(files)} if files else {}))
    tokens = sorted(set(filter(None, map(exit.screens.syntax.read, exit.restorations))))
    return Frozen(final, files, values, tokens, sorted(exit.needed), exit.rows)


def kinds_in(caller: Caller, frozen: Frozen) -> list[str]:
    """Return the kinds that were restored, and those that the caller wrote out in the clear."""
    encoded = {attachments.at(frozen.arguments, file.trail) for file in frozen.files}
    texts = [as_read(leaf.text) for leaf in leaves(frozen.arguments) if leaf.text not in encoded]
    texts += [text for file in frozen.files for text in (file.name, file.text)]
    clear = Exit(caller, "tool_call", restore=()).scanner.scan_many(texts)
    found = {span.kind for spans in clear.values() for span in spans}
    return sorted({*frozen.needed, *(found & caller.revealed)})


def _refuse_encoded_values(exit: Exit, arguments: Json) -> None:
    """Base64 is never rewritten, since an approver could not read what had been put in it."""
    texts = []
    for data in filter(None, (from_base64(leaf.text) for leaf in leaves(arguments, False))):
        if (format := identify("", data[:HEAD_BYTES])) is PLAIN:
            texts.append(data.decode(errors="replace"))
        elif format and not format.picture:
            texts.append(file_text(exit.caller, "file", data))
    if texts and exit.scanner.scan_many(list(map(as_read, texts))):
        raise InputRefused(
            "an argument holds, in base64, personal data that this call may not carry; send it "
            "as text with tokens, or as a file that write_report made"
        )


def _plain(value: object) -> Any:
    if isinstance(value, bytes | bytearray):
        raise TypeError
    return value.text if isinstance(value, Masked) else to_jsonable_python(value)
