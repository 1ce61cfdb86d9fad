"""Twilio's real-time transcription callbacks: form posts, signed over the URL."""

import base64
import hashlib
import hmac
import re
from typing import Any
from urllib.parse import parse_qs, parse_qsl, urlsplit

from adapters.base import Malformed, SignedRequest, Unauthentic
from adapters.payload import decode_json, identifier, iso_time, required_text, storable_text, text
from adapters.signatures import header, same
from reducer.events import CallEnded, CallStarted, Event, PlatformError, Role, Speech, Unrecognised

_ROLES: dict[str, Role] = {"inbound_track": "caller", "outbound_track": "agent"}
_HASHES = {"HMAC_SHA1": "sha1", "HMAC_SHA256": "sha256"}
_ALGORITHM = re.compile(r"(?:^|,) ?algorithm ?= ?([^, ]+)")
_CALL_IS_OVER = ("completed", "busy", "failed", "no-answer", "canceled")
_MOST_FIELDS = 200


def decode_form(body: bytes) -> dict[str, str]:
    return {storable_text(name): storable_text(value) for name, value in _fields(body)}


def _fields(body: bytes) -> list[tuple[str, str]]:
    try:
        return parse_qsl(body.decode(errors="replace"), keep_blank_values=True, max_num_fields=_MOST_FIELDS)
    except ValueError:
        raise Malformed(f"the form has more than {_MOST_FIELDS} fields") from None


def events(form: dict[str, Any]) -> list[Event]:
    at = iso_time(form, "Timestamp")
    if "TranscriptionEvent" not in form and (status := text(form, "CallStatus")):
        return [CallEnded(at=at, reason=status)] if status in _CALL_IS_OVER else []
    match kind := required_text(form, "TranscriptionEvent"):
        case "transcription-started":
            return [CallStarted(at=at)]
        case "transcription-content":
            return _content(form, at)
        case "transcription-stopped":
            return [CallEnded(at=at, reason=kind)]
        case "transcription-error":
            return [PlatformError(message=text(form, "TranscriptionError") or kind, at=at)]
    return [Unrecognised(name=kind)]


def _content(form: dict[str, Any], at: float | None) -> list[Event]:
    role = _ROLES.get(required_text(form, "Track"))
    if role is None:
        raise Malformed('Track must be "inbound_track" or "outbound_track"')
    data = form.get("TranscriptionData")
    try:
        words = required_text(decode_json(data) if isinstance(data, str) else data, "transcript").strip()
    except Malformed as error:
        raise Malformed(f"TranscriptionData: {error}") from None
    if not words:
        return []
    if str(form.get("Final")).lower() == "false":
        return [Speech(role=role, text=words, final=False, at=at)]
    sequence = identifier(form, "SequenceId")
    turn_id = sequence and f"{role}:{identifier(form, 'TranscriptionSid') or ''}:{sequence}"
    return [Speech(role=role, text=words, turn_id=turn_id, at=at)]


def verify(request: SignedRequest, secret: str) -> None:
    offered = header(request, "X-Twilio-Signature")
    named = _ALGORITHM.search(request.headers.get("x-twilio-webhooks-signature-settings", ""))
    algorithm = _HASHES.get(named[1].upper() if named else "HMAC_SHA1")
    if algorithm is None:
        raise Unauthentic(f"the signature's algorithm must be one of {', '.join(_HASHES)}")
    content = _signed_content(request)
    for url in _spellings(request.url):
        digest = hmac.digest(secret.encode(), (url + content).encode(), algorithm)
        if same(offered, base64.b64encode(digest).decode()):
            return
    raise Unauthentic(
        "the X-Twilio-Signature header does not match: Twilio signs the URL, "
        "so SIDECAR_PUBLIC_URL must be the address that it was given"
    )


def _signed_content(request: SignedRequest) -> str:
    """A form's fields are signed after the URL. Any other body is signed by a digest within it."""
    if digests := parse_qs(urlsplit(request.url).query).get("bodySHA256"):
        if not same(digests[0], hashlib.sha256(request.body).hexdigest()):
            raise Unauthentic("the URL's bodySHA256 does not match the body")
        return ""
    try:
        return "".join(name + value for name, value in sorted(set(_fields(request.body))))
    except Malformed as error:
        raise Unauthentic(str(error)) from None


def _spellings(url: str) -> tuple[str, str]:
    """Twilio signs the URL sometimes with its port and sometimes without."""
    parts = urlsplit(url)
    if parts.port:
        return url, parts._replace(netloc=parts.netloc.rpartition(":")[0]).geturl()
    port = 443 if parts.scheme == "https" else 80
    return url, parts._replace(netloc=f"{parts.netloc}:{port}").geturl()
