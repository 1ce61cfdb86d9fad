"""Whose each key and session is, and each account's own rates, so that a refusal costs no query.

This only says whose share a request counts against. Its route still checks the key itself.
"""

from typing import NamedTuple
from uuid import UUID

from control_plane.accounts.keys import digest_of
from control_plane.storage.database import Database

_OWNERS = """
WITH key AS (
    SELECT id, digest, account_id FROM api_keys
    WHERE revoked_at IS NULL AND (expires_at IS NULL OR expires_at > now())
)
SELECT digest, account_id FROM key
UNION ALL
SELECT token.digest, account_id FROM console_tokens token JOIN key ON key.id = token.key_id
WHERE token.kind = 'session' AND token.expires_at > now()
"""


class Rates(NamedTuple):
    """Each is so many a second, or None for the deployment's default."""

    events: float | None = None
    requests: float | None = None


class Roster:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._owners: dict[bytes, UUID] = {}
        self._rates: dict[UUID, Rates] = {}

    def owner_of(self, secret: str) -> UUID | None:
        return self._owners.get(digest_of(secret))

    def rates_of(self, account_id: UUID) -> Rates:
        return self._rates.get(account_id, Rates())

    async def refresh(self) -> None:
        rows = await self._database.run(
            "SELECT account_id, events_per_second, requests_per_second FROM rate_limits"
        )
        self._rates = {account_id: Rates(*rates) for account_id, *rates in rows}
        self._owners = dict(await self._database.run(_OWNERS))
