"""One signed request to an endpoint, and what came of it."""

import time
from datetime import UTC, datetime
from uuid import UUID

import msgspec
from pydantic import BaseModel

from agent_factory.tools.signing import signed_headers
from control_plane.notifications.endpoint import Endpoint
from control_plane.notifications.message import DELIVERIES_KEPT, Payload, webhook_id, without_details
from control_plane.notifications.slack import slack_body
from control_plane.outbound import Outbound, OutboundError
from control_plane.outbound.retry_after import seconds_asked


class Attempt(BaseModel):
    """`error` is None for a success. The reply's body is never read, since it may echo a secret."""

    at: datetime
    seconds: float
    status_code: int | None
    error: str | None
    retry_after: float | None


async def post(
    outbound: Outbound, endpoint: Endpoint, delivery_id: UUID, payload: Payload, timeout: float
) -> Attempt:
    if not endpoint.options.include_caller_details:
        payload = without_details(payload)
    body = msgspec.json.encode(slack_body(payload) if endpoint.options.format == "slack" else payload)
    began, clock = datetime.now(UTC), time.monotonic()
    headers = _headers(endpoint, webhook_id(delivery_id), began.timestamp(), body)
    status, wait = None, None
    try:
        # A stream waits neither for the body nor for a connection that others to the same host hold.
        async with outbound.stream(
            "POST", endpoint.url, headers=headers, body=body, timeout=timeout
        ) as reply:
            status, error = reply.status, _fault(reply.status)
            asked = reply.headers.get("Retry-After", "")
            wait = seconds_asked(asked, time.time(), DELIVERIES_KEPT.total_seconds()) or None
    except OutboundError as failure:
        error = str(failure)
    seconds = round(time.monotonic() - clock, 3)
    return Attempt(at=began, seconds=seconds, status_code=status, error=error, retry_after=wait)


def _headers(endpoint: Endpoint, message_id: str, now: float, body: bytes) -> dict[str, str]:
    signed = [signed_headers(secret, message_id, int(now), body) for secret in endpoint.signing_secrets(now)]
    signatures = " ".join(headers["webhook-signature"] for headers in signed)
    return signed[0] | {"webhook-signature": signatures, "Content-Type": "application/json"}


def _fault(status: int) -> str | None:
    if 200 <= status < 300:
        return None
    remark = ", a redirect, which is never followed" if 300 <= status < 400 else ""
    return f"the endpoint answered {status}{remark}"
