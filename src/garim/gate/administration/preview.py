"""Trying rules on made-up rows, through the real entrance of a gate that is thrown away."""

import tempfile
import threading
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import orjson

from garim.columns.rules import Column, Decision, Layer, RuleSet
from garim.detect.scanner import Scanner
from garim.gate.administration.layers import Field
from garim.gate.caller import Caller
from garim.gate.entrance import Entrance
from garim.gate.gate import POLICY_FILE, SYSTEM, Gate
from garim.gate.passage import checked_text
from garim.gate.tables import TableEntrance
from garim.policy.editing import edited as edited_policy
from garim.policy.model import Policy
from garim.policy.parse import parse_policy
from garim.tokens.edits import Edit, edited
from garim.tokens.syntax import Token, TokenSyntax

_MADE_UP: dict[str, tuple[object, object]] = {
    "person": ("홍길동", "성춘향"),
    "phone": ("010-0000-1234", "010-0000-5678"),
    "email": ("hong@example.com", "seong@example.com"),
    "address": ("서울특별시 중구 예시로 1", "전라북도 남원시 예시로 2"),
    "birthdate": ("1980-01-01", "1995-05-05"),
    "rrn": ("800101-1000000", "950505-2000000"),
    "foreigner_id": ("800101-5000000", "950505-6000000"),
    "passport": ("M00001234", "M00005678"),
    "driver_license": ("11-00-001234-00", "11-00-005678-00"),
    "account": ("110-000-001234", "110-000-005678"),
    "card": ("4111-1111-1111-1111", "5555-5555-5555-4444"),
    "plate": ("12가1234", "34나5678"),
    "ip": ("203.0.113.1", "203.0.113.2"),
    "ssn": ("123-45-6789", "234-56-7890"),
    "iban": ("GB82WEST12345698765432", "DE89370400440532013000"),
    "memo": ("홍길동 님 010-2000-1234 통화 요청", "오후 연락 선호"),
    "number": (1200, 35000),
    "date": ("2025-03-01", "2025-11-15"),
    "text": ("AB-0001", "CD-0002"),
}
_IN_ENGLISH: dict[str, tuple[object, object]] = {
    "person": ("John Doe", "Jane Roe"),
    "phone": ("(202) 555-0101", "(202) 555-0102"),
    "email": ("john@example.com", "jane@example.com"),
    "address": ("1 Example Street, Springfield", "2 Sample Road, Springfield"),
    "memo": ("Call Mr John Doe on (202) 555-0101", "Prefers afternoons"),
}


class Tried(NamedTuple):
    """One column: its made-up cells, and what a model would see. A dropped one has no `seen`."""

    name: str
    decision: Decision
    given: Sequence[object]
    seen: Sequence[object] | None


class _Quiet(RuleSet):
    """A draft's warnings belong on the page, and not in the server's log."""

    def decide(self, column: Column) -> Decision:
        return replace(super().decide(column), warnings=())


class Sandbox:
    """Made-up values stay out of the real vault, and out of the real audit's counts."""

    def __init__(self) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="garim-preview-")
        self._gate: Gate | None = None
        self._lock = threading.Lock()

    def tried(
        self, policy: Policy, layers: Sequence[Layer], fields: Sequence[Field], language: str
    ) -> list[Tried]:
        """Mask a few rows as `layers` would, from the highest down."""
        rules = RuleSet(layers, policy.regexes)
        decisions = [rules.decide(field.column) for field in fields]
        samples = _MADE_UP | _IN_ENGLISH if language == "en" else _MADE_UP
        cells = [samples[_sort(*each)] for each in zip(fields, decisions, strict=True)]
        with self._lock:
            entrance = Entrance(Caller(self._like(policy), SYSTEM, None), "table")
            table = TableEntrance(
                entrance, [f.column for f in fields], _Quiet(layers, policy.regexes)
            )
            masked = iter(zip(*table.columns([list(each) for each in cells]), strict=True))
        return [
            Tried(field.column.name, d, given, None if d.mode == "drop" else next(masked))
            for field, d, given in zip(fields, decisions, cells, strict=True)
        ]

    def close(self) -> None:
        if self._gate:
            self._gate.close()
        self._folder.cleanup()

    def _like(self, policy: Policy) -> Gate:
        file = Path(self._folder.name, POLICY_FILE)
        shared = policy.model_dump(include={"language", "guess_names", "patterns"})
        file.write_bytes(orjson.dumps(shared))
        self._gate = self._gate or Gate(file)
        self._gate.reload()
        return self._gate


def _sort(field: Field, decision: Decision) -> str:
    """Return which made-up values suit a column."""
    if "regex" in (field.proposal.mode, decision.mode) and not field.proposal.kind:
        return "memo"
    kind = next((k for k in (field.proposal.kind, decision.kind) if k in _MADE_UP), None)
    words = f"{field.type} {field.column.name.rpartition('_')[2]}".lower()
    if "date" in words or "time" in words:
        return kind or "date"
    numeric = any(word in field.type.lower() for word in ("int", "num", "dec", "real", "double"))
    return kind or ("number" if numeric else "text")


def with_pattern(
    policy: Policy, name: str, pattern: Mapping[str, object], text: str
) -> tuple[TokenSyntax, str]:
    """Return `text` with what a pattern finds as tokens, and how to read them. Nothing is kept."""
    written = edited_policy("", ("patterns", name), dict(pattern))
    alone = parse_policy(written, Path(POLICY_FILE), {})
    syntax = TokenSyntax(alone.kinds.values(), policy.language)
    found = Scanner((), {name: alone.patterns[name].regex}).scan_many([checked_text(text)])
    numbers: dict[str, int] = {}
    edits = [
        Edit(s, e, syntax.write(Token(name, numbers.setdefault(text[s:e], len(numbers) + 1))))
        for s, e, _ in found.get(0, ())
    ]
    return syntax, edited(text, edits)
