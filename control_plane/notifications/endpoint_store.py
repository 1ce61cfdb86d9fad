"""Endpoints in the database. The URL is sealed with the secrets, since a Slack URL is one."""

import json
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any
from uuid import UUID, uuid4

from sqlalchemy import Row, delete, func, insert, select, update
from sqlalchemy.ext.asyncio import AsyncConnection

from control_plane.notifications.endpoint import (
    Audience,
    Endpoint,
    EndpointSettings,
    Options,
    RetiringSecret,
    Subscription,
    new_secret,
    options_of,
)
from control_plane.notifications.outbox import cancel_pending
from control_plane.notifications.tables import webhook_endpoints as endpoints
from control_plane.paging import Position, newest_first
from control_plane.storage.database import Database
from control_plane.storage.tables import accounts
from control_plane.storage.vault import Vault

MOST_ENDPOINTS = 20


class EndpointStore:
    def __init__(self, database: Database, vault: Vault, account_id: UUID) -> None:
        self._database = database
        self._vault = vault
        self._account_id = account_id
        self._owned = endpoints.c.account_id == account_id

    async def create(self, settings: EndpointSettings) -> Endpoint | None:
        """None if the account has as many as it may."""
        now = datetime.now(UTC)
        endpoint = Endpoint(
            id=uuid4(),
            options=options_of(settings),
            subscriptions=(Subscription.of(settings, now.timestamp()),),
            created_at=now,
            url=settings.url,
            secret=new_secret(),
        )
        account = select(accounts.c.id).where(accounts.c.id == self._account_id)
        async with self._database.transaction() as connection:
            await connection.execute(account.with_for_update(key_share=True))
            held = await connection.execute(select(func.count()).where(self._owned))
            if held.scalar_one() >= MOST_ENDPOINTS:
                return None
            await connection.execute(
                insert(endpoints).values(
                    id=endpoint.id, account_id=self._account_id, created_at=now, **self._columns(endpoint)
                )
            )
        return endpoint

    async def get(self, endpoint_id: UUID) -> Endpoint | None:
        async with self._database.transaction() as connection:
            rows = await connection.execute(
                select(endpoints).where(self._owned, endpoints.c.id == endpoint_id)
            )
        return next((opened(row, self._vault) for row in rows), None)

    async def page(self, after: Position | None, limit: int) -> list[Endpoint]:
        query = newest_first(select(endpoints).where(self._owned), endpoints, after).limit(limit)
        async with self._database.transaction() as connection:
            return [opened(row, self._vault) for row in await connection.execute(query)]

    async def edit(self, endpoint_id: UUID, change: Callable[[Endpoint], Endpoint]) -> Endpoint | None:
        this_one = self._owned & (endpoints.c.id == endpoint_id)
        async with self._database.transaction() as connection:
            rows = await connection.execute(select(endpoints).where(this_one).with_for_update(key_share=True))
            if (row := rows.first()) is None:
                return None
            changed = change(opened(row, self._vault))
            await connection.execute(update(endpoints).where(this_one).values(self._columns(changed)))
            if row.enabled and not changed.options.enabled:
                await cancel_pending(connection, endpoint_id)
        return changed

    async def delete(self, endpoint_id: UUID) -> None:
        async with self._database.transaction() as connection:
            await connection.execute(delete(endpoints).where(self._owned, endpoints.c.id == endpoint_id))

    def _columns(self, endpoint: Endpoint) -> dict[str, Any]:
        hidden = {"url": endpoint.url, "secret": endpoint.secret, "retiring": endpoint.retiring}
        return {
            "settings": endpoint.options.model_dump(mode="json", exclude={"enabled"}),
            "sealed": self._vault.seal(json.dumps(hidden), endpoint.id.bytes),
            "subscriptions": [each.model_dump(mode="json") for each in endpoint.subscriptions],
            "enabled": endpoint.options.enabled,
            "disabled_reason": endpoint.disabled_reason,
            "failures": endpoint.failures,
            "failing_since": endpoint.failing_since,
        }


def opened(row: Row[Any], vault: Vault) -> Endpoint:
    hidden = json.loads(vault.unseal(row.sealed, row.id.bytes))
    return Endpoint(
        **vars(_audience(row)),
        created_at=row.created_at,
        url=hidden["url"],
        secret=hidden["secret"],
        retiring=tuple(RetiringSecret(*old) for old in hidden["retiring"]),
        disabled_reason=row.disabled_reason,
        failures=row.failures,
        failing_since=row.failing_since,
    )


async def listeners(connection: AsyncConnection, account_id: UUID) -> list[Audience]:
    """The account's enabled endpoints. None of them can be deleted until the transaction ends."""
    query = select(endpoints).where(endpoints.c.account_id == account_id, endpoints.c.enabled)
    return list(map(_audience, await connection.execute(query.with_for_update(read=True, key_share=True))))


async def is_anyone_listening(database: Database, account_id: UUID, event_types: list[str]) -> bool:
    """One statement, which is all that an account without endpoints pays for."""
    rows = await database.run(
        "SELECT 1 FROM webhook_endpoints WHERE account_id = %(account)s AND enabled"
        " AND (settings->'events')::jsonb ?| %(types)s::text[] LIMIT 1",
        {"account": account_id, "types": event_types},
    )
    return bool(rows)


def _audience(row: Row[Any]) -> Audience:
    return Audience(
        id=row.id,
        options=Options.model_validate(row.settings | {"enabled": row.enabled}),
        subscriptions=tuple(map(Subscription.model_validate, row.subscriptions)),
    )
