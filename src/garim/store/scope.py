"""The part of a user's vault that one conversation was given."""

import threading
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import batched, repeat
from typing import NamedTuple

from garim.kinds import DERIVED, HASH
from garim.store import vault
from garim.store.database import Transaction
from garim.store.vault import Found, Series, Vault
from garim.tokens.numbers import Numbers, Run, runs_of
from garim.tokens.syntax import Token

_RECENT_VALUES = 1_000
_READ_BATCH = 20_000


class Entry(NamedTuple):
    """A token's value, and the kinds that a reader needs the right to."""

    value: str
    needs: frozenset[str]
    reference: bytes | None


class Scope:
    """Issues and reads tokens for one conversation. No other token exists for it.

    With no `conversation`, what was issued is remembered by this object alone.
    """

    def __init__(self, values: Vault, owner: str, conversation: str | None) -> None:
        self._vault = values
        self._owner = owner
        self._conversation = conversation
        self._lock = threading.RLock()
        self._last_row = 0
        self._numbers: dict[str, Numbers] = defaultdict(Numbers)
        self._recent: dict[str, tuple[tuple[int, int], dict[bytes, int]]] = {}
        self._series: Mapping[str, Series] = {}
        """Committed ones, for reading, which needs only what never changes in a series."""
        self.runs: list[Run] = []
        """All that was issued, oldest first. It only grows."""

    def issue(
        self, values: Mapping[str, dict[bytes, str]], from_database: bool
    ) -> dict[str, dict[bytes, int]]:
        """Number each kind's values, which are keyed by reference, in one transaction."""
        numbers: dict[str, dict[bytes, int]] = {}
        runs: list[Run] = []
        learned = []
        with self._vault.database.write(durable=False) as transaction:
            series = self._locked_series(transaction, values)
            for kind, spellings in values.items():
                recent = self._recent_numbers(series[kind])
                known = {r: recent[r] for r in spellings if r in recent} if recent else {}
                rest = (
                    {r: v for r, v in spellings.items() if r not in known} if known else spellings
                )
                numbers[kind], respelled = self._vault.number(
                    transaction, series[kind], rest, from_database
                )
                runs += self._new_runs(kind, numbers[kind].values(), respelled)
                if from_database and len(recent) + len(rest) <= _RECENT_VALUES:
                    learned.append((recent, dict(numbers[kind])))
                numbers[kind] |= known
            self._record(transaction, runs)
        self.adopt(runs)
        for recent, committed in learned:
            recent |= committed
        return numbers

    @staticmethod
    def issue_together(
        asked: Sequence[tuple[Scope, Mapping[str, dict[bytes, str]]]],
    ) -> list[dict[str, dict[bytes, int]]]:
        """`issue` typed values to several scopes of one vault, in one transaction."""
        shared = asked[0][0]._vault
        scopes = {scope._owner: scope for scope, _ in asked}
        wanted: dict[str, dict[str, dict[bytes, str]]] = {owner: {} for owner in sorted(scopes)}
        for scope, values in asked:
            for kind, spellings in values.items():
                merged = wanted[scope._owner].setdefault(kind, {})
                merged |= {r: value for r, value in spellings.items() if r not in merged}
        series, numbers, results = {}, {}, []
        with shared.database.write(durable=False) as transaction:
            for owner, kinds in wanted.items():
                series[owner] = scopes[owner]._locked_series(transaction, kinds)
                for kind, each in series[owner].items():
                    numbers[owner, kind], _ = shared.number(transaction, each, kinds[kind], False)
            # All refresh before any records: a scope must not learn of rows that may be undone.
            for scope, _ in asked:
                scope._refresh(transaction)
            for scope, values in asked:
                own = {k: {r: numbers[scope._owner, k][r] for r in values[k]} for k in values}
                runs = [run for k in own for run in scope._new_runs(k, own[k].values())]
                scope._record(transaction, runs)
                results.append((scope, runs, own))
        for scope, runs, _ in results:
            scope.adopt(runs)
            scope._series = {**scope._series, **series[scope._owner]}
        return [own for _, _, own in results]

    def issue_fresh(self, values: Sequence[str], needs: Sequence[frozenset[str]]) -> range:
        """Give each value a derived token of its own, even where values are equal.

        `needs` holds, for each value, the kinds that a reader must have the right to.
        """
        prefixes = {kinds: f"{','.join(sorted(kinds))}\0" for kinds in set(needs)}
        plains = [prefixes[kinds] + value for kinds, value in zip(needs, values, strict=True)]
        with self._vault.database.write(durable=False) as transaction:
            series = self._locked_series(transaction, [DERIVED.name])[DERIVED.name]
            numbers = self._vault.append(transaction, series, plains, repeat(None), True)
            runs = runs_of(DERIVED.name, numbers)
            self._record(transaction, runs)
        self.adopt(runs)
        return numbers

    def adopt(self, runs: Iterable[Run]) -> None:
        """Count as issued here what was issued earlier, as in a chain of stored responses."""
        with self._lock:
            for run in runs:
                self._numbers[run.kind].add(run.first, run.last)
                self.runs.append(run)

    def refresh(self) -> None:
        """Learn what other threads and processes have issued in this conversation."""
        if self._conversation is not None:
            with self._vault.database.read() as transaction:
                self._refresh(transaction)

    def holds(self, token: Token) -> bool:
        """Say whether the token was issued here, as of the last refresh."""
        with self._lock:
            return token.number in self._numbers[token.kind]

    def read(self, tokens: Iterable[Token]) -> dict[Token, Entry]:
        """Return the tokens that were issued here and have not expired, and count them as used."""
        wanted = defaultdict(list)
        for kind, number in tokens:
            wanted[kind].append(number)
        return {
            Token(kind, number): _entry(kind, value, reference)
            for kind, found in self.read_numbers(wanted).items()
            for number, value, reference in zip(
                found.numbers, found.values(), found.references, strict=True
            )
        }

    def read_numbers(self, wanted: Mapping[str, Iterable[int]]) -> dict[str, Found]:
        """As `read`, for each kind's numbers."""
        with self._vault.database.read() as transaction:
            self._refresh(transaction)
            with self._lock:
                held = {k: self._numbers[k].present(numbers) for k, numbers in wanted.items()}
            found = {kind: self._read(transaction, kind, n) for kind, n in held.items() if n}
        if stale := [id for of_kind in found.values() for id in of_kind.stale()]:
            with self._vault.database.write(durable=False) as transaction:
                transaction.lock(f"vault {self._owner}")
                self._vault.touch(transaction, stale)
        return found

    def read_hashes(self, references: Iterable[bytes]) -> dict[bytes, Entry]:
        """Return the values behind hashes that were issued here."""
        with self._vault.database.read() as transaction:
            series = self._vault.series(transaction, self._owner).get(HASH)
            numbers = self._vault.find(transaction, series, list(references)) if series else []
        entries = self.read(Token(HASH, number) for number in numbers)
        return {entry.reference: entry for entry in entries.values() if entry.reference}

    def values(self, runs: Sequence[Run]) -> dict[str, list[str]]:
        """Return the values in `runs` by kind, without counting them as used."""
        numbers: dict[str, list[int]] = defaultdict(list)
        for run in runs:
            numbers[run.kind] += range(run.first, run.last + 1)
        with self._vault.database.read() as transaction:
            return {
                kind: [
                    value
                    for part in batched(wanted, _READ_BATCH, strict=False)
                    for value in self._read(transaction, kind, part).values()
                ]
                for kind, wanted in numbers.items()
            }

    def _read(self, transaction: Transaction, kind: str, numbers: Sequence[int]) -> Found:
        if kind not in (series := self._series):
            series = self._series = self._vault.series(transaction, self._owner)
        return self._vault.read(transaction, series[kind], numbers)

    def _new_runs(self, kind: str, numbers: Iterable[int], also: Iterable[int] = ()) -> list[Run]:
        with self._lock:
            absent = self._numbers[kind].absent(numbers)
        return runs_of(kind, sorted({*absent, *also}))

    def _recent_numbers(self, series: Series) -> dict[bytes, int]:
        """Return values that need no look-up: stored with a database's spelling, issued here,
        already counted as used today, and not erased since."""
        stamp = (vault.today(), series.erasures)
        if series.kind not in self._recent or self._recent[series.kind][0] != stamp:
            self._recent[series.kind] = (stamp, {})
        return self._recent[series.kind][1]

    def _locked_series(self, transaction: Transaction, kinds: Iterable[str]) -> dict[str, Series]:
        transaction.lock(f"vault {self._owner}")
        self._refresh(transaction)
        series = self._vault.series(transaction, self._owner)
        return {
            kind: series.get(kind) or self._vault.start_series(transaction, self._owner, kind)
            for kind in kinds
        }

    def _refresh(self, transaction: Transaction) -> None:
        if self._conversation is None:
            return
        sql = (
            "SELECT id, kind, first, last FROM issued "
            "WHERE owner = ? AND conversation = ? AND id > ? ORDER BY id"
        )
        rows = transaction.run(sql, (self._owner, self._conversation, self._last_row))
        with self._lock:
            self.adopt(Run(*row[1:]) for row in rows if row[0] > self._last_row)
            self._last_row = max(self._last_row, rows[-1][0] if rows else 0)

    def _record(self, transaction: Transaction, runs: list[Run]) -> None:
        """Store `runs` and take them off the list: the next refresh brings them back."""
        if self._conversation is not None and runs:
            rows = [(self._owner, self._conversation, *run) for run in runs]
            transaction.insert("issued", "owner, conversation, kind, first, last", rows)
            runs.clear()


def _entry(kind: str, stored: str, reference: bytes | None) -> Entry:
    if kind != DERIVED.name:
        return Entry(stored, frozenset([kind]), reference)
    needs, _, value = stored.partition("\0")
    return Entry(value, frozenset(needs.split(",")), None)
