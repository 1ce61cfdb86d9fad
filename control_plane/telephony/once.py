"""Doing a thing at Twilio at most once, though Twilio's API has no idempotency key.

A row is committed before the request, and only whoever made the row asks. If no answer comes, the request is
never repeated: a worker looks for its result.
"""

import json
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, Self
from uuid import UUID, uuid5

from sqlalchemy import ColumnElement, Table, delete, func, insert, select
from sqlalchemy.ext.asyncio import AsyncConnection

from control_plane.node import Node
from control_plane.telephony.errors import Refused
from control_plane.telephony.tables import phone_requests

# Longer than a request can take with all its retries.
GIVE_UP_SECONDS = 300


def after(seconds: float) -> ColumnElement[datetime]:
    return func.now() + timedelta(seconds=seconds)


def age_seconds(since: datetime) -> float:
    return (datetime.now(UTC) - since).total_seconds()


@dataclass(frozen=True)
class Once:
    """`id` is also the id of the row that the request makes."""

    id: UUID
    fingerprint: str

    @classmethod
    def of(cls, node: Node, account_id: UUID, kind: str, key: str, *request: Any) -> Self:
        fingerprint = node.vault.digest(json.dumps(request, sort_keys=True, default=str).encode())
        return cls(uuid5(account_id, f"{kind} {key}"), fingerprint)

    async def is_repeat(self, connection: AsyncConnection) -> bool:
        known = await connection.scalar(
            select(phone_requests.c.fingerprint).where(phone_requests.c.id == self.id)
        )
        if known not in (None, self.fingerprint):
            raise Refused("this Idempotency-Key was used for a different request")
        return known is not None

    async def claim(self, connection: AsyncConnection) -> bool:
        """Whether the request is new. The account must be locked."""
        if await self.is_repeat(connection):
            return False
        await connection.execute(insert(phone_requests).values(id=self.id, fingerprint=self.fingerprint))
        return True

    async def forget(self, node: Node, table: Table) -> None:
        """Twilio certainly did nothing, so the key may be used again."""
        async with node.database.transaction() as connection:
            for each in (table, phone_requests):
                await connection.execute(delete(each).where(each.c.id == self.id))
