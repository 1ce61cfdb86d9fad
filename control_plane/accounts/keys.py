"""API keys. They are long and random, so a fast hash is enough to store them by."""

import secrets
from collections.abc import Sequence
from hashlib import sha256
from typing import Any, NamedTuple
from uuid import UUID, uuid4

from sqlalchemy import Row, RowMapping, exists, func, select, update
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.ext.asyncio import AsyncConnection

from control_plane.paging import Position, newest_first
from control_plane.storage.database import Database
from control_plane.storage.tables import accounts, api_keys

DEFAULT_ACCOUNT = "default"

KeyRow = Row[Any]

_SHOWN = [column for column in api_keys.c if column.name != "digest"]
_REVOKE = update(api_keys).values(revoked_at=func.coalesce(api_keys.c.revoked_at, func.now()))


class LastKey(Exception):
    """Revoking this key would leave its account with none."""


class KeyHolder(NamedTuple):
    account_id: UUID
    key_id: UUID
    key_name: str


class Keys:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def holder_of(self, key: str) -> KeyHolder | None:
        rows = await self._database.run(
            "SELECT account_id, id, name FROM api_keys WHERE digest = %(digest)s AND revoked_at IS NULL",
            {"digest": digest_of(key)},
        )
        return KeyHolder(*rows[0]) if rows else None

    async def account_named(self, name: str) -> UUID | None:
        async with self._database.transaction() as connection:
            if name == DEFAULT_ACCOUNT:
                return await _ensure_account(connection, name)
            found: UUID | None = await connection.scalar(select(accounts.c.id).where(accounts.c.name == name))
            return found

    async def create(self, account: str, name: str) -> str:
        """A new key, in an account that is made if need be. It cannot be read back."""
        key = _new_key()
        async with self._database.transaction() as connection:
            await _store(connection, await _ensure_account(connection, account), name, key)
        return key

    async def ensure_first(self, configured: str | None) -> str | None:
        """Store the configured key. With none configured or stored, make one and return it."""
        async with self._database.transaction() as connection:
            account_id = await _ensure_account(connection, DEFAULT_ACCOUNT)
            if configured is not None:
                await _store(connection, account_id, "SIDECAR_API_KEY", configured)
            elif not await connection.scalar(select(exists(api_keys.select()))):
                await _store(connection, account_id, "first key", key := _new_key())
                return key
        return None

    async def every_key(self) -> Sequence[RowMapping]:
        query = (
            select(*_SHOWN, accounts.c.name.label("account")).join(accounts).order_by(api_keys.c.created_at)
        )
        async with self._database.transaction() as connection:
            return (await connection.execute(query)).mappings().all()

    async def revoke(self, key_id: UUID) -> bool:
        async with self._database.transaction() as connection:
            changed = await connection.execute(_REVOKE.where(api_keys.c.id == key_id))
        return changed.rowcount == 1


class AccountKeys:
    """What an account may do with its own keys."""

    def __init__(self, database: Database, account_id: UUID) -> None:
        self._database = database
        self._account_id = account_id
        self._owned = api_keys.c.account_id == account_id

    async def create(self, name: str) -> tuple[KeyRow, str]:
        key = _new_key()
        async with self._database.transaction() as connection:
            await _store(connection, self._account_id, name, key)
            stored = await connection.execute(select(*_SHOWN).where(api_keys.c.digest == digest_of(key)))
        return stored.one(), key

    async def page(self, after: Position | None, limit: int) -> list[KeyRow]:
        query = newest_first(select(*_SHOWN).where(self._owned), api_keys, after).limit(limit)
        async with self._database.transaction() as connection:
            return list(await connection.execute(query))

    async def active_ids(self) -> list[UUID]:
        """Oldest first."""
        async with self._database.transaction() as connection:
            return await self._active_ids(connection)

    async def revoke(self, key_id: UUID) -> KeyRow | None:
        """Raises LastKey. The account's row is locked, so two keys cannot revoke each other at once."""
        account = select(accounts.c.id).where(accounts.c.id == self._account_id)
        async with self._database.transaction() as connection:
            await connection.execute(account.with_for_update(key_share=True))
            if await self._active_ids(connection) == [key_id]:
                raise LastKey
            revoked = _REVOKE.where(self._owned, api_keys.c.id == key_id).returning(*_SHOWN)
            return (await connection.execute(revoked)).first()

    async def _active_ids(self, connection: AsyncConnection) -> list[UUID]:
        active = select(api_keys.c.id).where(self._owned, api_keys.c.revoked_at.is_(None))
        return list(await connection.scalars(active.order_by(api_keys.c.created_at)))


def _new_key() -> str:
    return f"sco_{secrets.token_urlsafe(32)}"


def digest_of(key: str) -> bytes:
    return sha256(key.encode("utf-8", "replace")).digest()


async def _ensure_account(connection: AsyncConnection, name: str) -> UUID:
    """Also locks the account's row until the transaction ends."""
    statement = insert(accounts).values(id=uuid4(), name=name)
    result = await connection.execute(
        statement.on_conflict_do_update(index_elements=["name"], set_={"name": name}).returning(accounts.c.id)
    )
    account_id: UUID = result.scalar_one()
    return account_id


async def _store(connection: AsyncConnection, account_id: UUID, name: str, key: str) -> None:
    statement = insert(api_keys).values(
        id=uuid4(), account_id=account_id, name=name, digest=digest_of(key), last_four=key[-4:]
    )
    await connection.execute(statement.on_conflict_do_nothing())
