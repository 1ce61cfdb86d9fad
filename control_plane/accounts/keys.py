"""API keys. They are long and random, so a fast hash is enough to store them by."""

import secrets
from collections.abc import Sequence
from datetime import datetime
from hashlib import sha256
from typing import Any, Final, NamedTuple
from uuid import UUID, uuid4

from sqlalchemy import Row, RowMapping, exists, func, literal_column, select, text, update
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.ext.asyncio import AsyncConnection

from control_plane.accounts.scopes import KeyScope, covers
from control_plane.audit_trail.entries import Actor, Via
from control_plane.paging import Position, newest_first
from control_plane.storage.database import Database
from control_plane.storage.tables import accounts, api_keys
from reducer.redaction import redact_text

DEFAULT_ACCOUNT = "default"

KeyRow = Row[Any]

# By the database's clock, so that every node agrees.
IS_ACTIVE: Final = "(api_keys.revoked_at IS NULL AND coalesce(api_keys.expires_at > now(), true))"
HOLDER_COLUMNS: Final = "account_id, id, name, scope, api_keys.expires_at"

_SHOWN = [
    *(column for column in api_keys.c if column.name != "digest"),
    literal_column(IS_ACTIVE).label("is_active"),
]
_REVOKE = update(api_keys).values(revoked_at=func.coalesce(api_keys.c.revoked_at, func.now()))


class LastKey(Exception):
    """Revoking this key would leave its account unable to manage keys, now or once the others expire."""


class KeyHolder(NamedTuple):
    account_id: UUID
    key_id: UUID
    key_name: str
    scope: KeyScope
    expires_at: datetime | None

    def may(self, needed: KeyScope) -> bool:
        return covers(self.scope, needed)

    def actor(self, via: Via) -> Actor:
        # Names from before they were masked as they are stored must not enter a record that cannot change.
        return Actor(self.account_id, via, redact_text(self.key_name), self.key_id)


class Keys:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def holder_of(self, key: str) -> KeyHolder | None:
        rows = await self._database.run(
            f"SELECT {HOLDER_COLUMNS} FROM api_keys WHERE digest = %(digest)s AND {IS_ACTIVE}",
            {"digest": digest_of(key)},
        )
        return KeyHolder(*rows[0]) if rows else None

    async def fault_of(self, key: str) -> str:
        """Why a key has no holder, to follow the words "the key"."""
        has_expired = await self._database.run(
            "SELECT 1 FROM api_keys WHERE digest = %(digest)s AND revoked_at IS NULL",
            {"digest": digest_of(key)},
        )
        return "has expired" if has_expired else "is unknown or revoked"

    async def is_active(self, key_id: UUID) -> bool:
        query: Final = f"SELECT 1 FROM api_keys WHERE id = %(id)s AND {IS_ACTIVE}"
        return bool(await self._database.run(query, {"id": key_id}))

    async def account_named(self, name: str) -> UUID | None:
        async with self._database.transaction() as connection:
            if name == DEFAULT_ACCOUNT:
                return await _ensure_account(connection, name)
            found: UUID | None = await connection.scalar(select(accounts.c.id).where(accounts.c.name == name))
            return found

    async def create(
        self, account: str, name: str, scope: KeyScope = "admin", expires_at: datetime | None = None
    ) -> tuple[KeyRow, str]:
        """A new key, in an account that is made if need be."""
        async with self._database.transaction() as connection:
            account_id = await _ensure_account(connection, account)
        return await AccountKeys(self._database, account_id).create(name, scope, expires_at)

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

    async def revoke(self, key_id: UUID) -> KeyRow | None:
        async with self._database.transaction() as connection:
            return (
                await connection.execute(_REVOKE.where(api_keys.c.id == key_id).returning(*_SHOWN))
            ).first()


class AccountKeys:
    """What an account may do with its own keys."""

    def __init__(self, database: Database, account_id: UUID) -> None:
        self._database = database
        self._account_id = account_id
        self._owned = api_keys.c.account_id == account_id

    async def create(self, name: str, scope: KeyScope, expires_at: datetime | None) -> tuple[KeyRow, str]:
        """The key itself cannot be read back."""
        key = _new_key()
        async with self._database.transaction() as connection:
            await _store(connection, self._account_id, name, key, scope=scope, expires_at=expires_at)
            stored = await connection.execute(select(*_SHOWN).where(api_keys.c.digest == digest_of(key)))
        return stored.one(), key

    async def page(self, after: Position | None, limit: int) -> list[KeyRow]:
        query = newest_first(select(*_SHOWN).where(self._owned), api_keys, after).limit(limit)
        async with self._database.transaction() as connection:
            return list(await connection.execute(query))

    async def get(self, key_id: UUID) -> KeyRow | None:
        query = select(*_SHOWN).where(self._owned, api_keys.c.id == key_id)
        async with self._database.transaction() as connection:
            return (await connection.execute(query)).first()

    async def active(self) -> list[KeyRow]:
        """Oldest first."""
        async with self._database.transaction() as connection:
            return await self._active(connection)

    async def revoke(self, key_id: UUID) -> KeyRow | None:
        """Raises LastKey. The account's row is locked, so two keys cannot revoke each other at once."""
        account = select(accounts.c.id).where(accounts.c.id == self._account_id)
        async with self._database.transaction() as connection:
            await connection.execute(account.with_for_update(key_share=True))
            if last_admin_key(await self._active(connection)) == key_id:
                raise LastKey
            revoked = _REVOKE.where(self._owned, api_keys.c.id == key_id).returning(*_SHOWN)
            return (await connection.execute(revoked)).first()

    async def _active(self, connection: AsyncConnection) -> list[KeyRow]:
        active = select(*_SHOWN).where(self._owned, text(IS_ACTIVE))
        return list(await connection.execute(active.order_by(api_keys.c.created_at)))


def last_admin_key(active: Sequence[KeyRow]) -> UUID | None:
    """The only admin key that never expires, or where all expire, the only admin key."""
    admins = [key for key in active if key.scope == "admin"]
    lasting = [key for key in admins if key.expires_at is None] or admins
    return lasting[0].id if len(lasting) == 1 else None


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


async def _store(
    connection: AsyncConnection, account_id: UUID, name: str, key: str, **limits: object
) -> None:
    statement = insert(api_keys).values(
        id=uuid4(),
        account_id=account_id,
        name=redact_text(name),
        digest=digest_of(key),
        last_four=key[-4:],
        **limits,
    )
    await connection.execute(statement.on_conflict_do_nothing())
