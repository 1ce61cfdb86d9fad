"""Ultravox signs a webhook's body, or a data connection's call id, followed by a timestamp."""

import hmac

from adapters.base import Malformed, SignedRequest, Unauthentic
from adapters.payload import identifier, iso_time
from adapters.signatures import header, require_fresh, same

_TOLERANCE_SECONDS = 60


def verify_webhook(request: SignedRequest, secret: str) -> None:
    _verify(request, request.body, secret, "X-Ultravox-Webhook-Signature", "X-Ultravox-Webhook-Timestamp")


def connecting_call(handshake: SignedRequest, secret: str | None) -> str | None:
    try:
        call_id = identifier(dict(handshake.headers), "x-ultravox-call-id")
    except Malformed as error:
        raise Unauthentic(str(error)) from None
    if call_id is not None and secret is not None:
        _verify(handshake, call_id.encode(), secret, "X-Ultravox-Signature", "X-Ultravox-Signature-Timestamp")
    return call_id


def _verify(request: SignedRequest, subject: bytes, secret: str, signatures: str, timestamp: str) -> None:
    offered, stamp = header(request, signatures), header(request, timestamp)
    expected = hmac.digest(secret.encode(), subject + stamp.encode(), "sha256").hex()
    # There is one signature for each of the secrets that are in use.
    if not any(same(signature.strip().lower(), expected) for signature in offered.split(",")):
        raise Unauthentic(f"the {signatures} header does not match")
    signed_at = iso_time(stamp)
    if signed_at is None:
        raise Unauthentic(f"the {timestamp} header is not an ISO 8601 time")
    require_fresh(signed_at, request.now, _TOLERANCE_SECONDS)
