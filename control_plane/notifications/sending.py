"""The errand that makes one try at one delivery."""

from datetime import UTC, datetime
from uuid import UUID

from sqlalchemy import select

from control_plane.node import Node
from control_plane.notifications import outbox, outcomes, turns
from control_plane.notifications.endpoint import Endpoint
from control_plane.notifications.endpoint_store import opened
from control_plane.notifications.lanes import lane_of
from control_plane.notifications.message import TEST
from control_plane.notifications.outbox import Delivery, Status
from control_plane.notifications.posting import post
from control_plane.notifications.tables import webhook_deliveries as deliveries
from control_plane.notifications.tables import webhook_endpoints as endpoints
from control_plane.storage.tables import calls


async def deliver(node: Node, errand_id: UUID, _attempt: int) -> None:
    """A retry is another errand, written with this one's outcome."""
    with_call = deliveries.outerjoin(calls, calls.c.id == deliveries.c.call_id)
    wanted = select(deliveries, calls.c.needs_call_back).select_from(with_call)
    async with node.database.transaction() as connection:
        delivery = (await connection.execute(wanted.where(deliveries.c.errand_id == errand_id))).first()
        if delivery is None:
            return
        row = (
            await connection.execute(select(endpoints).where(endpoints.c.id == delivery.endpoint_id))
        ).first()
        if row is None:
            return
    endpoint, lane = opened(row, node.vault), lane_of(delivery.type)
    if ending := _reason_not_to_send(delivery, endpoint):
        async with node.database.transaction() as connection:
            await outbox.close(connection, delivery, *ending)
    else:
        with turns.turn_at(endpoint, lane) as has_turn:
            if not has_turn:
                await turns.join_line(node, delivery)
                return
            attempt = await post(node.outbound, endpoint, delivery.id, delivery.payload, lane.timeout)
        async with node.database.transaction() as connection:
            await outcomes.record(connection, delivery, attempt, sent_to=row.sealed)
    await turns.call_next(node, endpoint, lane)


def _reason_not_to_send(delivery: Delivery, endpoint: Endpoint) -> tuple[Status, str] | None:
    if not endpoint.options.enabled and delivery.type != TEST:
        return "cancelled", outbox.DISABLED
    if delivery.type == "call.false_claim" and not delivery.needs_call_back:
        return "cancelled", "a later record of the call or a dismissal cleared the claim"
    if delivery.expires_at < datetime.now(UTC):
        return "expired", outcomes.TOO_LATE
    return None
