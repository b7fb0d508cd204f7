"""Saving a change to the policy file: validated, audited, written whole, and put in force."""

import difflib
import hashlib
import os
import re
import shutil
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

from garim.errors import PolicyError
from garim.gate.administration import require_admin
from garim.gate.caller import Caller
from garim.gate.gate import read_policy
from garim.policy.editing import edited
from garim.policy.model import Policy
from garim.policy.parse import Location, parse_policy
from garim.policy.tools import ToolRule, rule_for

_PASSWORD = re.compile(r"(://[^:/\s]*:)[^\s]*@|((?i:password|pwd)=)[^\s&;,}\"']*")


class Change(NamedTuple):
    """`value` is to stand at `location`, or nothing if it is None.

    `seen` is the `version` of the section `within` that the administrator was looking at.
    """

    within: Location
    seen: str
    location: Location
    value: Any


class Outdated(PolicyError):
    """Someone else changed the same section first."""


def version(policy: Policy, location: Location) -> str:
    """Return something that changes whenever the section at `location` does."""
    return hashlib.sha256(repr(_at(policy, location)).encode()).hexdigest()[:24]


class Rulebook:
    """For administrators alone."""

    def __init__(self, caller: Caller) -> None:
        self._caller = require_admin(caller)
        self._gate = caller.gate

    @property
    def writable(self) -> bool:
        """The file is replaced whole, since a server that read half of it would lose rules."""
        file = self._gate.file and self._gate.file.resolve()
        return bool(
            file
            and file.exists()
            and file.stat().st_mode & 0o222
            and all(os.access(each, os.W_OK) for each in (file, file.parent))
        )

    def save(self, *changes: Change) -> str | None:
        """Put the changes in force. If the file cannot be written, return them as a diff."""
        gate = self._gate
        gate.reload()
        old, policy = gate.policy_text, gate.policy
        if gate.file is None or gate.policy_problem:
            raise PolicyError(
                f"mend the policy file first: {gate.policy_problem or 'it is missing'}"
            )
        if any(change.seen != version(policy, change.within) for change in changes):
            raise Outdated("someone else changed this since the page was opened; open it again")
        new = old
        for change in changes:
            new = edited(new, change.location, change.value)
        if new == old:
            return None
        draft = parse_policy(new, gate.file, os.environ)
        for change in changes:
            _check_approvers(draft, change)
        if not (self.writable and self._written(gate.file, old, new, policy, changes)):
            return _diff(gate.file.name, old, new)
        gate.reload(by=self._caller)
        return None

    def _written(
        self, file: Path, old: str, new: str, policy: Policy, changes: tuple[Change, ...]
    ) -> bool:
        edits = [
            {
                "at": ".".join(map(str, change.location)),
                "from": _audited(_at(policy, change.location)),
                "to": _audited(change.value),
            }
            for change in changes
        ]
        event = self._caller.event("policy", "changed", detail={"edits": edits})
        store = self._gate.store
        try:
            with store.database.write() as transaction:
                transaction.lock("policy")
                if read_policy(file) != old:
                    raise Outdated("someone else is changing the policy file; try again")
                store.audit.append_within(transaction, event)
                _replace(file.resolve(), new)
        except _NotWritten:
            return False
        return True


class _NotWritten(Exception):
    """Rolls back the audit row of a change that was not made."""


def _replace(file: Path, text: str) -> None:
    try:
        with tempfile.TemporaryDirectory(prefix=".garim-", dir=file.parent) as folder:
            draft = Path(folder, file.name)
            with draft.open("wb") as out:
                out.write(text.encode())
                out.flush()
                os.fsync(out.fileno())
            shutil.copymode(file, draft)
            old, new = file.stat(), draft.stat()
            if (old.st_uid, old.st_gid) != (new.st_uid, new.st_gid):
                shutil.chown(draft, old.st_uid if not new.st_uid else new.st_uid, old.st_gid)
            draft.replace(file)
    except OSError:
        raise _NotWritten from None


def _at(policy: Policy, location: Location) -> Any:
    found: Any = policy
    for step in location:
        if isinstance(step, int):
            found = found[step] if step < len(found or ()) else None
        else:
            found = found.get(step) if isinstance(found, dict) else getattr(found, step, None)
    return found


def _audited(value: Any) -> object:
    """A regex could spell out a customer's value, so it is recorded by its hash."""
    if hasattr(value, "model_dump"):
        value = value.model_dump(mode="json", exclude_unset=True)
    if isinstance(value, dict) and "regex" in value:
        return {**value, "regex": f"sha256:{hashlib.sha256(value['regex'].encode()).hexdigest()}"}
    return value


def _check_approvers(policy: Policy, change: Change) -> None:
    """A tool inherits approvers from a wildcard, so leaving them out may not remove them."""
    if (*change.location[:1], *change.location[2:]) == ("tools", "approvers") and not change.value:
        rule: ToolRule = rule_for(policy.tools, str(change.location[1]))
        if rule.needs_approval and rule.approvers:
            raise PolicyError("a wildcard's rule names this tool's approvers; change that rule")


def _diff(name: str, old: str, new: str) -> str:
    """With no context, since a line nearby may hold a secret."""
    lines = difflib.unified_diff(old.splitlines(), new.splitlines(), name, name, lineterm="", n=0)
    return _PASSWORD.sub(lambda m: f"{m[1]}***@" if m[1] else f"{m[2]}***", "\n".join(lines))
