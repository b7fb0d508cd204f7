"""The store: one database, its keys, the vault and the audit."""

import hmac
import importlib
import os
import pkgutil
from pathlib import Path
from types import ModuleType

import orjson
lazy from sqlalchemy import Column

import garim.store
from garim.store.audit import Audit
from garim.store.audit_chain import Chain
from garim.store.database import Database, Transaction
from garim.store.keys import Keyring, KeySource
from garim.store.vault import Vault
lazy from garim.store.rotation import reseal_columns

_ROOT = orjson.dumps(["secrets", "value", "root"])
"""Binds the one secret that outlives rotations, from which hashes and the audit's chain derive."""


class Store:
    """Makes the key and the tables on first use."""

    def __init__(self, url: str, key_file: Path, vault_days: int) -> None:
        self.database = Database(url)
        self.keys: Keyring
        self._key_source = KeySource(key_file)
        try:
            self._unlock()
            self.vault = Vault(self.database, self.keys, self.digest("vault"), vault_days)
            self.audit = Audit(self.database, self.digest("audit"), key_file.with_suffix(".head"))
        except BaseException:
            self.close()
            raise

    def digest(self, *parts: str | bytes) -> bytes:
        """Return a keyed digest that stays the same across rotations. Start with a purpose."""
        encoded = [p.encode(errors="surrogatepass") if isinstance(p, str) else p for p in parts]
        mac = self._keyed.copy()
        mac.update(b"".join([b"%d:%b" % (len(e), e) for e in encoded]))
        return mac.digest()

    def seal(self, column: Column[bytes], key: tuple[str | int, ...], plain: bytes) -> bytes:
        """Encrypt `plain` for a `sealed_column`, bound to the row whose primary key is `key`."""
        return self.keys.seal(plain, _context(column, key))

    def unseal(self, column: Column[bytes], key: tuple[str | int, ...], sealed: bytes) -> bytes:
        return self.keys.unseal(sealed, _context(column, key))

    def rotate(self) -> int:
        """Encrypt everything under the newest key, and return how many values that took.

        A key file gets a new key first. Keys in the environment are used as they are given.
        It is safe to interrupt and to run again.
        """
        if not self._key_source.from_environment:
            with self.database.write() as transaction:
                transaction.lock("keys")
                self._key_source.add()
        self.keys = self.vault.keys = self._key_source.load(create=False)
        count = self.vault.reseal() + reseal_columns(self)
        self.database.scrub()
        return count

    def close(self) -> None:
        self.database.close()

    def _unlock(self) -> None:
        with self.database.read() as transaction:
            sealed = _root(transaction)
        if sealed is None:
            with self.database.write() as transaction:
                transaction.lock("keys")
                if (sealed := _root(transaction)) is None:
                    sealed = self._key_source.load(create=True).seal(os.urandom(32), _ROOT)
                    self._open_secret(sealed)
                    Chain(self.digest("audit")).start(transaction)
                    transaction.insert("secrets", "name, value", [("root", sealed)])
        self._open_secret(sealed)

    def _open_secret(self, sealed: bytes) -> None:
        self.keys = self._key_source.load(create=False)
        self._keyed = hmac.new(self.keys.unseal(sealed, _ROOT), digestmod="sha256")


def store_modules() -> list[ModuleType]:
    """Import and return every module of the store."""
    found = pkgutil.iter_modules(garim.store.__path__, "garim.store.")
    return [importlib.import_module(module.name) for module in found]


def _root(transaction: Transaction) -> bytes | None:
    rows = transaction.run("SELECT value FROM secrets WHERE name = 'root'")
    return rows[0][0] if rows else None


def _context(column: Column[bytes], key: tuple[str | int, ...]) -> bytes:
    return orjson.dumps([column.table.name, column.name, *key])
