"""Vapi has no fixed signature: the operator attaches a token or an HMAC credential of their own design."""

import base64
import hmac
import re
from typing import Annotated, Literal

from msgspec import Meta

from adapters.base import SignedRequest, Unauthentic, Unsigned
from adapters.signatures import decode_secret, epoch_seconds, header, require_fresh, same
from adapters.vendor_api import ApiOptions

_PLACEHOLDER = re.compile(r"(\{[a-z-]+\})")

HeaderText = Annotated[str, Meta(pattern=r"\A[!-~]+\Z", max_length=256)]


class VapiOptions(ApiOptions, frozen=True, kw_only=True):
    """The HMAC fields mirror Vapi's credential form, with its defaults."""

    algorithm: Literal["sha256", "sha512", "sha1"] | None = None
    signature_header: HeaderText = "x-signature"
    timestamp_header: HeaderText = "x-timestamp"
    message_id_header: HeaderText = "svix-id"
    signature_prefix: str = ""
    payload_format: Annotated[str, Meta(pattern=r"\{body\}")] = "{timestamp}.{body}"
    signature_encoding: Literal["hex", "base64"] = "hex"
    secret_is_base64: bool = False
    token_header: HeaderText = "authorization"
    public_key: HeaderText | None = None


def verify(request: SignedRequest, secret: str, options: VapiOptions) -> None:
    names = ("x-vapi-secret", options.token_header.lower())
    tokens = [request.headers[name].removeprefix("Bearer ") for name in names if request.headers.get(name)]
    if any(same(token, secret) for token in tokens):
        return
    if options.signature_header.lower() in request.headers:
        _verify_hmac(request, secret, options)
    elif tokens:
        raise Unauthentic("the token does not match the agent's webhook_secret")
    else:
        raise Unsigned(
            f"the request is unsigned: expected a signature in {options.signature_header}, "
            f"or the secret in {options.token_header} or x-vapi-secret"
        )


def _verify_hmac(request: SignedRequest, secret: str, options: VapiOptions) -> None:
    is_timed = "{timestamp}" in options.payload_format
    stamp = header(request, options.timestamp_header) if is_timed else ""
    parts = {
        "{timestamp}": stamp.encode(),
        "{method}": b"POST",
        "{url}": request.url.encode(),
        "{body}": request.body,
    }
    if "{svix-id}" in options.payload_format:
        parts["{svix-id}"] = header(request, options.message_id_header).encode()
    signed = b"".join(parts.get(part, part.encode()) for part in _PLACEHOLDER.split(options.payload_format))
    key = decode_secret(secret) if options.secret_is_base64 else secret.encode()
    offered = header(request, options.signature_header).removeprefix(options.signature_prefix)
    for algorithm in (options.algorithm,) if options.algorithm else ("sha256", "sha512", "sha1"):
        digest = hmac.digest(key, signed, algorithm)
        if options.signature_encoding == "hex" and same(offered.lower(), digest.hex()):
            break
        if options.signature_encoding == "base64" and same(offered, base64.b64encode(digest).decode()):
            break
    else:
        raise Unauthentic(f"the signature in {options.signature_header} does not match the body")
    if is_timed:
        require_fresh(epoch_seconds(stamp), request.now)
