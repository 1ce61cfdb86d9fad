"""Pipecat has no wire format. The client reports its frames and turns, under Pipecat's names for them."""

from typing import Any

from adapters.base import Message
from adapters.capabilities import Capabilities, Cell, Features
from adapters.guides.frameworks import PIPECAT
from adapters.in_process import InProcess, epoch, required_id
from adapters.payload import field, identifier, iso_time, required_text, text, tool_arguments
from reducer.events import (
    CallEnded,
    CallStarted,
    Event,
    PlatformError,
    Role,
    Speaking,
    Speech,
    ToolCalled,
    ToolReturned,
    Unrecognised,
)
from reducer.state import CallState

_SPEAKING: dict[str, tuple[Role, bool]] = {
    "UserStartedSpeakingFrame": ("caller", True),
    "UserStoppedSpeakingFrame": ("caller", False),
    "BotStartedSpeakingFrame": ("agent", True),
    "BotStoppedSpeakingFrame": ("agent", False),
}


class Pipecat(InProcess):
    name = "pipecat"
    guide = PIPECAT
    capabilities = Capabilities(
        title="Pipecat",
        features=Features(
            way_in=Cell("`supervise(worker, ...)`", "sdk"),
            speech=Cell("final, and the caller's partials", "sdk"),
            interruptions=Cell("yes, cut to what was delivered", "sdk"),
            tool_results=Cell("yes", "sdk"),
            whisper=Cell("a developer message in the context", "sdk"),
            confirmation=Cell("when a model request holds it", "sdk"),
            preamble=Cell("added to the system instruction", "sdk"),
            signature=Cell(None, "ours"),
            post_call_record=Cell(None, "ours"),
        ),
    )

    def read(self, kind: str, message: Message, state: CallState) -> list[Event]:
        body, at = message.body, epoch(message.body, "at")
        if kind in _SPEAKING:
            role, active = _SPEAKING[kind]
            return [Speaking(role=role, active=active, at=at)]
        match kind:
            case "StartFrame":
                return [CallStarted(at=at)]
            case "InterimTranscriptionFrame":
                return [Speech(role="caller", text=required_text(body, "text"), final=False, at=at)]
            case "user_turn":
                return _turn("caller", body)
            case "assistant_turn":
                return _turn("agent", body)
            case "FunctionCallInProgressFrame":
                called = ToolCalled(
                    tool_call_id=required_id(body, "tool_call_id"),
                    name=required_id(body, "function_name"),
                    arguments=tool_arguments(field(body, "arguments")),
                    at=at,
                )
                return [called]
            case "FunctionCallResultFrame" | "FunctionCallCancelFrame":
                return [_outcome(body, is_cancelled=kind == "FunctionCallCancelFrame")]
            case "ErrorFrame":
                return [PlatformError(message=text(body, "error") or "unknown error", at=at)]
            case "EndFrame" | "CancelFrame":
                usual = "ended" if kind == "EndFrame" else "cancelled"
                return [CallEnded(reason=(text(body, "reason") or usual)[:200], at=at)]
        return [] if kind.endswith("AudioRawFrame") else [Unrecognised(name=kind)]


def _turn(role: Role, body: Any) -> list[Event]:
    """A turn is reported when it is over, and belongs where it began."""
    words, number = (text(body, "content") or "").strip(), identifier(body, "id")
    turn = Speech(
        role=role,
        text=words,
        turn_id=number and f"{role}:{number}",
        at=epoch(body, "started_at") or iso_time(body, "timestamp") or epoch(body, "at"),
        interrupted=field(body, "interrupted") is True,
    )
    return [turn] if words else []


def _outcome(body: Any, *, is_cancelled: bool) -> ToolReturned:
    # A handler that raised has a stock sentence for its result.
    error = text(body, "error")
    is_pending = field(body, "is_final") is False
    return ToolReturned(
        tool_call_id=required_id(body, "tool_call_id"),
        name=identifier(body, "function_name"),
        result=error or field(body, "result"),
        status="cancelled" if is_cancelled else "error" if error else "pending" if is_pending else "ok",
        at=epoch(body, "at"),
    )
