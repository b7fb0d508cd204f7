"""A store that came back from a backup has forgotten what was sent and issued since."""

from collections.abc import Collection
from itertools import product

from garim.store.approvals import approvals
from garim.store.audit_rows import Event
from garim.store.runs import runs, schedules
from garim.store.runs.rows import OPEN
from garim.store.store import Store


def settle(
    store: Store, users: Collection[str], kinds: Collection[str], skip: int, event: Event
) -> dict[str, int]:
    """Make sure that none of it happens again, and return how many calls and runs that ends."""
    calls = approvals.update().where(approvals.c.state.in_(("pending", "approved")))
    unfinished = runs.update().where(runs.c.state.in_(OPEN))
    with store.database.write() as transaction:
        execute = transaction.core.execute
        ended = {
            "held calls": execute(calls.values(state="unknown")).rowcount,
            "runs": execute(unfinished.values(state="failed", unread=True)).rowcount,
        }
        execute(schedules.delete())  # Each then starts with its next time.
        known = set(transaction.run("SELECT owner, kind FROM token_series"))
        for owner, kind in set(product({*users, *(owner for owner, _ in known)}, kinds)) - known:
            store.vault.start_series(transaction, owner, kind)
        transaction.run("UPDATE token_series SET last = last + ?", (skip,))
        store.audit.append_within(transaction, event)
    store.audit.anchor.unlink(missing_ok=True)
    return ended
