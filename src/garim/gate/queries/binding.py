"""Fills a plan's slots. This is the one place where a token turns back into a value for a query."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from datetime import date
from decimal import Decimal
from typing import NamedTuple

from garim.columns.cells import STARS, cell_text
from garim.detect.canonical import canonical
from garim.errors import AccessDenied, DetectorError, QueryRefused, UnknownToken
from garim.gate.caller import Caller
from garim.gate.queries.link import Snapshot
from garim.kinds import DERIVED, HASH, LITERAL, VALUE
from garim.sources.databases.database import Statement
from garim.sql.literals import TOKEN_PLACES
from garim.sql.plan import Plan
from garim.sql.refusals import MisplacedToken
from garim.sql.values import Protection
from garim.sql.walk import Slot
from garim.tokens.hashes import read_hash


class _Real(NamedTuple):
    kind: str
    value: str


class Binding:
    """`statement` is ready to run. `subjects` refer to the people that it looks up."""

    def __init__(
        self, caller: Caller, snapshot: Snapshot, plan: Plan, arguments: Mapping[str, object]
    ) -> None:
        self._caller = caller
        self._snapshot = snapshot
        self._engine = snapshot.schema.dialect.name
        self.subjects: list[bytes] = []
        slots = dict.fromkeys(piece for piece in plan.pieces if isinstance(piece, Slot))
        given = {slot: self._given(slot, arguments) for slot in slots}
        self._real = self._looked_up(given)
        self._spelled = self._spellings(given)
        values: list[object] = []
        filled: dict[Slot, list[str | int]] = {}
        for slot, each in given.items():
            bound = dict.fromkeys(self._bound(slot, each))
            before, after = slot.wrap
            numbers = range(len(values), len(values) + len(bound))
            filled[slot] = [piece for n in numbers for piece in (", ", before, n, after)][1:]
            values += map(self._for_driver, bound)
        pieces = [
            p
            for piece in plan.pieces
            for p in ([piece] if isinstance(piece, str) else filled[piece])
        ]
        self.statement = Statement(pieces, values)

    def _given(self, slot: Slot, arguments: Mapping[str, object]) -> list[object]:
        if slot.attribute is not None:
            value = self._attribute(slot.attribute)
        else:
            value = slot.text if slot.parameter is None else arguments[slot.parameter]
        if slot.null_test:
            return [int(value is None)]
        if not isinstance(value, list | tuple):
            return [value]
        if not (slot.guards or slot.in_list):
            name = slot.parameter or slot.attribute
            raise QueryRefused(f":{name} is a list, which may only stand in IN (:{name})")
        return list(value) or [None]

    def _attribute(self, name: str) -> object:
        identity = self._caller.identity
        value = identity.id if name == "user" else identity.attributes.get(name)
        if value is None or value == "":
            raise AccessDenied(
                f"the row scope of connection {self._snapshot.link.name} needs the attribute "
                f'"{name}", which this login does not have; add it under the user\'s attributes:'
            )
        if self._engine == "sqlite":
            return value
        # As text, it is read as the column's type. MySQL would read the column as a number.
        return list(map(str, value)) if isinstance(value, list | tuple) else str(value)

    def _looked_up(self, given: Mapping[Slot, list[object]]) -> dict[str, _Real]:
        texts = set()
        for slot, values in given.items():
            found = {v for v in values if isinstance(v, str) and self._snapshot.holds_token(v)}
            if found and not slot.guards and slot.attribute is None:
                raise MisplacedToken(TOKEN_PLACES)
            texts |= found if slot.guards else set()
        if not texts:
            return {}
        scope, syntax = self._caller.scope, self._snapshot.link.screens.syntax
        hashes = {text: digest for text in texts if (digest := read_hash(text.strip()))}
        tokens = {text: token for text in texts if (token := syntax.read(text))}
        if len(hashes) + len(tokens) < len(texts):
            raise MisplacedToken(TOKEN_PLACES)
        if any(token.kind in (DERIVED.name, LITERAL.name) for token in tokens.values()):
            raise MisplacedToken(
                "the token of a computed value cannot be looked up; select the whole column, "
                "and use its token"
            )
        by_token = scope.read(tokens.values()) if tokens else {}
        by_hash = scope.read_hashes(hashes.values()) if hashes else {}
        if set(tokens.values()) - by_token.keys() or set(hashes.values()) - by_hash.keys():
            raise UnknownToken(
                "the query holds a token or a hash that this conversation was not given, or that "
                "has expired; copy it from an earlier result"
            )
        entries = (*by_token.values(), *by_hash.values())
        self.subjects += [entry.reference for entry in entries if entry.reference]
        return {
            **{text: _Real(token.kind, by_token[token].value) for text, token in tokens.items()},
            **{text: _Real(HASH, by_hash[digest].value) for text, digest in hashes.items()},
        }

    def _spellings(
        self, given: Mapping[Slot, list[object]]
    ) -> dict[tuple[Protection, str], dict[str, set[object]]]:
        """One search for each column and kind, however many tokens there are."""
        wanted: dict[tuple[Protection, str], set[str]] = defaultdict(set)
        for slot, values in given.items():
            for real in (self._real[v] for v in values if isinstance(v, str) and v in self._real):
                _check_kind(real.kind, slot)
                for guard in slot.guards:
                    wanted[guard, real.kind].add(real.value)
        search, places = self._snapshot.link.spellings.of, self._snapshot.places
        return {
            (guard, kind): search(*places[guard.source], kind, values)
            for (guard, kind), values in wanted.items()
        }

    def _bound(self, slot: Slot, values: list[object]) -> Iterator[object]:
        for value in values:
            real = self._real.get(value) if slot.guards and isinstance(value, str) else None
            if real is None:
                yield self._typed_in(slot, value) if slot.guards and value is not None else value
                continue
            for guard in slot.guards:
                for cell in self._spelled[guard, real.kind][real.value]:
                    yield from _tidied(cell_text(cell)) if slot.tidied else [cell]

    def _typed_in(self, slot: Slot, value: object) -> object:
        """A real value that the caller already had. The audit still learns whom it is about."""
        text = cell_text(value)
        for kind in {HASH if g.mode == "hash" else g.kind for g in slot.guards}:
            if kind:
                vault = self._caller.gate.store.vault
                self.subjects += vault.references(kind, [canonical(kind, text)])
        # Given a number, MySQL compares with the digits that a cell starts with.
        return value if self._engine in ("sqlite", "oracle") else text

    def _for_driver(self, value: object) -> object:
        if self._engine == "sqlite" and isinstance(value, date | Decimal):
            return str(value) if isinstance(value, date) else float(value)
        return value


def _check_kind(kind: str, slot: Slot) -> None:
    kinds = {guard.kind or VALUE.name for guard in slot.guards}
    if kind not in (HASH, VALUE.name, *kinds) and VALUE.name not in kinds:
        columns = ", ".join(sorted(str(guard.source) for guard in slot.guards))
        raise MisplacedToken(f"a token of kind {kind} is compared with {columns}, of another kind")


def _tidied(text: str) -> Iterator[str]:
    """What trimming, case-folding and stripping separators can make of a cell."""
    forms = {text, text.strip(), re.sub(r"[\W_]", "", text)}
    for separator in set(re.findall(r"[\W_]", text)[:40]):
        if len(forms) < 64:
            forms |= {form.replace(separator, "") for form in forms}
    for form in forms:
        # SQLite folds ASCII alone.
        raw = form.encode()
        yield from (
            form,
            form.lower(),
            form.upper(),
            form.title(),
            raw.lower().decode(),
            raw.upper().decode(),
        )


def logged(
    plan: Plan, arguments: Mapping[str, object], mask: Callable[[list[str]], list[str]]
) -> dict[str, object]:
    """The arguments as the audit may hold them. Where masking fails, none is logged."""
    shown = {
        name: cell_text(value)
        for name, value in arguments.items()
        if name not in plan.personal_parameters
        and not isinstance(value, list)
        and len(cell_text(value)) <= 200
    }
    try:
        masked = dict(zip(shown, mask(list(shown.values())), strict=True))
    except DetectorError:
        return {}
    return {name: masked.get(name, STARS) for name in arguments}
