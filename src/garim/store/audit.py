"""Writing the audit. `append` returns only once the row is on disk."""

import logging
import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path

from garim.errors import StoreError
from garim.store.audit_chain import FOREIGN, START, Chain, Link
from garim.store.audit_rows import COLUMNS, Event, microseconds, tags_of
from garim.store.database import Database, Transaction
from garim.store.keys import make_private_folder

log = logging.getLogger("garim")


@dataclass
class _Waiting:
    event: Event
    fields: tuple[str | None, ...]
    failure: str | None = "the audit row could not be written, so nothing moved"
    """None once the row is committed."""
    done: bool = False


class Audit:
    """A keyed hash chain.

    Its end is marked in the store, which shows a cut tail, and in `anchor` beside the key, which
    shows a store that was swapped for an older copy.
    """

    def __init__(self, database: Database, key: bytes, anchor: Path) -> None:
        self.database = database
        self.chain = Chain(key)
        self.anchor = anchor
        self.observers: list[Callable[[Event], None]] = []
        """Told of each event once it is committed."""
        self._queue: deque[_Waiting] = deque()
        self._committer = threading.Lock()
        self._held = threading.local()
        self._anchoring = self._anchor_is_on_chain()
        with suppress(OSError):  # With the keys in the environment, nothing else makes it.
            make_private_folder(anchor.parent)

    def append(self, event: Event) -> None:
        """Commit the event. Threads that wait share one sync."""
        mine = _Waiting(event, event.fields())
        if (held := getattr(self._held, "rows", None)) is not None:
            held.append(mine)
        else:
            self._await([mine])

    @contextmanager
    def together(self) -> Iterator[None]:
        """Commit this thread's rows with one sync, on leaving. Their data must wait for that."""
        held: list[_Waiting] = []
        self._held.rows = held
        try:
            yield
        finally:
            self._held.rows = None
            if held:
                self._await(held)

    def _await(self, rows: list[_Waiting]) -> None:
        self._queue.extend(rows)
        with self._committer:
            if not rows[-1].done:
                self._commit([self._queue.popleft() for _ in range(len(self._queue))])
        for row in rows:
            if row.failure is not None:
                raise StoreError(row.failure)

    def check_writable(self) -> None:
        """Raise unless a row could be written now."""
        with self.database.write() as transaction:
            transaction.lock("audit")
            head = self._head(transaction)
            # Written and taken back, since SQLite skips a write that changes nothing.
            transaction.insert("audit", "seq, at, mac, subjects", [(-1, 0, head.mac, b"")])
            transaction.run("DELETE FROM audit WHERE seq < 0")
            self.chain.set_mark(transaction, "head", head)

    def append_within(self, transaction: Transaction, event: Event) -> None:
        """Record the event as part of a durable write, so that both happen or neither."""
        self._write(transaction, [_Waiting(event, event.fields())])

    def anchored(self) -> Link | None:
        """Return the last row that the file beside the key knows of.

        A mark that this chain did not make is from a store that is gone: it is on no chain.
        """
        try:
            mark = self.anchor.read_text("ascii", "replace")
        except OSError:
            return None
        return (self.chain.read("anchor", mark) or FOREIGN) if mark else None

    def holds(self, transaction: Transaction, link: Link) -> bool:
        """Say whether the chain runs through `link`, or did before retention removed it."""
        floor = self.chain.mark(transaction, "floor") or START
        rows = transaction.run("SELECT mac FROM audit WHERE seq = ?", (link.seq,))
        return link.seq <= floor.seq or (bool(rows) and rows[0][0] == link.mac)

    def purge(self, before: datetime) -> int:
        """Delete the rows older than `before`. The rest of the chain still verifies."""
        with self.database.write() as transaction:
            transaction.lock("audit")
            sql = "SELECT seq, mac FROM audit WHERE at < ? ORDER BY at DESC, seq DESC LIMIT 1"
            rows = transaction.run(sql, (microseconds(before),))
            if not rows:
                return 0
            floor, old = Link(*rows[0]), self.chain.mark(transaction, "floor") or START
            transaction.run("DELETE FROM audit WHERE seq <= ?", (floor.seq,))
            transaction.run("DELETE FROM audit_tags WHERE seq <= ?", (floor.seq,))
            self.chain.set_mark(transaction, "floor", floor)
        return floor.seq - old.seq

    def _commit(self, batch: list[_Waiting]) -> None:
        try:
            with self.database.write() as transaction:
                head = self._write(transaction, batch)
            for waiting in batch:
                waiting.failure = None
            self._move_anchor(head)
        except StoreError as error:
            for waiting in batch:
                waiting.failure = f"the audit cannot be written: {error}"
        finally:
            for waiting in batch:
                waiting.done = True

    def _head(self, transaction: Transaction) -> Link:
        head = self.chain.mark(transaction, "head")
        if head is None:
            raise StoreError("the end of the audit's chain was altered; run garim audit verify")
        return head

    def _write(self, transaction: Transaction, batch: list[_Waiting]) -> Link:
        transaction.lock("audit")
        head = self._head(transaction)
        at = time.time_ns() // 1000
        rows, tagged = [], []
        for waiting in batch:
            fields, subjects = (head.seq + 1, at, *waiting.fields), waiting.event.subjects
            head = Link(head.seq + 1, self.chain.mac(head, fields, subjects))
            rows.append((*fields, head.mac, subjects))
            tagged += [(tag, head.seq) for tag in tags_of(waiting.event)]
        transaction.insert("audit", COLUMNS, rows)
        if tagged:
            transaction.insert("audit_tags", "tag, seq", tagged)
        self.chain.set_mark(transaction, "head", head)
        transaction.on_commit += [partial(o, w.event) for o in self.observers for w in batch]
        return head

    def _anchor_is_on_chain(self) -> bool:
        """An anchor that the chain has lost is evidence, and is left as it is."""
        anchored = self.anchored()
        if anchored is None:
            return True
        with self.database.read() as transaction:
            return self.holds(transaction, anchored)

    def _move_anchor(self, head: Link) -> None:
        if not self._anchoring:
            return
        try:
            # Overwritten in place at a fixed width, so a reader never finds it empty.
            descriptor = os.open(self.anchor, os.O_WRONLY | os.O_CREAT, 0o600)
            try:
                os.write(descriptor, self.chain.write("anchor", head).encode())
            finally:
                os.close(descriptor)
        except OSError as error:
            # The row is committed; a key folder that is mounted read-only must not stop the gate.
            self._anchoring = False
            log.info("%s: %s; verify will not notice an older store", self.anchor, error.strerror)
