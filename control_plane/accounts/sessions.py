"""Sessions and one-time links. Each stands for an API key, and ends when that key expires or is revoked."""

import secrets
from datetime import timedelta
from typing import Final, Literal
from uuid import UUID

from control_plane.accounts.keys import HOLDER_COLUMNS, IS_ACTIVE, KeyHolder, digest_of
from control_plane.storage.database import Database

SESSION_LIFETIME = timedelta(hours=12)
LINK_LIFETIME = timedelta(hours=1)

_IS_GOOD: Final = f"""
    token.digest = %(digest)s AND token.kind = %(kind)s AND token.expires_at > now()
    AND api_keys.id = token.key_id AND {IS_ACTIVE}
"""


class Sessions:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def begin(self, key_id: UUID) -> str:
        return await self._issue("session", key_id, SESSION_LIFETIME)

    async def holder_of(self, session: str) -> KeyHolder | None:
        rows = await self._database.run(
            f"SELECT {HOLDER_COLUMNS} FROM console_tokens token, api_keys WHERE {_IS_GOOD}",
            {"digest": digest_of(session), "kind": "session"},
        )
        return KeyHolder(*rows[0]) if rows else None

    async def end(self, session: str) -> None:
        await self._database.run(
            "DELETE FROM console_tokens WHERE digest = %(digest)s", {"digest": digest_of(session)}
        )

    async def new_link(self, key_id: UUID) -> str:
        return await self._issue("link", key_id, LINK_LIFETIME)

    async def redeem(self, link: str) -> KeyHolder | None:
        """The link's key, the first time only."""
        rows = await self._database.run(
            f"DELETE FROM console_tokens token USING api_keys WHERE {_IS_GOOD} RETURNING {HOLDER_COLUMNS}",
            {"digest": digest_of(link), "kind": "link"},
        )
        return KeyHolder(*rows[0]) if rows else None

    async def _issue(self, kind: Literal["session", "link"], key_id: UUID, lifetime: timedelta) -> str:
        token = secrets.token_urlsafe(32)
        await self._database.run(
            "WITH expired AS (DELETE FROM console_tokens WHERE expires_at < now())"
            " INSERT INTO console_tokens (digest, kind, key_id, expires_at)"
            " VALUES (%(digest)s, %(kind)s, %(key)s, now() + %(lifetime)s)",
            {"digest": digest_of(token), "kind": kind, "key": key_id, "lifetime": lifetime},
        )
        return token
