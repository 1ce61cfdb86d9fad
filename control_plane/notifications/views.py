"""Endpoints and deliveries as the API shows them."""

import time
from datetime import UTC, datetime
from uuid import UUID

from pydantic import BaseModel

from control_plane.notifications.endpoint import Endpoint, Options
from control_plane.notifications.message import MessageType, Payload, webhook_id
from control_plane.notifications.outbox import Delivery, Status
from control_plane.notifications.posting import Attempt


class WebhookView(Options):
    """`url` is shortened. Until `overlap_ends_at`, an earlier secret signs as well."""

    id: UUID
    url: str
    created_at: datetime
    disabled_reason: str | None
    failing_since: datetime | None
    overlap_ends_at: datetime | None


class WebhookWithSecret(WebhookView):
    secret: str


class DeliveryView(BaseModel):
    """`message_id` is the `webhook-id` header. `reason` says why a delivery was given up."""

    id: UUID
    message_id: str
    type: MessageType
    call_id: UUID | None
    created_at: datetime
    status: Status
    reason: str | None
    next_attempt_at: datetime | None
    expires_at: datetime
    attempts: list[Attempt]
    payload: Payload


def webhook_view(endpoint: Endpoint) -> WebhookView:
    overlap_end = max((old.until for old in endpoint.retiring), default=0.0)
    return WebhookView(
        **dict(endpoint.options),
        id=endpoint.id,
        url=endpoint.shortened_url,
        created_at=endpoint.created_at,
        disabled_reason=endpoint.disabled_reason,
        failing_since=endpoint.failing_since,
        overlap_ends_at=datetime.fromtimestamp(overlap_end, UTC) if overlap_end > time.time() else None,
    )


def with_secret(endpoint: Endpoint) -> WebhookWithSecret:
    return WebhookWithSecret(**dict(webhook_view(endpoint)), secret=endpoint.secret)


def delivery_view(delivery: Delivery) -> DeliveryView:
    return DeliveryView.model_validate({**delivery._asdict(), "message_id": webhook_id(delivery.id)})
