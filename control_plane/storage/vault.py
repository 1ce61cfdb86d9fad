"""Encryption at rest.

Random data keys encrypt everything. The database holds them only wrapped by secrets that live outside the
database, so a dump alone opens nothing. Rotation adds a key and drops none: the log cannot be sealed again.
"""

import base64
from collections.abc import Sequence
from hashlib import blake2b

from sqlalchemy import insert

from control_plane.storage.ciphers import cipher_for, decrypt, derive, encrypt
from control_plane.storage.database import Database, Unavailable
from control_plane.storage.key_ring import WrongSecret, extend_ring, open_ring, ring_in
from control_plane.storage.tables import data_keys

__all__ = ["REFRESH_SECONDS", "StoredVault", "Vault", "WrongSecret", "can_open", "open_vault"]

REFRESH_SECONDS = 2.0


class Vault:
    def __init__(self, first_key: bytes) -> None:
        self.key_in_use = 0
        self._ciphers = [cipher_for(first_key, b"encrypt")]
        # Stored digests are what tells a redelivery, so they stay with the first key.
        self._hasher = blake2b(key=derive(first_key, b"digest"), digest_size=12)

    def seal(self, plain: str, owner: bytes) -> str:
        """`owner` binds the result to one row, so it cannot be moved to another."""
        number = self.key_in_use
        sealed = base64.b64encode(encrypt(self._ciphers[number], plain.encode(), owner)).decode()
        return f"{number}:{sealed}" if number else sealed

    def unseal(self, sealed: str, owner: bytes) -> str:
        prefix, _, encoded = sealed.rpartition(":")
        if (number := int(prefix or 0)) >= len(self._ciphers):
            # This process was cut off from the database during a rotation, and is about to catch up.
            raise Unavailable
        return decrypt(self._ciphers[number], base64.b64decode(encoded), owner).decode()

    def hasher(self) -> blake2b:
        """A keyed hash. A plain one of text that holds a card number could be guessed."""
        return self._hasher.copy()

    def digest(self, data: bytes) -> str:
        hasher = self.hasher()
        hasher.update(data)
        return hasher.hexdigest()


class StoredVault(Vault):
    """One that follows the database's keys."""

    def __init__(self, database: Database, secrets: Sequence[str], first_key: bytes) -> None:
        super().__init__(first_key)
        self._database = database
        self._secrets = secrets

    async def refresh(self) -> None:
        [(newest, in_use)] = await self._database.run(
            "SELECT coalesce(max(number), 0),"
            " coalesce(max(number) FILTER (WHERE in_use_since IS NOT NULL), 0) FROM data_keys"
        )
        if newest >= len(self._ciphers):
            ring = ring_in(await _wrapped(self._database), self._secrets)
            self._ciphers = [cipher_for(key, b"encrypt") for key in ring]
        self.key_in_use = max(self.key_in_use, in_use)

    async def add_key(self, *, forget_other_secrets: bool = False) -> int:
        """Every process can open with it after its next refresh. None seals with it yet."""
        async with self._database.transaction() as connection:
            number = await extend_ring(connection, self._secrets, forget_others=forget_other_secrets)
            await connection.execute(insert(data_keys).values(number=number))
        return number

    async def use_key(self, number: int) -> None:
        await self._database.run(
            "UPDATE data_keys SET in_use_since = now() WHERE number = %(number)s", {"number": number}
        )
        await self.refresh()


async def open_vault(database: Database, secrets: Sequence[str], retired: Sequence[str] = ()) -> StoredVault:
    """Open the keys with any secret, and leave them wrapped by all of `secrets` and none of `retired`."""
    async with database.transaction() as connection:
        first_key, *_ = await open_ring(connection, secrets, retired)
    vault = StoredVault(database, secrets, first_key)
    await vault.refresh()
    return vault


async def can_open(database: Database, secrets: Sequence[str]) -> bool:
    """Whether `open_vault` would succeed. This changes nothing."""
    try:
        return not (stored := await _wrapped(database)) or bool(ring_in(stored, secrets))
    except WrongSecret:
        return False


async def _wrapped(database: Database) -> list[bytes]:
    return [wrapped for (wrapped,) in await database.run("SELECT wrapped FROM wrapped_keys")]
