"""The gate: one policy and one store, from which sessions are opened."""

import getpass
import hashlib
import logging
import os
import threading
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

import orjson
lazy from platformdirs import user_data_path

from garim.detect.span import Detector
from garim.errors import PolicyError
from garim.gate.caller import DEFAULT_CONVERSATION, Caller
from garim.gate.known import KnownValues
from garim.gate.recent import Recent
from garim.gate.screens import Screens
from garim.gate.session import Session
from garim.kinds import PERSONAL
from garim.policy.fields import Section
from garim.policy.model import Policy
from garim.policy.parse import parse_policy
from garim.policy.rights import Identity
from garim.sources.text_files import read_text
from garim.store.scope import Scope
from garim.store.store import Store
lazy from garim.gate.tools import Toolbox, ToolDecorator

log = logging.getLogger("garim")

POLICY_FILE = "garim.yaml"
SYSTEM = Identity("(system)", "Garim")
"""Who the audit names for what nobody in particular did, such as a scheduled purge."""


class Gate:
    """Safe to share between threads. Several processes may open the same policy."""

    def __init__(self, file: Path | None, detectors: Sequence[Detector] = ()) -> None:
        self.file = file
        """The policy file, or None where the per-user data folder stands in for one."""
        self.policy_problem: str | None = None
        """Why the file as it now stands is not in force, if it is not."""
        self.address: str | None = None
        """Where this process serves, if it does: `http://127.0.0.1:8400`."""
        self.policy_text = read_policy(file) if file else _personal_policy()
        policy = parse_policy(
            self.policy_text, file or _personal_folder() / POLICY_FILE, os.environ
        )
        self.screens = Screens(policy, detectors)
        self.store = Store(policy.store, policy.key_file, policy.retention.vault_days)
        self._conversations: Recent[tuple[str, str], KnownValues] = Recent(1024)
        self.histories: Recent[str, Any] = Recent(256)
        """What the proxy holds of recent chats."""
        self._resources: dict[Hashable, Any] = {}
        self._lock = threading.RLock()

    @classmethod
    def open(
        cls, path: str | os.PathLike[str] | None = None, *, detectors: Sequence[Detector] = ()
    ) -> Self:
        """Open a policy, making the key and the store on first use.

        With no `path` it is `./garim.yaml`. If there is none, a per-user data folder is used,
        whose only user is the operating system's and may reveal everything. `detectors` run at
        the entrance beside the built-in ones.
        """
        file = Path(POLICY_FILE if path is None else path).absolute()
        return cls(file if path is not None or os.path.lexists(file) else None, detectors)

    @property
    def policy(self) -> Policy:
        return self.screens.policy

    def session(
        self,
        user: str | Identity | None = None,
        conversation: str | None = None,
        *,
        client: str = "local",
        workflow: str | None = None,
        step: str | None = None,
        run: str | None = None,
    ) -> Session:
        """Act as `user`, who must come from the login. The default is the operating system's.

        `client` is the address they came from. It and the three ids go into every audit row.
        """
        who = getpass.getuser() if user is None else user
        name = DEFAULT_CONVERSATION if conversation is None else conversation
        return Session(Caller(self, who, name, client, "library", workflow, step, run))

    @property
    def toolbox(self) -> Toolbox:
        return self.resource(Toolbox, lambda: Toolbox(self))

    @property
    def tool(self) -> ToolDecorator:
        """The decorator that puts a Python function behind the gate."""
        return self.toolbox.register

    def reload(self, by: Caller | None = None) -> bool:
        """Put the file in force if it has changed, and say whether it did.

        A broken file leaves the last good policy in force and sets `policy_problem`.
        """
        if self.file is None:
            return False
        with self._lock:
            try:
                text = read_policy(self.file)
                if text == self.policy_text:
                    self.policy_problem = None
                    return False
                policy = _replacing(self.policy, parse_policy(text, self.file, os.environ))
            except PolicyError as error:
                if self.policy_problem != str(error):
                    log.error("the last good policy stays in force: %s", error)
                self.policy_problem = str(error)
                return False
            old, new = self.policy, policy
            (by or Caller(self, SYSTEM, None)).record(
                "policy",
                "changed",
                sections=[k for k in Policy.model_fields if getattr(old, k) != getattr(new, k)],
                sha256=hashlib.sha256(text.encode()).hexdigest(),
                **_permissions_changed(old, new),
            )
            self.store.vault.days = policy.retention.vault_days
            self.screens = Screens(policy, self.screens.detectors)
            self.policy_text, self.policy_problem = text, None
            return True

    def resource[T](self, key: Hashable, make: Callable[[], T]) -> T:
        """Return the one object for `key`. If it has a `close`, it is closed with the gate."""
        if key not in self._resources:
            with self._lock:
                if key not in self._resources:
                    self._resources[key] = make()
        resource: T = self._resources[key]
        return resource

    def known_values(self, owner: str, conversation: str | None) -> KnownValues:
        def fresh() -> KnownValues:
            return KnownValues(Scope(self.store.vault, owner, conversation))

        if conversation is None:
            return fresh()
        return self._conversations.get((owner, conversation), fresh)

    def folder_of(self, owner: str) -> Path:
        """Return the folder that holds a user's conversations' folders."""
        return self.policy.data_folder / "files" / self.store.digest("folder", owner).hex()[:16]

    def forget_values(self) -> None:
        """Drop the decrypted values that this process holds for matching."""
        self._conversations.clear()
        self.histories.clear()

    def close(self) -> None:
        with ExitStack() as stack:
            stack.callback(self.store.close)
            for resource in self._resources.values():
                stack.callback(getattr(resource, "close", tuple))
            self._resources = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def read_policy(file: Path) -> str:
    try:
        return read_text(file)
    except FileNotFoundError:
        problem = "does not exist; write one with: garim init"
    except OSError as error:
        problem = f"cannot be read: {error.strerror}"
    except ValueError as error:
        problem = str(error)
    raise PolicyError(f"{file} {problem}")


def _personal_folder() -> Path:
    return user_data_path("garim")


def _personal_policy() -> str:
    everything = ["all", *(kind.name for kind in PERSONAL if kind.restricted)]
    users = {getpass.getuser(): {"roles": ["owner"]}}
    return orjson.dumps({"roles": {"owner": {"reveal": everything}}, "users": users}).decode()


def _replacing(old: Policy, new: Policy) -> Policy:
    for key in ("store", "key_file", "data_folder"):
        if getattr(old, key) != getattr(new, key):
            raise PolicyError(f"{key}: cannot change while Garim runs; restart it")
    return new


def _permissions_changed(old: Policy, new: Policy) -> dict[str, object]:
    """Return each role and user that differs, as it now stands."""
    changes: dict[str, tuple[Mapping[str, Section], Mapping[str, Section], set[str]]] = {
        "roles": (old.roles, new.roles, {"reveal", "admin"}),
        "users": (old.users, new.users, {"roles"}),
    }
    return {
        section: {
            name: after[name].model_dump(include=keys) if name in after else None
            for name in {**before, **after}
            if before.get(name) != after.get(name)
        }
        for section, (before, after, keys) in changes.items()
        if before != after
    }
