"""Sessions and one-time links. Each stands for an API key, and ends when that key is revoked."""

import secrets
from datetime import timedelta
from typing import Final, Literal
from uuid import UUID

from control_plane.accounts.keys import KeyHolder, digest_of
from control_plane.storage.database import Database

SESSION_LIFETIME = timedelta(hours=12)
LINK_LIFETIME = timedelta(hours=1)

_IS_GOOD: Final = """
    token.digest = %(digest)s AND token.kind = %(kind)s AND token.expires_at > now()
    AND key.id = token.key_id AND key.revoked_at IS NULL
"""


class Sessions:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def begin(self, key_id: UUID) -> str:
        return await self._issue("session", key_id, SESSION_LIFETIME)

    async def holder_of(self, session: str) -> KeyHolder | None:
        rows = await self._database.run(
            f"SELECT account_id, id, name FROM console_tokens token, api_keys key WHERE {_IS_GOOD}",
            {"digest": digest_of(session), "kind": "session"},
        )
        return KeyHolder(*rows[0]) if rows else None

    async def end(self, session: str) -> None:
        await self._database.run(
            "DELETE FROM console_tokens WHERE digest = %(digest)s", {"digest": digest_of(session)}
        )

    async def new_link(self, key_id: UUID) -> str:
        return await self._issue("link", key_id, LINK_LIFETIME)

    async def redeem(self, link: str) -> UUID | None:
        """The id of the link's key, the first time only."""
        rows = await self._database.run(
            f"DELETE FROM console_tokens token USING api_keys key WHERE {_IS_GOOD} RETURNING key_id",
            {"digest": digest_of(link), "kind": "link"},
        )
        return rows[0][0] if rows else None

    async def _issue(self, kind: Literal["session", "link"], key_id: UUID, lifetime: timedelta) -> str:
        token = secrets.token_urlsafe(32)
        await self._database.run(
            "WITH expired AS (DELETE FROM console_tokens WHERE expires_at < now())"
            " INSERT INTO console_tokens (digest, kind, key_id, expires_at)"
            " VALUES (%(digest)s, %(kind)s, %(key)s, now() + %(lifetime)s)",
            {"digest": digest_of(token), "kind": kind, "key": key_id, "lifetime": lifetime},
        )
        return token
