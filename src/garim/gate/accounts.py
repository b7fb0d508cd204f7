"""Logging in and out, passwords and one-time links. Each change commits with its audit row."""

import hashlib
import hmac
import os
import secrets
import threading
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from garim.errors import AccessDenied, InputRefused
from garim.gate.administration import require_admin
from garim.gate.caller import Caller
from garim.gate.gate import SYSTEM, Gate
from garim.gate.people import find_person, identity_of, needed_claims
from garim.policy.rights import Identity, identify, is_admin, revealed
from garim.store import accounts
from garim.store.database import Transaction

MIN_PASSWORD, MAX_PASSWORD = 10, 256
INVITATION_HOURS = 24
THROTTLE_MINUTES = 15
_STRANGER = Identity("(unknown)", "(unknown)")
"""Stands for a name that is no user's, since people type their password into the wrong box."""
_TOUCH_SECONDS = 60
_SCRYPT = {"n": 2**15, "r": 8, "p": 3}
_HASHING = threading.BoundedSemaphore(4)
"""A hash takes 32 MiB, so a flood of logins must queue."""


class TooManyAttempts(AccessDenied):
    """Logins for this user or from this address are paused."""


class WeakPassword(InputRefused):
    """The password is too short, too long or too easy to guess."""


@dataclass(frozen=True)
class Accounts:
    """The accounts, as reached from `client`. A login is known by the secret that it returns."""

    gate: Gate
    client: str = "local"
    via: str = "console"

    def log_in(self, user: str, password: str) -> str:
        self._check_password(user, password)
        with self.gate.store.database.write() as transaction:
            return self._start(transaction, user, "password")

    def log_in_outside(self, claims: Mapping[str, Any]) -> str:
        """Log in whoever the provider's verified `claims` describe."""
        policy, store = self.gate.policy, self.gate.store
        try:
            identity = identity_of(policy, claims)
        except AccessDenied:
            self._caller(_STRANGER).record("account", "refused", method="oidc")
            raise
        assert policy.console.oidc
        with store.database.write() as transaction:
            kept = needed_claims(policy.console.oidc, claims)
            accounts.remember_claims(store, transaction, identity.id, kept)
            return self._start(transaction, identity, "oidc")

    def logged_in(self, secret: str) -> Caller | None:
        """Return who holds `secret`, with the rights that the policy gives them now."""
        policy, store = self.gate.policy, self.gate.store
        login = accounts.find_login(store, secret)
        if login is None or (login.owner in policy.users and not policy.console.passwords):
            return None
        idle = accounts.now() - login.seen
        user = find_person(self.gate, login.owner)
        if user is None or idle > policy.console.idle_minutes * 60:
            return None
        if idle > _TOUCH_SECONDS:
            accounts.touch_login(store, secret)
        return self._caller(user)

    def log_out(self, caller: Caller, secret: str) -> None:
        with self.gate.store.database.write() as transaction:
            accounts.end_login(self.gate.store, transaction, secret)
            self._audit(transaction, caller, "login", event="logout")

    def log_out_everywhere(self, user: str, by: Caller) -> None:
        require_admin(by)
        with self.gate.store.database.write() as transaction:
            accounts.end_logins(transaction, user)
            self._audit(transaction, by, "changed", event="logins_ended", user=user)

    def invite(self, user: str, by: Caller | None = None) -> str:
        """Return the secret of a one-time link with which `user` sets a password.

        `by` is trusted, as whoever can read the key is. With none, Garim itself asks.
        """
        if not self.gate.policy.console.passwords:
            raise AccessDenied("passwords are switched off under console: in the policy")
        identify(self.gate.policy, user)
        by = by or self._caller(SYSTEM)
        secret, store = secrets.token_urlsafe(24), self.gate.store
        with store.database.write() as transaction:
            accounts.add_invitation(store, transaction, secret, user, INVITATION_HOURS * 3600)
            self._audit(transaction, by, "changed", event="invited", user=user)
        return secret

    def invite_as_administrator(self, user: str, by: Caller) -> str:
        if user not in self.invitable(by):
            raise AccessDenied(
                "a link would open this user's data to you; make it on the server with: "
                "garim user invite"
            )
        return self.invite(user, by)

    def invitable(self, by: Caller) -> set[str]:
        """Return the users whose link would show an administrator no more than they see now.

        An account that is in use holds what its user typed, whatever their rights.
        """
        policy, rights = require_admin(by).policy, by.revealed
        in_use = self.with_password() - {by.identity.id}
        unused = policy.users.keys() - in_use if policy.console.passwords else ()
        return {user for user in unused if revealed(policy, identify(policy, user)) <= rights}

    def first_invitation(self) -> tuple[str, str] | None:
        """Invite the first administrator, unless one has a password. Return the user and secret."""
        policy = self.gate.policy
        admins = [user for user in policy.users if is_admin(policy, identify(policy, user))]
        first = admins or list(policy.users)
        if not policy.console.passwords or not first or self.with_password().intersection(first):
            return None
        return first[0], self.invite(first[0])

    def invited(self, secret: str) -> str | None:
        """Return whom a link is for, if it is still good."""
        with self.gate.store.database.read() as transaction:
            return self._invited(transaction, secret)

    def accept(self, secret: str, password: str) -> str:
        """Use a link up: set the password and log in."""
        hashed = _new_hash(self.invited(secret) or "", password)
        with self.gate.store.database.write() as transaction:
            transaction.lock("invitations")
            if (user := self._invited(transaction, secret)) is None:
                raise AccessDenied("the link has been used or has expired; ask for a new one")
            self._set(transaction, user, hashed)
            return self._start(transaction, user, "link")

    def change_password(self, user: str, current: str, new: str) -> str:
        """End the user's logins, and return a new one."""
        self._check_password(user, current)
        self.set_password(user, new)
        with self.gate.store.database.write() as transaction:
            return self._start(transaction, user, "password")

    def set_password(self, user: str, password: str) -> None:
        hashed = _new_hash(user, password)
        with self.gate.store.database.write() as transaction:
            self._set(transaction, user, hashed)

    def with_password(self) -> set[str]:
        return accounts.with_password(self.gate.store)

    def _check_password(self, user: str, password: str) -> None:
        policy, store = self.gate.policy, self.gate.store
        # The tightest limit is on the pair, so that a stranger cannot easily lock a user out.
        limits = {
            store.digest("attempts", user, self.client): 5,
            store.digest("attempts by user", user): 25,
            store.digest("attempts by client", self.client): 100,
        }
        if not accounts.count_attempt(store, limits, THROTTLE_MINUTES * 60):
            raise TooManyAttempts(f"too many attempts; try again in {THROTTLE_MINUTES} minutes")
        known = user in policy.users
        stored = accounts.password_hash(store, user) if known and policy.console.passwords else None
        # An unknown user costs the same time as a wrong password.
        expected = stored or b"\x01" + os.urandom(48)
        if not hmac.compare_digest(_hash(password, expected[1:17]), expected):
            who = self._caller(user if known else _STRANGER)
            who.record("account", "refused", method="password")
            raise AccessDenied("the user or the password is wrong")
        accounts.forgive_attempt(store, limits)

    def _invited(self, transaction: Transaction, secret: str) -> str | None:
        policy = self.gate.policy
        user = accounts.invited(self.gate.store, transaction, secret)
        return user if user in policy.users and policy.console.passwords else None

    def _set(self, transaction: Transaction, user: str, hashed: bytes) -> None:
        accounts.set_password(self.gate.store, transaction, user, hashed)
        self._audit(transaction, self._caller(user), "changed", event="password_set")

    def _start(self, transaction: Transaction, user: str | Identity, method: str) -> str:
        secret, caller = secrets.token_urlsafe(32), self._caller(user)
        seconds = self.gate.policy.console.login_hours * 3600
        accounts.add_login(self.gate.store, transaction, secret, caller.identity.id, seconds)
        self._audit(transaction, caller, "login", method=method)
        return secret

    def _caller(self, user: str | Identity) -> Caller:
        return Caller(self.gate, user, None, self.client, self.via)

    def _audit(self, transaction: Transaction, by: Caller, action: str, **detail: object) -> None:
        self.gate.store.audit.append_within(transaction, by.event("account", action, None, detail))


def welcome_link(origin: str, secret: str) -> str:
    return f"{origin.rstrip('/')}/welcome/{secret}"


def _new_hash(user: str, password: str) -> bytes:
    if not MIN_PASSWORD <= len(password) <= MAX_PASSWORD:
        raise WeakPassword(f"a password has {MIN_PASSWORD} to {MAX_PASSWORD} characters")
    rest = password.casefold().replace(user.casefold(), "").replace("password", "")
    if len(set(rest)) < 5 or rest in "01234567890 qwertyuiop abcdefghijklmnopqrstuvwxyz":
        raise WeakPassword("the password is too easy to guess; choose another")
    return _hash(password, os.urandom(16))


def _hash(password: str, salt: bytes) -> bytes:
    """Return a version byte, the salt and the scrypt key."""
    typed = unicodedata.normalize("NFKC", password).encode(errors="replace")
    with _HASHING:
        key = hashlib.scrypt(typed, salt=salt, maxmem=2**26, dklen=32, **_SCRYPT)
    return b"\x01" + salt + key
