"""The master keys, which are kept apart from the store, and encryption under them."""

import base64
import binascii
import hashlib
import os
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from garim.errors import StoreError

ENVIRONMENT_VARIABLE = "GARIM_KEY"
_FORMAT = b"\x01"
_HEADER = 5
"""A ciphertext is the format byte, four bytes of key id, the nonce, then AES-256-GCM output."""
_NONCE = 12


def new_key() -> str:
    return base64.b64encode(AESGCM.generate_key(256)).decode()


class Keyring:
    """Encrypts under the first key and decrypts under any."""

    def __init__(self, keys: str, origin: str) -> None:
        """`keys` holds base64 keys, newest first, between white space or commas."""
        try:
            raw = [base64.b64decode(k, validate=True) for k in keys.replace(",", " ").split()]
        except binascii.Error, ValueError:
            raw = []
        if not raw or any(len(key) != 32 for key in raw):
            raise StoreError(f"{origin} does not hold keys of 32 bytes in base64")
        self._origin = origin
        self._ciphers = {_FORMAT + hashlib.sha256(key).digest()[:4]: AESGCM(key) for key in raw}
        self.header = next(iter(self._ciphers))
        """What every ciphertext under the current key starts with."""

    def seal(self, plain: bytes, context: bytes) -> bytes:
        """Encrypt `plain` so that it opens only with the same `context`."""
        return self.seal_many([plain], [context])[0]

    def seal_many(self, plains: Sequence[bytes], contexts: Iterable[bytes]) -> list[bytes]:
        header, encrypt = self.header, self._ciphers[self.header].encrypt
        random = os.urandom(_NONCE * len(plains))
        nonces = [random[i : i + _NONCE] for i in range(0, len(random), _NONCE)]
        return [
            header + nonce + sealed
            for nonce, sealed in zip(
                nonces, map(encrypt, nonces, plains, contexts, strict=True), strict=True
            )
        ]

    def unseal(self, sealed: bytes, context: bytes) -> bytes:
        cipher = self._ciphers.get(sealed[:_HEADER])
        if cipher is None:
            raise StoreError(
                f"the store was written with key {sealed[1:_HEADER].hex()}, which {self._origin} "
                "does not hold; put that key back, or restart if the key was just rotated"
            )
        body = _HEADER + _NONCE
        try:
            return cipher.decrypt(sealed[_HEADER:body], sealed[body:], context)
        except InvalidTag, ValueError:
            raise StoreError("a stored value was altered or moved, so it is not used") from None


class KeySource:
    """The key file, unless the environment gives the keys."""

    def __init__(self, file: Path) -> None:
        self.file = file
        self.from_environment = bool(os.environ.get(ENVIRONMENT_VARIABLE))

    def load(self, create: bool) -> Keyring:
        if self.from_environment:
            return Keyring(os.environ[ENVIRONMENT_VARIABLE], ENVIRONMENT_VARIABLE)
        if not self.file.exists():
            if not create:
                raise StoreError(
                    f"the store has data but its key {self.file} is missing; put the key back, "
                    f"or set {ENVIRONMENT_VARIABLE}"
                )
            self._write(f"{new_key()}\n")
        return Keyring(self._read(), str(self.file))

    def add(self) -> None:
        """Put a new key in front of the file's keys. The old ones stay, for older backups."""
        self._write(f"{new_key()}\n{self._read()}")

    def _read(self) -> str:
        try:
            return self.file.read_text("utf-8-sig", errors="replace")
        except OSError as error:
            raise StoreError(f"cannot read the key {self.file}: {error.strerror}") from None

    def _write(self, keys: str) -> None:
        try:
            make_private_folder(self.file.parent)
            with tempfile.NamedTemporaryFile("w", dir=self.file.parent, delete=False) as draft:
                draft.write(keys)
                draft.flush()
                os.fsync(draft.fileno())
            Path(draft.name).replace(self.file)
        except OSError as error:
            raise StoreError(f"cannot write the key {self.file}: {error.strerror}") from None


def make_private_folder(folder: Path) -> None:
    """Create a folder that only its owner can enter and that git leaves alone."""
    if not folder.exists():
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        (folder / ".gitignore").write_text("*\n")
