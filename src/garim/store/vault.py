"""The vault: each user's values, encrypted, under token numbers that are never reused."""

import time
from collections.abc import Iterable, Sequence
from itertools import repeat
from typing import Any, NamedTuple

from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.hmac import HMAC

from garim.errors import InputRefused
from garim.store.database import Database, Transaction
from garim.store.keys import Keyring
from garim.tokens.hashes import REFERENCE_BYTES

LAST_NUMBER = 999_999_999
_NUMBER_BITS = 32
_NUMBER = (1 << _NUMBER_BITS) - 1
_RESEAL_BATCH = 10_000
_FORGET_EMPTY_RUNS = (
    "DELETE FROM issued WHERE owner = ? AND kind = ? AND NOT EXISTS "
    "(SELECT 1 FROM vault WHERE vault.id BETWEEN ? + issued.first AND ? + issued.last)"
)


class Series(NamedTuple):
    """One user's tokens of one kind. `last` is the highest number given out."""

    owner: str
    kind: str
    id: int
    last: int
    erasures: int
    """Goes up when values are deleted, so that a process knows its memory of them is stale."""

    @property
    def base(self) -> int:
        return self.id << _NUMBER_BITS

    def contexts(self, numbers: Iterable[int]) -> list[bytes]:
        """Bind each ciphertext to its owner and token."""
        prefix = f"vault\0{self.owner}\0{self.kind}\0".encode().replace(b"%", b"%%") + b"%d"
        return [prefix % number for number in numbers]


class Found:
    """Live tokens of one series. Their values stay encrypted until they are asked for."""

    def __init__(self, keys: Keyring, series: Series, rows: Sequence[Sequence[Any]]) -> None:
        self._keys = keys
        self._series = series
        self._rows = rows
        self.numbers: list[int] = [row[0] & _NUMBER for row in rows]
        self.references: list[bytes | None] = [row[2] for row in rows]
        """The same for every user and every spelling of a value."""

    def values(self) -> list[str]:
        sealed = [row[1] for row in self._rows]
        plains = map(self._keys.unseal, sealed, self._series.contexts(self.numbers), strict=True)
        return [plain.decode("utf-8", "surrogatepass") for plain in plains]

    def stale(self) -> list[int]:
        """Return the rows to `touch` if they are used."""
        day = today()
        return [row[0] for row in self._rows if row[3] < day]


def today() -> int:
    return int(time.time() // 86_400)


class Vault:
    """Works inside the caller's transaction. A value unused for `days` is as good as gone."""

    def __init__(self, database: Database, keys: Keyring, index_key: bytes, days: int) -> None:
        self.database = database
        self.keys = keys
        self.days = days
        self._index = HMAC(index_key, SHA256())

    def references(self, kind: str, keys: Iterable[str]) -> list[bytes]:
        """Return the keyed reference of each canonical value."""
        start = self._index.copy()
        start.update(f"{kind}\0".encode())
        references = []
        for key in keys:
            mac = start.copy()
            mac.update(key.encode("utf-8", "surrogatepass"))
            references.append(mac.finalize()[:REFERENCE_BYTES])
        return references

    def series(self, transaction: Transaction, owner: str) -> dict[str, Series]:
        """Return the owner's series by kind."""
        sql = "SELECT owner, kind, id, last, erasures FROM token_series WHERE owner = ?"
        return {row[1]: Series(*row) for row in transaction.run(sql, (owner,))}

    def start_series(self, transaction: Transaction, owner: str, kind: str) -> Series:
        sql = (
            "INSERT INTO token_series (owner, kind, last, erasures) VALUES (?, ?, 0, 0) "
            "RETURNING id"
        )
        return Series(owner, kind, transaction.run(sql, (owner, kind))[0][0], 0, 0)

    def number(
        self,
        transaction: Transaction,
        series: Series,
        values: dict[bytes, str],
        from_database: bool,
    ) -> tuple[dict[bytes, int], list[int]]:
        """Number `values` by reference, storing the new ones. The caller holds the owner's lock.

        Also returns the numbers whose typed spelling gave way to a database's.
        """
        numbers: dict[bytes, int] = {}
        stale, typed, day = [], [], today()
        sql = (
            "SELECT reference, id, from_database, used_on FROM vault "
            "WHERE reference IN (?) AND id BETWEEN ? AND ? AND used_on >= ?"
        )
        bounds = (series.base, series.base + series.last, day - self.days)
        for reference, id, stored_from_database, used_on in (
            transaction.among(self._by_reference(sql), list(values), *bounds) if series.last else ()
        ):
            numbers[reference] = id & _NUMBER
            if used_on < day:
                stale.append(id)
            if from_database and not stored_from_database:
                typed.append(reference)
        self.touch(transaction, stale)
        respelled = [numbers[reference] for reference in typed]
        for number, sealed in zip(
            respelled, self._seal(series, respelled, [values[r] for r in typed]), strict=True
        ):
            sql = "UPDATE vault SET value = ?, from_database = 1 WHERE id = ?"
            transaction.run(sql, (sealed, series.base + number))
        new = {r: v for r, v in values.items() if r not in numbers} if numbers else values
        added = self.append(transaction, series, list(new.values()), new, from_database)
        numbers.update(zip(new, added, strict=True))
        return numbers, respelled

    def append(
        self,
        transaction: Transaction,
        series: Series,
        values: Sequence[str],
        references: Iterable[bytes | None],
        from_database: bool,
    ) -> range:
        """Store `values` under the next numbers. The caller holds the owner's lock."""
        numbers = range(series.last + 1, series.last + 1 + len(values))
        if not numbers:
            return numbers
        if numbers[-1] > LAST_NUMBER:
            raise InputRefused(f"this user has used up the numbers for {series.kind} tokens")
        ids = range(series.base + numbers.start, series.base + numbers.stop)
        sealed = self._seal(series, numbers, values)
        rows = zip(ids, references, sealed, repeat(int(from_database)), repeat(today()))
        transaction.insert("vault", "id, reference, value, from_database, used_on", rows)
        transaction.run("UPDATE token_series SET last = ? WHERE id = ?", (numbers[-1], series.id))
        return numbers

    def read(self, transaction: Transaction, series: Series, numbers: Sequence[int]) -> Found:
        """Return those of `numbers` that have not expired."""
        sql = "SELECT id, value, reference, used_on FROM vault WHERE id IN (?) AND used_on >= ?"
        base = series.base
        rows = transaction.among(sql, [base + n for n in numbers], today() - self.days)
        return Found(self.keys, series, rows)

    def find(self, transaction: Transaction, series: Series, references: list[bytes]) -> list[int]:
        """Return the numbers that these references have in a series."""
        sql = self._by_reference(
            "SELECT id FROM vault WHERE reference IN (?) AND id BETWEEN ? AND ?"
        )
        rows = transaction.among(sql, references, series.base, series.base + series.last)
        return [row[0] & _NUMBER for row in rows]

    def touch(self, transaction: Transaction, ids: Sequence[int]) -> None:
        """Start the rows' expiry anew."""
        if ids:
            transaction.among(f"UPDATE vault SET used_on = {today()} WHERE id IN (?)", ids)

    def purge(self) -> int:
        """Delete the values that have expired."""
        return self._delete("used_on < ?", today() - self.days)

    def erase_references(self, references: Iterable[bytes]) -> int:
        """Delete these values from every user's vault."""
        return sum(self._delete("reference = ?", reference) for reference in references)

    def erase_owner(self, owner: str) -> int:
        """Delete all of one user's values. Their numbers are not given out again."""
        with self.database.read() as transaction:
            owned = self.series(transaction, owner).values()
        return sum(self._delete("id BETWEEN ? AND ?", s.base, s.base + _NUMBER) for s in owned)

    def reseal(self) -> int:
        """Encrypt under the current key whatever is not yet."""
        with self.database.read() as transaction:
            rows = transaction.run("SELECT owner, kind, id, last, erasures FROM token_series")
        return sum(
            self._reseal(series, first)
            for series in map(Series._make, rows)
            for first in range(1, series.last + 1, _RESEAL_BATCH)
        )

    def _reseal(self, series: Series, first: int) -> int:
        sql = "SELECT id, value FROM vault WHERE id >= ? AND id < ? AND substr(value, 1, ?) <> ?"
        start, header = series.base + first, self.keys.header
        with self.database.write() as transaction:
            transaction.lock(f"vault {series.owner}")
            rows = transaction.run(sql, (start, start + _RESEAL_BATCH, len(header), header))
            contexts = series.contexts(id & _NUMBER for id, _ in rows)
            for (id, sealed), context in zip(rows, contexts, strict=True):
                resealed = self.keys.seal(self.keys.unseal(sealed, context), context)
                transaction.run("UPDATE vault SET value = ? WHERE id = ?", (resealed, id))
        return len(rows)

    def _delete(self, condition: str, *parameters: object) -> int:
        with self.database.write() as transaction:
            sql = f"DELETE FROM vault WHERE {condition} RETURNING id >> {_NUMBER_BITS}"
            deleted = transaction.run(sql, parameters)
            sql = (
                "UPDATE token_series SET erasures = erasures + 1 WHERE id = ? RETURNING owner, kind"
            )
            for (series,) in sorted(set(deleted)):
                [(owner, kind)], base = transaction.run(sql, (series,)), series << _NUMBER_BITS
                transaction.run(_FORGET_EMPTY_RUNS, (owner, kind, base, base))
        return len(deleted)

    def _seal(self, series: Series, numbers: Iterable[int], values: Sequence[str]) -> list[bytes]:
        plains = [value.encode("utf-8", "surrogatepass") for value in values]
        return self.keys.seal_many(plains, series.contexts(numbers)) if plains else []

    def _by_reference(self, sql: str) -> str:
        """SQLite's planner would rather walk the series' whole range of ids."""
        if self.database.postgresql:
            return sql
        return sql.replace("FROM vault", "FROM vault INDEXED BY vault_reference")
