"""Frames of the conversation socket and of the monitor socket, which are read alike."""

from itertools import count
from typing import Any, Literal

from msgspec.structs import replace

from adapters.base import Malformed, Message
from adapters.echo import is_our_note
from adapters.payload import field, identifier, mapping, number, required_text, text, tool_arguments
from reducer.events import (
    CallStarted,
    CursorMoved,
    Event,
    Interrupted,
    PlatformError,
    Role,
    SightLearned,
    Speech,
    ToolCalled,
    ToolReturned,
    Unrecognised,
)
from reducer.records import Turn
from reducer.redaction import redact_event
from reducer.redaction.personal.likeness import compare, could_be
from reducer.redaction.personal.masks import holds_mask
from reducer.state import CallState
from reducer.truth.tools import describe_tool

SOCKET = "socket"

_TOOL_RESPONSES = ("agent_tool_response", "agent_tool_response_full_payload")
_MOST_TURNS_PER_EVENT_ID = 64
_NOTHING_TO_LEARN = frozenset(
    {
        "agent_chat_response_part",
        "agent_reasoning_response_part",
        "agent_response_complete",
        "agent_response_metadata",
        "agent_speaker",
        "asr_initiation_metadata",
        "audio",
        "context_usage",
        "contextual_update",
        "conversation_initiation_client_data",
        "dtmf_request",
        "feedback",
        "guardrail_triggered",
        "internal_tentative_agent_response",
        "internal_turn_probability",
        "mcp_connection_status",
        "mcp_tool_approval_result",
        "ping",
        "pong",
        "user_activity",
        "user_audio_chunk",
        "vad_score",
    }
)


def frame(kind: str, message: Message, state: CallState) -> list[Event]:
    if kind in _NOTHING_TO_LEARN:
        return []
    events = _events(kind, message.body, state)
    if events is None:
        return [Unrecognised(name=kind)]
    # The post-call record has all of it, and a frame that comes after would only double it.
    return (
        [] if state.history_count else [*_learned(message, _shows_tools(kind, events, state), state), *events]
    )


def _shows_tools(kind: str, events: list[Event], state: CallState) -> bool:
    """Server tools can stay hidden while client and MCP tools show. Those count if the agent acts by them."""
    if kind in _TOOL_RESPONSES:
        return True
    for event in events:
        if isinstance(event, ToolReturned) and event.status != "unknown":
            run = state.runs.get(event.tool_call_id)
            return (run.profile if run else describe_tool(event.name or "", state.config.tools)).writes
    return False


def _learned(message: Message, shows_tools: bool, state: CallState) -> list[Event]:
    # The monitor may join after the opening frame.
    events: list[Event] = [] if state.started else [CallStarted()]
    is_monitor = message.channel == "dialled"
    socket = "dialled" if is_monitor else "stream"
    if state.cursor.get(SOCKET) not in (socket, "stream"):
        events.append(CursorMoved(name=SOCKET, value=socket))
    sight = replace(
        state.sight,
        tool_results=state.sight.tool_results or shows_tools,
        # The monitor may deliver out of order.
        results_trail_speech=state.sight.results_trail_speech or is_monitor,
    )
    return events if sight == state.sight else [*events, SightLearned(sight=sight)]


def _events(kind: str, body: dict[str, Any], state: CallState) -> list[Event] | None:
    match kind:
        case "conversation_initiation_metadata":
            return []
        case "tentative_user_transcript":
            words = required_text(body, "tentative_user_transcription_event", "user_transcript").strip()
            position = _position(body["tentative_user_transcription_event"], state, opens=True)
            return [Speech(role="caller", text=words, final=False, position=position)] if words else []
        case "user_transcript":
            words = required_text(body, "user_transcription_event", "user_transcript").strip()
            latest = state.latest_turn()
            if latest and latest.id.startswith("typed:") and _says(latest, words, state):
                return []
            return _turn("caller", words, body["user_transcription_event"], state)
        case "user_message":
            words = (text(body, "text") or "").strip()
            typed = Speech(role="caller", text=words, turn_id=f"typed:{state.seq}")
            return [typed] if words and not is_our_note(words) else []
        case "agent_response":
            words = required_text(body, "agent_response_event", "agent_response").strip()
            return _turn("agent", words, body["agent_response_event"], state)
        case "agent_response_correction":
            return _correction(body, state)
        case "interruption":
            return [_interruption(number(body, "interruption_event", "event_id"), state)]
        case "error" | "client_error":
            error = mapping(body, "error_event")
            cause = text(error, "message") or text(error, "reason") or text(error, "error_type")
            return [
                PlatformError(message=cause or "an error with no message", code=identifier(error, "code"))
            ]
        case "agent_tool_request" | "client_tool_call" | "mcp_tool_call":
            return _tool_call(kind, mapping(body, kind), state)
        case "agent_tool_response" | "agent_tool_response_full_payload":
            data = mapping(body, kind)
            return [_returned(data, field(data, "full_tool_result"), _status(data), state)]
        case "client_tool_result":
            return [_returned(body, field(body, "result"), _status(body), state)]
    return None


def _position(data: Any, state: CallState, *, opens: bool = False) -> float | None:
    """A caller's turn and all that answers it share an `event_id`. Within one, only arrival tells."""
    event_id = number(data, "event_id")
    if event_id is None:
        return None
    return event_id if opens else event_id + (state.seq + 1) / 1e7


def _says(turn: Turn, words: str, state: CallState) -> bool:
    """Σ holds a turn with its card numbers masked, and perhaps other details."""
    if could_be(turn.text, words):
        return True
    masked = redact_event(Speech(role=turn.role, text=words, turn_id=turn.id), state)
    return isinstance(masked, Speech) and could_be(turn.text, masked.text)


def _opens(words: str, stored: str) -> bool:
    return compare(stored, words) in ("same", "longer") if holds_mask(stored) else words.startswith(stored)


def _turn(role: Role, words: str, data: Any, state: CallState) -> list[Event]:
    """One `event_id` can cover several turns, so a redelivery is known by that and its words."""
    if not words or (role == "caller" and is_our_note(words)):
        return []
    if (event_id := identifier(data, "event_id")) is None:
        return [Speech(role=role, text=words)]
    for nth in count():
        turn_id = f"{role}:{event_id}:{nth}"
        if nth == _MOST_TURNS_PER_EVENT_ID:
            return [Speech(role=role, text=words)]
        if (known := state.turns.get(turn_id)) is None:
            break
        is_cut_from_it = known.revision and _opens(words, known.text.rstrip(".…-— "))
        if is_cut_from_it or _says(known, words, state):
            return []
    position = _position(data, state, opens=role == "caller")
    return [Speech(role=role, text=words, turn_id=turn_id, position=position)]


def _correction(body: dict[str, Any], state: CallState) -> list[Event]:
    """What the caller heard before cutting in replaces the response, which it may overtake."""
    heard = required_text(body, "agent_response_correction_event", "corrected_agent_response").strip()
    data = body["agent_response_correction_event"]
    original = (text(data, "original_agent_response") or "").strip()
    turns = _agent_turns(state)
    for turn in turns:
        if _says(turn, heard if turn.revision else original or turn.text, state):
            return [Speech(role="agent", text=heard, turn_id=turn.id, revision=1, interrupted=True)]
    if turns and not turns[0].revision and heard and turns[0].text.startswith(heard.rstrip(".…-— ")):
        return [Speech(role="agent", text=heard, turn_id=turns[0].id, revision=1, interrupted=True)]
    return [
        replace(speech, text=heard, revision=1, interrupted=True)
        for speech in _turn("agent", original or heard, data, state)
    ]


def _interruption(event_id: float | None, state: CallState) -> Interrupted:
    for turn in _agent_turns(state):
        if event_id is None or turn.place.position is None or turn.place.position < event_id + 1:
            return Interrupted(turn_id=turn.id)
    return Interrupted()


def _agent_turns(state: CallState) -> list[Turn]:
    """The latest first."""
    return [turn for name in reversed(state.recent_turns) if (turn := state.turns[name]).role == "agent"]


def _tool_call(kind: str, data: dict[str, Any], state: CallState) -> list[Event]:
    tool_call_id = _tool_call_id(data)
    run = state.runs.get(tool_call_id)
    events: list[Event] = [
        ToolCalled(
            tool_call_id=tool_call_id,
            name=text(data, "tool_name") or "",
            arguments=tool_arguments(field(data, "parameters")),
            position=None if run and run.called else _position(data, state),
        )
    ]
    if text(data, "state") == "success":
        events.append(_returned(data, _mcp_result(field(data, "result")), "ok", state))
    elif text(data, "state") == "failure":
        events.append(_returned(data, field(data, "error_message"), "error", state))
    elif kind == "client_tool_call" and field(data, "expects_response") is False:
        events.append(_returned(data, None, "unknown", state))
    return events


def _mcp_result(result: Any) -> Any:
    """A result is a list of content blocks, and the tool's own answer is in their text."""
    blocks = [text(block, "text") for block in result] if isinstance(result, list) else []
    return "\n".join(filter(None, blocks)) or result


Status = Literal["ok", "error", "cancelled", "unknown"]


def _status(data: Any) -> Status | None:
    status = text(data, "status")
    if field(data, "is_error") is True or field(data, "is_blocked") is True or status in ("error", "blocked"):
        return "error"
    if field(data, "is_called") is False or status == "skipped":
        return "cancelled"
    return "ok" if field(data, "is_error") is False or status == "success" else None


def _returned(data: Any, result: Any, status: Status | None, state: CallState) -> ToolReturned:
    tool_call_id = _tool_call_id(data)
    run = state.runs.get(tool_call_id)
    return ToolReturned(
        tool_call_id=tool_call_id,
        name=text(data, "tool_name"),
        result=result,
        status=status,
        position=None if run and run.returned else _position(data, state),
    )


def _tool_call_id(data: Any) -> str:
    if (tool_call_id := identifier(data, "tool_call_id")) is None:
        raise Malformed("a tool event must have a tool_call_id")
    return tool_call_id
