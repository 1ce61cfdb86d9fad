"""Cartesia Line: the messages of its socket, or the events that its SDK makes of them."""

from typing import Any

from adapters.actions import Action
from adapters.base import Message
from adapters.capabilities import Capabilities, Cell, Features
from adapters.cartesia import replies
from adapters.guides.frameworks import CARTESIA
from adapters.in_process import InProcess, required_id
from adapters.payload import field, identifier, items, required_text, text
from adapters.vendor_api import Options
from reducer.decisions import Decision
from reducer.events import (
    CallEnded,
    CallStarted,
    Event,
    PlatformError,
    Speaking,
    Speech,
    ToolCalled,
    ToolReturned,
    Unrecognised,
)
from reducer.state import CallState

_OF_NO_USE = (
    "agent_dtmf_sent",
    "agent_handed_off",
    "agent_send_custom",
    "agent_send_dtmf",
    "agent_text_sent",
    "config",
    "custom",
    "dtmf",
    "log_event",
    "log_message",
    "log_metric",
    "update_call",
    "user_custom_sent",
    "user_dtmf_sent",
)


class Cartesia(InProcess):
    name = "cartesia"
    guide = CARTESIA
    capabilities = Capabilities(
        title="Cartesia Line",
        features=Features(
            way_in=Cell("`supervise(agent, ...)`", "sdk"),
            speech=Cell("the agent's as it is written, the caller's final", "sdk"),
            interruptions=Cell("inferred, cut to what was spoken", "unverified"),
            tool_results=Cell("yes", "sdk"),
            whisper=Cell("a system entry in the next request", "sdk"),
            confirmation=Cell("when a model request holds it", "sdk"),
            preamble=Cell("a system entry in every request", "sdk"),
            signature=Cell(None, "documented"),
            post_call_record=Cell(None, "unverified"),
        ),
    )

    def compile(
        self, whisper_id: str, decision: Decision, state: CallState, options: Options
    ) -> Action | None:
        # A Line agent runs only when Cartesia sends it an event.
        return None if decision.kind == "nudge" else super().compile(whisper_id, decision, state, options)

    def read(self, kind: str, message: Message, state: CallState) -> list[Event]:
        body = message.body
        if kind in ("user_state", "agent_state"):
            edge = "started" if field(body, "value") == "speaking" else "ended"
            kind = kind.replace("state", f"turn_{edge}")
        match kind:
            case "call_started":
                return [CallStarted()]
            case "message" if _is_the_agents(message):
                return replies.written(required_text(body, "content"), state)
            case "agent_send_text":
                return replies.written(required_text(body, "text"), state)
            case "message" | "user_text_sent":
                return _caller_said(body, state)
            case "user_turn_started":
                return [*replies.caller_began(state), Speaking(role="caller", active=True)]
            case "user_turn_ended":
                return [*_caller_turn(body, state), Speaking(role="caller", active=False)]
            case "agent_turn_started":
                return [*replies.playback_began(state), Speaking(role="agent", active=True)]
            case "agent_speech":
                return replies.spoken(required_text(body, "content"), state)
            case "agent_turn_ended":
                words = "".join(text(part, "content") or "" for part in items(body, "content"))
                return [*replies.playback_ended(words, state), Speaking(role="agent", active=False)]
            case "response_end" | "transfer" | "agent_transfer_call":
                return replies.finished(state)
            case "tool_call":
                return [*replies.finished(state), *_tool_line(body, state)]
            case "agent_tool_called" | "agent_tool_returned":
                return [*replies.finished(state), *_tool_event(body, state)]
            case "end_call" | "call_ended":
                return [*replies.finished(state), CallEnded(reason=identifier(body, "reason"))]
            case "error" | "validation_error":
                cause = text(body, "content") or text(body, "error_message") or "unknown error"
                return [PlatformError(message=cause, code=identifier(body, "error_type"))]
        return [] if kind in _OF_NO_USE else [Unrecognised(name=kind)]


def _is_the_agents(message: Message) -> bool:
    """`message` travels both ways, and a merged log does not say which. Its fields do."""
    if "responding_to" in message.body or "interruptible" in message.body:
        return True
    return "event_id" not in message.body and message.direction == "client"


def _caller_said(body: Any, state: CallState) -> list[Event]:
    words, event_id = required_text(body, "content").strip(), identifier(body, "event_id")
    turn_id = event_id and f"caller:{event_id}"
    if not words or turn_id in state.turns:
        return []
    return [Speech(role="caller", text=words, turn_id=turn_id)]


def _caller_turn(body: Any, state: CallState) -> list[Event]:
    """The SDK's end of a turn repeats its texts, which their ids tell from new ones."""
    parts = [part for part in items(body, "content") if text(part, "content") and text(part, "event_id")]
    return [event for part in parts for event in _caller_said(part, state)]


def _tool_event(body: Any, state: CallState) -> list[Event]:
    run_id, name = required_id(body, "tool_call_id"), required_id(body, "tool_name")
    called = ToolCalled(tool_call_id=run_id, name=name, arguments=field(body, "tool_args"))
    if body["type"] == "agent_tool_called":
        return [called]
    return [*([] if run_id in state.runs else [called]), _returned(run_id, field(body, "result"))]


def _tool_line(body: Any, state: CallState) -> list[Event]:
    """A run makes two lines, the first with no result. Neither need have an id."""
    name, arguments, result = required_id(body, "name"), field(body, "arguments"), field(body, "result")
    run_id = identifier(body, "id")
    if run_id is None:
        waiting = [run for run in state.recent_runs() if run.name == name and run.returned is None]
        alike = [run for run in waiting if run.arguments == arguments]
        # Stored arguments may be masked, so a result need not match them.
        if found := alike or (waiting if result is not None else []):
            return [_returned(found[0].id, result)]
        run_id = f"tool:{state.seq}"
    called = ToolCalled(tool_call_id=run_id, name=name, arguments=arguments)
    return [called] if result is None else [called, _returned(run_id, result)]


def _returned(run_id: str, result: Any) -> ToolReturned:
    # The SDK has no error flag: it turns an exception into this prefix.
    raised = isinstance(result, str) and result.startswith("error: ")
    return ToolReturned(tool_call_id=run_id, result=result, status="error" if raised else None)
