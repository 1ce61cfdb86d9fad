"""Ultravox's data messages, in either direction."""

from typing import Any

from adapters.base import Malformed
from adapters.echo import is_our_note
from adapters.model_socket import continued, whisper_in
from adapters.payload import identifier, number, required_text, text, tool_arguments
from adapters.ultravox.cursors import INSTRUCTION, LISTED, SPEECH_FROM, remembered
from adapters.ultravox.sight import seeing_all
from reducer.events import (
    CallStarted,
    Event,
    Interrupted,
    Role,
    Speaking,
    Speech,
    SpeechWithdrawn,
    ToolCalled,
    ToolReturned,
    Unrecognised,
    WhisperUpdated,
)
from reducer.state import CallState
from reducer.truth.claims import read_speech

_ROLES: dict[str, Role] = {"user": "caller", "agent": "agent"}
# What is sent to Ultravox as text comes back as a transcript, and is read there.
_NOTHING_TO_LEARN = frozenset(
    {
        "debug",
        "forced_agent_message",
        "hang_up",
        "input_text_message",
        "ping",
        "pong",
        "set_output_medium",
        "user_text_message",
    }
)


def events(frame: dict[str, Any], state: CallState) -> list[Event]:
    match kind := frame["type"]:
        case "call_started":
            return [CallStarted()]
        case "transcript":
            return [] if state.cursor.get(SPEECH_FROM) == "list" else _transcript(frame, state)
        case "state":
            active = text(frame, "state") == "speaking"
            return (
                [] if active == (state.floor.speaker == "agent") else [Speaking(role="agent", active=active)]
            )
        case "playback_clear_buffer":
            return _interruption(state)
        case "client_tool_invocation" | "data_connection_tool_invocation":
            name, arguments = required_text(frame, "toolName"), tool_arguments(frame.get("parameters"))
            return [ToolCalled(tool_call_id=_invocation(frame), name=name, arguments=arguments)]
        case "client_tool_result" | "data_connection_tool_result":
            return [_tool_result(frame)]
    return [] if kind in _NOTHING_TO_LEARN else [Unrecognised(name=kind)]


def is_instruction(words: str) -> bool:
    """Text put in the caller's place, by us or by the operator."""
    return is_our_note(words) or words.lstrip().startswith("<instruction>")


def _transcript(frame: dict[str, Any], state: CallState) -> list[Event]:
    role, ordinal = _ROLES.get(required_text(frame, "role")), number(frame, "ordinal")
    if role is None:
        raise Malformed('role must be "user" or "agent"')
    if ordinal is None:
        raise Malformed("ordinal must be a number")
    turn_id, final = f"ordinal:{ordinal:.0f}", frame.get("final") is True
    known, delta = state.turns.get(turn_id), text(frame, "delta") or ""
    words = text(frame, "text")
    if words is None or (delta and not words):
        if known is not None and known.final:
            return []
        words = continued(known.text if known else "", delta)
    dropped: list[Event] = [SpeechWithdrawn(turn_id=turn_id)] if known else []
    if role == "caller" and (is_instruction(words) or state.cursor.get(INSTRUCTION) == ordinal):
        is_repeat = state.cursor.get(INSTRUCTION) == ordinal and not text(frame, "text")
        return dropped + remembered(INSTRUCTION, ordinal, state) + ([] if is_repeat else _echo(words, state))
    if not words.strip():
        return dropped if final else []
    found = remembered(SPEECH_FROM, "frames", state)
    if role == "agent" and _outruns_the_list(words, known.text if known else "", state):
        found += seeing_all(False, state)
    # A partial keeps its trailing space, which the next delta may rely on.
    words = words.strip() if final else words.lstrip()
    return [*found, Speech(role=role, text=words, final=final, turn_id=turn_id, position=ordinal)]


def _outruns_the_list(words: str, before: str, state: CallState) -> bool:
    """Until the list has reached a new claim, it may lack a tool that ran first."""
    if LISTED not in state.cursor or state.sight.partial:
        return False
    return words.strip() != before.strip() and bool(read_speech(words).claims)


def _echo(words: str, state: CallState) -> list[Event]:
    whisper = whisper_in(words, state)
    if whisper is None or whisper.status not in ("issued", "sent"):
        return []
    return [WhisperUpdated(whisper_id=whisper.id, status="confirmed")]


def _interruption(state: CallState) -> list[Event]:
    turn, last = state.latest_turn("agent"), state.latest_turn()
    if turn is None or (turn.final and not (turn is last and state.floor.speaker == "agent")):
        return [Interrupted()]
    return [Interrupted(turn_id=turn.id)]


def _invocation(frame: dict[str, Any]) -> str:
    invocation = identifier(frame, "invocationId")
    if invocation is None:
        raise Malformed("invocationId must be a string")
    return invocation


def _tool_result(frame: dict[str, Any]) -> ToolReturned:
    error = text(frame, "errorType")
    return ToolReturned(
        tool_call_id=_invocation(frame),
        result=(text(frame, "errorMessage") or error) if error else frame.get("result"),
        status="error" if error else None,
    )
