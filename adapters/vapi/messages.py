"""Vapi's server messages as canonical events."""

from typing import Any

from adapters.base import Malformed
from adapters.payload import (
    epoch_ms,
    field,
    identifier,
    iso_time,
    items,
    mapping,
    number,
    required_text,
    text,
)
from adapters.vapi.history import ROLES, history_events, tool_called, tool_returned
from reducer.events import (
    CallEnded,
    CallStarted,
    ControlOffered,
    Event,
    Interrupted,
    PlatformError,
    RecordingAvailable,
    Role,
    Speaking,
    Speech,
    ToolCalled,
    ToolReturned,
    Unrecognised,
)
from reducer.state import CallState

_NOTHING_TO_LEARN = frozenset(
    {
        "assistant-request",
        "assistant.speechStarted",
        "call.artifact.upload",
        "call.delete.failed",
        "call.deleted",
        "call.endpointing.request",
        "campaign.predial",
        "chat.created",
        "chat.deleted",
        "conversation-update",
        "handoff-destination-request",
        "hang",
        "knowledge-base-request",
        "language-change-detected",
        "model-output",
        "phone-call-control",
        "session.created",
        "session.deleted",
        "session.updated",
        "transfer-destination-request",
        "transfer-update",
        "voice-input",
        "voice-request",
    }
)


def server_message(body: Any, state: CallState) -> list[Event]:
    if not isinstance(field(body, "message"), dict):
        raise Malformed('expected a JSON object of the form {"message": {"type": ...}}')
    kind = required_text(body, "message", "type")
    message = body["message"]
    if kind == "end-of-call-report":
        return final_record(message, state)
    events: list[Event] = []
    if state.control is None and (address := text(message, "call", "monitor", "controlUrl")):
        events.append(ControlOffered(address=address))
    return [*events, *history_events(message, state, is_final=False), *_own_events(kind, body)]


def _own_events(kind: str, body: dict[str, Any]) -> list[Event]:
    message = body["message"]
    at = epoch_ms(message, "timestamp")
    match kind:
        case "status-update":
            # The embedded call's status can be stale, so only the message's own counts.
            status = required_text(body, "message", "status")
            if status == "in-progress":
                return [_started(message, at)]
            return _ended(message, at) if status == "ended" else []
        case "transcript" | 'transcript[transcriptType="final"]':
            words = required_text(body, "message", "transcript").strip()
            final = text(message, "transcriptType") != "partial"
            return [Speech(role=_role(body), text=words, final=final, at=at)] if words else []
        case "speech-update":
            return [Speaking(role=_role(body), active=text(message, "status") == "started", at=at)]
        case "user-interrupted":
            return [Interrupted(at=at)]
        case "tool-calls":
            return [*_tool_calls(message, at)]
        case "conversation-update":
            for name in ("messages", "messagesOpenAIFormatted"):
                if not isinstance(message.get(name), list | None):
                    raise Malformed(f"message.{name} must be a list")
    return [] if kind in _NOTHING_TO_LEARN else [Unrecognised(name=kind)]


def _role(body: dict[str, Any]) -> Role:
    role = ROLES.get(required_text(body, "message", "role"))
    if role is None:
        raise Malformed('message.role must be "user" or "assistant"')
    return role


def _tool_calls(message: dict[str, Any], at: float | None) -> list[ToolCalled]:
    calls = items(message, "toolCallList") or items(message, "toolCalls")
    if not calls:
        paired = items(message, "toolWithToolCallList")
        calls = [{"name": text(entry, "name"), **mapping(entry, "toolCall")} for entry in paired]
    if not calls and not isinstance(message.get("toolCallList"), list):
        raise Malformed("message.toolCallList must be a list")
    return [event for call in calls if (event := tool_called(call, at=at))]


def tool_reply(body: Any) -> list[Event]:
    """The results in what the operator's server answered to `tool-calls`."""
    request, status = mapping(body, "request", "message"), number(body, "status")
    if text(request, "type") != "tool-calls":
        return []
    if status is not None and 200 <= status < 300:
        return [
            tool_returned(tool_call_id, result)
            for result in items(body, "reply", "results")
            if (tool_call_id := identifier(result, "toolCallId"))
        ]
    cause = text(body, "reply") if status is None else f"The tool server answered HTTP {status:.0f}"
    if status in (408, 504):
        cause = f"{cause}: it timed out"
    return [
        ToolReturned(tool_call_id=call.tool_call_id, name=call.name, result=cause, status="error")
        for call in _tool_calls(request, None)
    ]


def has_native_history(record: Any) -> bool:
    return any(field(item, "secondsFromStart") is not None for item in items(record, "messages"))


def final_record(record: dict[str, Any], state: CallState) -> list[Event]:
    events: list[Event] = [_started(record, iso_time(record, "startedAt"))]
    events += history_events(record, state, is_final=True)
    recording = (
        text(record, "artifact", "recording", "mono", "combinedUrl")
        or text(record, "artifact", "recording", "stereoUrl")
        or text(record, "artifact", "recordingUrl")
    )
    if recording:
        events.append(RecordingAvailable(url=recording))
    return events + _ended(record, iso_time(record, "endedAt") or epoch_ms(record, "timestamp"))


def _started(message: dict[str, Any], at: float | None) -> CallStarted:
    call = mapping(message, "call")
    return CallStarted(
        at=at,
        caller_number=text(message, "customer", "number") or text(call, "customer", "number"),
        agent_number=text(message, "phoneNumber", "number") or text(call, "phoneNumber", "number"),
    )


def _ended(message: dict[str, Any], at: float | None) -> list[Event]:
    reason = text(message, "endedReason")
    # Vapi has no error message: a fault shows only in this open-ended reason.
    if reason and ("error" in reason or "failed" in reason):
        return [PlatformError(message=reason), CallEnded(at=at, reason=reason)]
    return [CallEnded(at=at, reason=reason)]
