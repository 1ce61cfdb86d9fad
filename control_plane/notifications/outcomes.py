"""What an attempt means for its delivery, and for its endpoint."""

from datetime import UTC, datetime, timedelta
from http import HTTPStatus
from uuid import UUID

from sqlalchemy import func, select, update
from sqlalchemy.ext.asyncio import AsyncConnection

from control_plane.notifications import outbox
from control_plane.notifications.lanes import lane_of
from control_plane.notifications.outbox import Delivery
from control_plane.notifications.posting import Attempt
from control_plane.notifications.tables import webhook_deliveries as deliveries
from control_plane.notifications.tables import webhook_endpoints as endpoints

TOO_LATE = "it was not delivered in time"

_GONE = "the endpoint answered 410 Gone"
_MOST_ATTEMPTS_LISTED = 50
# Both must hold, so that two short outages with no message between them disable nothing.
_FAILING_DAYS = 3
_FAILURES_IN_A_ROW = 30


async def record(connection: AsyncConnection, delivery: Delivery, attempt: Attempt, *, sent_to: str) -> None:
    """`sent_to` is the endpoint's `sealed` as it was read: an old URL's reply says nothing of a new one."""
    # The endpoint's row is locked before any delivery's, as when it is edited or deleted.
    cause = await _note_health(connection, delivery.endpoint_id, sent_to, attempt)
    this_one = deliveries.c.id == delivery.id
    earlier = await connection.scalar(select(deliveries.c.attempts).where(this_one).with_for_update())
    if earlier is None:
        return
    attempts = [*earlier, attempt.model_dump(mode="json")][-_MOST_ATTEMPTS_LISTED:]
    await connection.execute(update(deliveries).where(this_one).values(attempts=attempts))
    if attempt.error is None:
        # It has arrived even if it was cancelled on its way. Only a request to send it again still stands.
        not_restarted = deliveries.c.errand_id.is_(None) | (deliveries.c.errand_id == delivery.errand_id)
        await connection.execute(
            update(deliveries).where(this_one, not_restarted).values(outbox.closed("delivered", None))
        )
    elif cause is None:
        await _retry(connection, delivery, attempt)
    else:
        await outbox.close(connection, delivery, "failed", attempt.error)
        disable = update(endpoints).where(endpoints.c.id == delivery.endpoint_id)
        await connection.execute(disable.values(enabled=False, disabled_reason=cause))
        await outbox.cancel_pending(connection, delivery.endpoint_id)


async def _retry(connection: AsyncConnection, delivery: Delivery, attempt: Attempt) -> None:
    tries = delivery.tries + 1
    pause = lane_of(delivery.type).pause_after(tries, attempt.retry_after or 0)
    if pause is None:
        await outbox.close(connection, delivery, "failed", attempt.error)
    elif datetime.now(UTC) + timedelta(seconds=pause) > delivery.expires_at:
        await outbox.close(connection, delivery, "expired", TOO_LATE)
    else:
        await outbox.schedule(connection, delivery, pause, tries=tries)


async def _note_health(
    connection: AsyncConnection, endpoint_id: UUID, sent_to: str, attempt: Attempt
) -> str | None:
    """Why the endpoint is to be disabled, if it is."""
    endpoint = update(endpoints).where(endpoints.c.id == endpoint_id, endpoints.c.sealed == sent_to)
    if attempt.error is None:
        await connection.execute(
            endpoint.where(endpoints.c.failures > 0).values(failures=0, failing_since=None)
        )
        return None
    counted = endpoint.values(
        failures=endpoints.c.failures + 1, failing_since=func.coalesce(endpoints.c.failing_since, attempt.at)
    )
    health = (
        await connection.execute(counted.returning(endpoints.c.failures, endpoints.c.failing_since))
    ).first()
    if health is None:
        return None
    if attempt.status_code == HTTPStatus.GONE:
        return _GONE
    days = (attempt.at - health.failing_since).days
    if days >= _FAILING_DAYS and health.failures >= _FAILURES_IN_A_ROW:
        return f"every attempt failed for {days} days; the last time, {attempt.error}"
    return None
