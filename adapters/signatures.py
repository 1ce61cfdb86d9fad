"""The parts that signature schemes share."""

import base64
import hmac
import math

from adapters.base import SignedRequest, Stale, Unauthentic, Unsigned

TOLERANCE_SECONDS = 300


def header(request: SignedRequest, name: str) -> str:
    value = request.headers.get(name.lower())
    if not value:
        raise Unsigned(f"the {name} header is missing")
    return value


def same(offered: str, expected: str) -> bool:
    """Compare in constant time, whatever characters the sender used."""
    return hmac.compare_digest(offered.encode("utf-8", "replace"), expected.encode())


def require_fresh(signed_at: float, now: float, tolerance: float = TOLERANCE_SECONDS) -> None:
    if not abs(now - signed_at) <= tolerance:
        raise Stale(f"the signature is stale: its timestamp is more than {tolerance:g} s from our clock")


def epoch_seconds(stamp: str) -> float:
    """Read a timestamp header given in seconds or in milliseconds."""
    try:
        value = float(stamp)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise Unauthentic("the signature's timestamp is not a number")
    return value / 1000 if value > 1e11 else value


def decode_secret(secret: str) -> bytes:
    try:
        return base64.b64decode(secret + "==")
    except ValueError:
        raise Unauthentic("the agent's webhook_secret is not valid base64") from None


def verify_standard_webhook(request: SignedRequest, secret: str) -> None:
    """The Standard Webhooks scheme. A secret without the `whsec_` prefix is used as its own bytes."""
    stamp = header(request, "webhook-timestamp")
    signed = f"{header(request, 'webhook-id')}.{stamp}.".encode() + request.body
    offered = header(request, "webhook-signature").split()
    key = decode_secret(secret.removeprefix("whsec_")) if secret.startswith("whsec_") else secret.encode()
    expected = "v1," + base64.b64encode(hmac.digest(key, signed, "sha256")).decode()
    if not any(same(signature, expected) for signature in offered):
        raise Unauthentic("the webhook-signature header does not match the body")
    require_fresh(epoch_seconds(stamp), request.now)
