"""Encryption at rest.

One random data key encrypts everything. The database holds it only wrapped by secrets that live outside
the database, so a dump alone opens nothing, and changing a secret rewrites one row.
"""

import base64
import os
from collections.abc import Sequence
from hashlib import blake2b

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from sqlalchemy import delete, insert, select, text

from control_plane.storage.database import Database
from control_plane.storage.tables import wrapped_keys

_NONCE_BYTES = 12


class WrongSecret(Exception):
    """None of the secrets given opens this database's data key."""


class Vault:
    def __init__(self, data_key: bytes) -> None:
        self._cipher = AESGCM(_derive(data_key, b"encrypt"))
        self._hasher = blake2b(key=_derive(data_key, b"digest"), digest_size=12)

    def seal(self, plain: str, owner: bytes) -> str:
        """`owner` binds the result to one row, so it cannot be moved to another."""
        return base64.b64encode(_encrypt(self._cipher, plain.encode(), owner)).decode()

    def unseal(self, sealed: str, owner: bytes) -> str:
        return _decrypt(self._cipher, base64.b64decode(sealed), owner).decode()

    def hasher(self) -> blake2b:
        """A keyed hash. A plain one of text that holds a card number could be guessed."""
        return self._hasher.copy()

    def digest(self, data: bytes) -> str:
        hasher = self.hasher()
        hasher.update(data)
        return hasher.hexdigest()


async def open_vault(database: Database, secrets: Sequence[str], retired: Sequence[str] = ()) -> Vault:
    """Open the data key with any secret, and leave it wrapped by all of `secrets` and none of `retired`."""
    async with database.transaction() as connection:
        await connection.execute(text("LOCK TABLE wrapped_keys IN EXCLUSIVE MODE"))
        stored = list(await connection.scalars(select(wrapped_keys.c.wrapped)))
        opened = {
            secret: (wrapped, key)
            for secret in (*secrets, *retired)
            for wrapped in stored
            if (key := _unwrap(secret, wrapped))
        }
        if stored and not opened:
            raise WrongSecret
        data_key = next((key for _, key in opened.values()), os.urandom(32))
        for secret in set(secrets) - set(opened):
            wrapped = _encrypt(_wrapper(secret), data_key, b"")
            await connection.execute(insert(wrapped_keys).values(wrapped=wrapped))
        for secret in set(opened) - set(secrets):
            await connection.execute(delete(wrapped_keys).where(wrapped_keys.c.wrapped == opened[secret][0]))
    return Vault(data_key)


def _unwrap(secret: str, wrapped: bytes) -> bytes | None:
    try:
        return _decrypt(_wrapper(secret), wrapped, b"")
    except InvalidTag:
        return None


def _wrapper(secret: str) -> AESGCM:
    return AESGCM(_derive(secret.encode(), b"wrap"))


def _derive(secret: bytes, purpose: bytes) -> bytes:
    return blake2b(secret, person=purpose, digest_size=32).digest()


def _encrypt(cipher: AESGCM, plain: bytes, owner: bytes) -> bytes:
    nonce = os.urandom(_NONCE_BYTES)
    return nonce + cipher.encrypt(nonce, plain, owner)


def _decrypt(cipher: AESGCM, sealed: bytes, owner: bytes) -> bytes:
    return cipher.decrypt(sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:], owner)
