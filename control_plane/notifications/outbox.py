"""Deliveries: one row for each message and endpoint, and an errand for its next try."""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from typing import Any, Literal, NamedTuple
from uuid import UUID, uuid4, uuid5

from sqlalchemy import ColumnElement, Row, and_, update
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.ext.asyncio import AsyncConnection

from control_plane.notifications.endpoint import Audience
from control_plane.notifications.lanes import lane_of
from control_plane.notifications.message import ALERTS, OLDEST_NEWS, Message
from control_plane.notifications.tables import webhook_deliveries as deliveries
from control_plane.work.errands import new_errand

Status = Literal["pending", "delivered", "failed", "expired", "cancelled"]
Delivery = Row[Any]

DISABLED = "the endpoint was disabled"


class Wake(NamedTuple):
    """For `Broker.wake`, once the transaction is committed."""

    kind: str
    errand_id: UUID


async def announce(
    connection: AsyncConnection, audiences: Iterable[Audience], messages: Iterable[Message]
) -> list[Wake]:
    """Queue each message for the endpoints that want it and have not had it."""
    stale = datetime.now(UTC) - OLDEST_NEWS
    news = [message for message in messages if message.moment > stale]
    added = [
        await add(connection, audience, message)
        for audience in audiences
        for message in news
        if audience.wants(message)
    ]
    return [wake_for(delivery) for delivery in added if delivery is not None]


async def add(connection: AsyncConnection, audience: Audience, message: Message) -> Delivery | None:
    """None if the endpoint has this message already."""
    lane, now = lane_of(message.type), datetime.now(UTC)
    # An alert ages from when the caller spoke, however long the workers were away.
    born = message.moment if message.type in ALERTS.values() else now
    statement = insert(deliveries).values(
        id=uuid5(audience.id, f"{message.type} {message.key}"),
        endpoint_id=audience.id,
        call_id=message.call_id,
        type=message.type,
        payload=message.payload(with_details=audience.options.include_caller_details),
        status="pending",
        errand_id=uuid4(),
        next_attempt_at=now,
        expires_at=born + lane.lifetime,
    )
    delivery = (await connection.execute(statement.on_conflict_do_nothing().returning(deliveries))).first()
    if delivery is not None:
        await connection.execute(new_errand(*wake_for(delivery)))
    return delivery


async def schedule(
    connection: AsyncConnection, delivery: Delivery, pause: float, **columns: Any
) -> Delivery | None:
    """Hand the delivery to a new errand. None if it has moved on since it was read."""
    due = {"next_attempt_at": datetime.now(UTC) + timedelta(seconds=pause), "awaits_turn": False}
    values = {"status": "pending", "reason": None, "errand_id": uuid4(), **due, **columns}
    statement = update(deliveries).where(_as_read(delivery)).values(values).returning(deliveries)
    scheduled = (await connection.execute(statement)).first()
    if scheduled is not None:
        await connection.execute(new_errand(*wake_for(scheduled), after_seconds=pause))
    return scheduled


async def start_over(connection: AsyncConnection, delivery: Delivery) -> Delivery | None:
    expires_at = datetime.now(UTC) + lane_of(delivery.type).lifetime
    return await schedule(connection, delivery, 0, tries=0, expires_at=expires_at)


async def close(connection: AsyncConnection, delivery: Delivery, status: Status, reason: str | None) -> None:
    await connection.execute(update(deliveries).where(_as_read(delivery)).values(closed(status, reason)))


async def cancel_pending(connection: AsyncConnection, endpoint_id: UUID) -> None:
    pending = (deliveries.c.endpoint_id == endpoint_id) & (deliveries.c.status == "pending")
    await connection.execute(update(deliveries).where(pending).values(closed("cancelled", DISABLED)))


def closed(status: Status, reason: str | None) -> dict[str, Any]:
    return {
        "status": status,
        "reason": reason,
        "errand_id": None,
        "next_attempt_at": None,
        "awaits_turn": False,
    }


def wake_for(delivery: Delivery) -> Wake:
    return Wake(lane_of(delivery.type).kind, delivery.errand_id)


def _as_read(delivery: Delivery) -> ColumnElement[bool]:
    return and_(
        deliveries.c.id == delivery.id, deliveries.c.errand_id.is_not_distinct_from(delivery.errand_id)
    )
