"""An administrator's questions to the audit."""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import IO

from garim.errors import InputRefused, StoreError
from garim.gate.administration import require_admin
from garim.gate.administration.export import export_xlsx
from garim.gate.administration.filters import parse_filter, references_of
from garim.gate.caller import Caller
from garim.store import audit_search, audit_totals
from garim.store.audit_rows import Row, split_subjects
from garim.store.audit_search import Filter
from garim.store.audit_verify import Verdict, verify


class Inspection:
    """A customer is looked for by keyed references, so their value need not be kept anywhere."""

    def __init__(self, caller: Caller) -> None:
        self._caller = require_admin(caller)
        self._gate = caller.gate

    def filter(self, given: Mapping[str, str], customer: str | None = None) -> Filter:
        """Read filters as `parse_filter` does. `customer` is what `look_up` returned."""
        wanted = parse_filter(self._gate, given)
        if customer is None:
            return wanted
        with suppress(ValueError, StoreError):
            references = self._gate.store.keys.unseal(urlsafe_b64decode(customer), self._context)
            return replace(wanted, subjects=tuple(split_subjects(references)))
        raise InputRefused("this search for a customer is not yours, or is damaged; search again")

    def look_up(self, value: str) -> str:
        """Return what stands for a customer's value, for this administrator alone.

        That they looked for the customer is itself audited.
        """
        references = b"".join(references_of(self._gate, value))
        store, detail = self._gate.store, {"searched": "customer"}
        store.audit.append(self._caller.event("audit", "read", None, detail, references))
        return urlsafe_b64encode(store.keys.seal(references, self._context)).decode()

    def page(self, wanted: Filter, limit: int, before: int | None) -> list[Row]:
        return audit_search.page(self._gate.store.database, wanted, limit, before)

    def row(self, seq: int) -> Row | None:
        return next((row for row in self.page(Filter(), 1, seq + 1) if row.seq == seq), None)

    def totals(self, wanted: Filter) -> dict[tuple[str, str, str], int]:
        return audit_totals.totals(self._gate.store.database, wanted)

    def export(self, wanted: Filter, target: IO[bytes], language: str) -> None:
        """Write the matching rows as a workbook, which may be handed over once this returns."""
        rows = audit_search.rows(self._gate.store.database, wanted)
        self._caller.record("audit", "read", exported=export_xlsx(rows, target, language))

    def verify(self) -> Verdict:
        """Walk the whole chain. The verdict is recorded too, if the chain can still grow."""
        verdict = verify(self._gate.store.audit)
        with suppress(StoreError):
            self._caller.record("audit", "ran", rows=verdict.rows, problems=len(verdict.problems))
        return verdict

    def last_check(self) -> Row | None:
        return next(iter(self.page(Filter(path="audit", action="ran"), 1, None)), None)

    @property
    def _context(self) -> bytes:
        return self._gate.store.digest("audit filter", self._caller.identity.id)
