"""Ultravox's call object, as webhooks and the API give it, with or without the call's messages."""

from typing import Any

from adapters.base import Malformed, PastCall
from adapters.payload import field, identifier, iso_time, items, mapping, text
from adapters.ultravox import message_list
from adapters.ultravox.api import API_URL
from adapters.vendor_api import api_path
from reducer.config import Sight
from reducer.events import (
    CallEnded,
    CallStarted,
    CursorMoved,
    Event,
    PlatformError,
    RecordingAvailable,
    SightLearned,
    Unrecognised,
)
from reducer.state import CallState

_FAULTS = ("connection_error", "system_error")


def webhook_events(body: dict[str, Any]) -> list[Event]:
    kind, call = body["event"], body.get("call")
    if kind not in ("call.started", "call.joined", "call.ended", "call.billed"):
        return [Unrecognised(name=kind)]
    if not isinstance(call, dict):
        raise Malformed("call must be an object")
    if kind == "call.joined":
        return [CallStarted(at=iso_time(call, "joined"))]
    # `call.started` means created: nobody is on the line yet, and a whisper would be refused.
    return _joined(call) + ([] if kind == "call.started" else _ended(call))


def listing_events(body: dict[str, Any], state: CallState) -> list[Event]:
    """What a poll found."""
    call = mapping(body, "call")
    is_over = text(call, "ended") is not None
    return [
        *([] if state.started else _joined(call)),
        *message_list.events(body["messages"], iso_time(call, "joined"), state, is_over=is_over),
        *(_ended(call) if is_over else []),
    ]


def past_call(body: Any) -> PastCall | None:
    """A call with its `messages` beside it or inside it, or the messages alone: as a list or as a page."""
    call = mapping(body, "call") or mapping(body)
    listed = field(body, "messages") or field(call, "messages") or body
    messages = listed if isinstance(listed, list) else items(listed, "results")
    is_call = "callId" in call and ("joined" in call or "endReason" in call)
    if not any((text(message, "role") or "").startswith("MESSAGE_ROLE_") for message in messages[:5]):
        if not is_call or messages:
            return None
        if field(body, "messages") is None:
            raise Malformed('an Ultravox call holds no speech: add its list of messages as "messages"')
    found = message_list.events(messages, iso_time(call, "joined"), CallState(), is_over=True)
    events = [event for event in found if not isinstance(event, CursorMoved | SightLearned)]
    is_whole = not (text(listed, "next") or text(listed, "previous"))
    return PastCall(
        identifier(call, "callId"), [*_joined(call), *events, *_ended(call)], Sight(tool_results=is_whole)
    )


def _joined(call: dict[str, Any]) -> list[Event]:
    at = iso_time(call, "joined")
    return [] if at is None else [CallStarted(at=at)]


def _ended(call: dict[str, Any]) -> list[Event]:
    events: list[Event] = []
    call_id, reason = identifier(call, "callId"), text(call, "endReason")
    if call_id and call.get("recordingEnabled") is True and reason != "unjoined":
        events.append(RecordingAvailable(url=API_URL + api_path("/api/calls/{}/recording", call_id)))
    if reason in _FAULTS:
        events.append(PlatformError(message=reason))
    return [*events, CallEnded(at=iso_time(call, "ended"), reason=reason)]
