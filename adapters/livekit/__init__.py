"""LiveKit Agents: an AgentSession's events as the SDK dumps them, and its history."""

from typing import Any, Literal

from adapters.base import Message, PastCall
from adapters.capabilities import Capabilities, Cell, Features
from adapters.guides.frameworks import LIVEKIT
from adapters.in_process import InProcess, epoch, required_id
from adapters.livekit import history
from adapters.payload import field, identifier, items, mapping, required_text, text
from reducer.events import (
    CallEnded,
    Event,
    PlatformError,
    Role,
    Speaking,
    Speech,
    ToolReturned,
    Unrecognised,
)
from reducer.state import CallState

_STATUSES: dict[str | None, Literal["ok", "error", "cancelled", "pending", "unknown"]] = {
    "done": "ok",
    "error": "error",
    "cancelled": "cancelled",
    "pending": "pending",
}
_OF_NO_USE = (
    "agent_false_interruption",
    "metrics_collected",
    "overlapping_speech",
    "session_usage_updated",
    "speech_created",
)


class LiveKit(InProcess):
    name = "livekit"
    guide = LIVEKIT
    capabilities = Capabilities(
        title="LiveKit Agents",
        features=Features(
            way_in=Cell("`supervise(session, ...)`", "sdk"),
            speech=Cell("final, and the caller's partials", "sdk"),
            interruptions=Cell("yes, cut to what was delivered", "sdk"),
            tool_results=Cell("yes", "sdk"),
            whisper=Cell("a system message in the next request", "sdk"),
            confirmation=Cell("when a model request holds it", "sdk"),
            preamble=Cell("a system message in every request", "sdk"),
            signature=Cell(None, "ours"),
            post_call_record=Cell("session history or report", "sdk"),
        ),
    )

    def call_id(self, message: Message) -> str | None:
        return history.call_id(message.body)

    def parse(self, message: Message, state: CallState) -> list[Event]:
        past = self.read_past_call(message.body)
        return super().parse(message, state) if past is None else past.events

    def read_past_call(self, record: Any) -> PastCall | None:
        return history.past_call(record)

    def read(self, kind: str, message: Message, state: CallState) -> list[Event]:
        body, at = message.body, epoch(message.body, "created_at")
        match kind:
            case "conversation_item_added":
                return history.item_events(mapping(body, "item"))
            case "user_input_transcribed":
                # The turn itself comes as an item, which may join several final transcripts.
                return [Speech(role="caller", text=required_text(body, "transcript"), final=False, at=at)]
            case "user_state_changed":
                return _speaking("caller", body, at)
            case "agent_state_changed":
                return _speaking("agent", body, at)
            case "tool_execution_updated":
                return _tool_update(mapping(body, "update"), at)
            case "function_tools_executed":
                return _tool_batch(body, state)
            case "error":
                cause = text(body, "error", "message") or text(body, "error", "label") or text(body, "error")
                code = identifier(body, "error", "type")
                return [PlatformError(message=cause or "unknown error", code=code, at=at)]
            case "close":
                return [CallEnded(reason=identifier(body, "reason"), at=at)]
        return [] if kind in _OF_NO_USE else [Unrecognised(name=kind)]


def _speaking(role: Role, body: Any, at: float | None) -> list[Event]:
    was, now = (field(body, name) == "speaking" for name in ("old_state", "new_state"))
    return [] if was == now else [Speaking(role=role, active=now, at=at)]


def _tool_update(update: Any, at: float | None) -> list[Event]:
    kind = field(update, "type")
    if kind == "tool_call_started":
        return history.item_events({**mapping(update, "function_call"), "type": "function_call"})
    if kind not in ("tool_call_updated", "tool_call_ended"):
        return []
    status = text(update, "status") if kind == "tool_call_ended" else "pending"
    returned = ToolReturned(
        tool_call_id=required_id(update, "call_id"),
        result=text(update, "message"),
        status=_STATUSES.get(status, "unknown"),
        at=at,
    )
    return [returned]


def _tool_batch(body: Any, state: CallState) -> list[Event]:
    """Only this shows a call that never ran. But it hides exceptions, and takes progress for a result."""
    listed = [
        {**item, "type": kind}
        for kind in ("function_call", "function_call_output")
        for item in items(body, f"{kind}s")
        if isinstance(item, dict)
    ]
    return [
        event
        for item in listed
        for event in history.item_events(item)
        if not (isinstance(event, ToolReturned) and _is_better_known(event, state))
    ]


def _is_better_known(event: ToolReturned, state: CallState) -> bool:
    run = state.runs.get(event.tool_call_id)
    return run is not None and run.status in ("error", "cancelled", "pending")
