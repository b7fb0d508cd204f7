"""Expiry, erasure, key rotation and restoring, over everything in the store. Each is audited."""

import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from types import ModuleType

from garim.gate.administration.filters import references_of
from garim.gate.caller import Caller
from garim.store import restoring
from garim.store.audit_chain import FOREIGN
from garim.store.store import store_modules


def purge(caller: Caller) -> dict[str, int]:
    """Delete what is past its retention, and return how much of what."""
    gate = caller.gate
    store, retention = gate.store, gate.policy.retention
    counts = {"vault": store.vault.purge()}
    counts |= {name: module.purge(store) for name, module in _having("purge")}
    counts["audit"] = store.audit.purge(datetime.now(UTC) - timedelta(days=retention.audit_days))
    stale, counts["files"] = time.time() - retention.vault_days * 86_400, 0
    for file in gate.policy.data_folder.glob("files/*/*/**/*"):
        with suppress(FileNotFoundError):  # Another replica may be purging too.
            if file.is_file() and file.stat().st_mtime < stale:
                file.unlink()
                counts["files"] += 1
    if any(counts.values()):
        caller.record("vault", "changed", purged=counts)
        _drop_copies(caller)
    return counts


def erase_value(caller: Caller, *values: str) -> int:
    """Remove each value, however it is spelled, from every user's vault."""
    references = [*references_of(caller.gate, value) for value in values]
    store = caller.gate.store
    store.audit.append(
        caller.event("vault", "changed", detail={"erase": "value"}, subjects=b"".join(references))
    )
    count = store.vault.erase_references(references)
    for _, module in _having("forget_erased"):
        module.forget_erased(store)
    _drop_copies(caller)
    return count


def erase_owner(caller: Caller, owner: str) -> dict[str, int]:
    """Remove all that one user's conversations hold. The audit keeps its rows."""
    store = caller.gate.store
    caller.record("vault", "changed", erase="user", of=owner)
    counts = {"vault": store.vault.erase_owner(owner)}
    counts |= {name: module.erase_owner(store, owner) for name, module in _having("erase_owner")}
    if (folder := caller.gate.folder_of(owner)).exists():
        shutil.rmtree(folder)
    _drop_copies(caller)
    return counts


def rotate(caller: Caller) -> int:
    """Encrypt everything under a new key."""
    count = caller.gate.store.rotate()
    caller.record("vault", "changed", rotated=count)
    return count


def restored(caller: Caller, skip: int) -> dict[str, int]:
    """Take up a store from a backup, with each user's next `skip` token numbers left unused."""
    store, policy = caller.gate.store, caller.policy
    lost = store.audit.anchored()
    detail = {"backup": "restored", "last_row": lost.seq if lost and lost != FOREIGN else None}
    event = caller.event("vault", "changed", detail=detail)
    return restoring.settle(store, policy.users, policy.kinds, skip, event)


def _having(function: str) -> Iterator[tuple[str, ModuleType]]:
    """Yield each of the store's modules that takes part, so that a new one cannot be missed."""
    for module in store_modules():
        if hasattr(module, function):
            yield module.__name__.rpartition(".")[2], module


def _drop_copies(caller: Caller) -> None:
    caller.gate.forget_values()
    caller.gate.store.database.scrub()
