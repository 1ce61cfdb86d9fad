"""Bland: log lines and a post-call record in. It takes no push, so it pulls whispers as dynamic data."""

import hmac
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import msgspec

from adapters.actions import Action, Pull
from adapters.base import Adapter, Malformed, Message, PastCall, SignedRequest, Unauthentic
from adapters.bland import log_lines, record
from adapters.bland.api import BlandApi, BlandOptions
from adapters.capabilities import Capabilities, Cell, Features
from adapters.guides.bland import BLAND
from adapters.payload import decode_json, field, text
from adapters.signatures import header, same
from reducer.config import Sight
from reducer.decisions import Decision
from reducer.events import Event, Unrecognised
from reducer.state import CallState

_SIGNATURE = "X-Webhook-Signature"


class Bland(Adapter[BlandOptions]):
    name = "bland"
    guide = BLAND
    capabilities = Capabilities(
        title="Bland",
        features=Features(
            way_in=Cell("webhook", "documented"),
            speech=Cell("final, from log lines", "documented"),
            interruptions=Cell(None, "documented"),
            tool_results=Cell("HTTP failures; the rest from your tool server", "unverified"),
            whisper=Cell("pulled as dynamic data", "unverified"),
            confirmation=Cell("echo in the log", "unverified"),
            preamble=Cell("as a whisper", "unverified"),
            signature=Cell("HMAC", "documented"),
            post_call_record=Cell("webhook and API, without tools", "documented"),
        ),
        sight=Sight(partial=True, results_trail_speech=True),
    )
    options_type = BlandOptions
    api = BlandApi()

    def call_id(self, message: Message) -> str | None:
        return None if _other_topic(message.body) else record.call_id_of(message.body)

    def parse(self, message: Message, state: CallState) -> list[Event]:
        body = message.body
        if topic := _other_topic(body):
            return [Unrecognised(name=topic)]
        if record.is_record(body):
            return record.events(body, state)
        if text(body, "message") is None:
            raise Malformed('expected a live event with a "message", or a record with "transcripts"')
        return log_lines.events(body, state)

    def compile(
        self, whisper_id: str, decision: Decision, state: CallState, options: BlandOptions
    ) -> Action | None:
        return None if decision.kind == "nudge" else Pull()

    def verify(self, request: SignedRequest, secret: str, options: BlandOptions) -> None:
        is_unsigned = _SIGNATURE.lower() not in request.headers
        if is_unsigned and options.unsigned_live_events and _is_live_event(request.body):
            return
        offered = header(request, _SIGNATURE).strip().lower()
        for signed in _signed_forms(request.body):
            if same(offered, hmac.digest(secret.encode(), signed, "sha256").hex()):
                return
        raise Unauthentic(f"the {_SIGNATURE} header does not match the body")

    def read_past_call(self, body: Any) -> PastCall | None:
        if not record.is_record(body) or (call_id := record.call_id_of(body)) is None:
            return None
        return PastCall(call_id, record.events(body, CallState()), Sight(tool_results=False))


def _other_topic(body: Any) -> str | None:
    """Follow-ups and text messages reach the same URL, and are not calls."""
    if record.is_record(body):
        return None
    if field(body, "conversation_id") is not None and field(body, "channel") is not None:
        return "sms"
    return text(body, "event_type")


def _signed_forms(body: bytes) -> Iterator[bytes]:
    """Bland's own example signs the body as JavaScript writes it out again."""
    yield body
    with suppress(Malformed):
        yield msgspec.json.encode(decode_json(body))


def _is_live_event(body: bytes) -> bool:
    try:
        value = decode_json(body)
    except Malformed:
        return False
    return text(value, "message") is not None and not record.is_record(value)
