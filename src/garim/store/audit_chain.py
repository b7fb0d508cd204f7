"""The keyed digests that chain audit rows, and the marks at the chain's two ends."""

import hmac
from collections.abc import Sequence
from typing import NamedTuple

import orjson

from garim.store.database import Transaction


class Link(NamedTuple):
    """A place in the chain."""

    seq: int
    mac: bytes


START = Link(0, b"")
FOREIGN = Link(2**62, b"")


class Chain:
    """The `floor` mark is the last row that retention removed; `head` is the last one written."""

    def __init__(self, key: bytes) -> None:
        self._keyed = hmac.new(key, digestmod="sha256")
        self._written: dict[str, tuple[str, Link]] = {}

    def mac(self, previous: Link, fields: Sequence[object], subjects: bytes) -> bytes:
        return self._digest(b"row" + previous.mac + orjson.dumps(fields), subjects)

    def start(self, transaction: Transaction) -> None:
        """Mark the empty chain of a new store."""
        self.set_mark(transaction, "floor", START)
        self.set_mark(transaction, "head", START)

    def mark(self, transaction: Transaction, name: str) -> Link | None:
        """Return where a mark points, or None if it is gone or forged."""
        rows = transaction.run("SELECT mark FROM audit_marks WHERE name = ?", (name,))
        return self.read(name, rows[0][0]) if rows else None

    def set_mark(self, transaction: Transaction, name: str, link: Link) -> None:
        transaction.run(
            "INSERT INTO audit_marks (name, mark) VALUES (?, ?) "
            "ON CONFLICT (name) DO UPDATE SET mark = excluded.mark",
            (name, self.write(name, link)),
        )

    def write(self, name: str, link: Link) -> str:
        """Spell a mark, at a fixed width."""
        text = f"{link.seq:020} {link.mac.hex():64}"
        mark = f"{text} {self._digest(f'{name} {text}'.encode()).hex()}"
        self._written[name] = (mark, link)
        return mark

    def read(self, name: str, mark: str) -> Link | None:
        written, link = self._written.get(name, (None, START))
        if mark == written:
            return link
        try:
            link = Link(int(mark[:20]), bytes.fromhex(mark[21:85]))
        except TypeError, ValueError:
            return None
        return link if self.write(name, link) == mark else None

    def _digest(self, *parts: bytes) -> bytes:
        mac = self._keyed.copy()
        for part in parts:
            mac.update(part)
        return mac.digest()
