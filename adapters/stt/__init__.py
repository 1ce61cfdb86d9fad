"""Raw transcription. It has no tools and no way to the agent: the host reports the one and is the other."""

from typing import Any

from msgspec.structs import replace

from adapters.actions import Action, Frame, Pull
from adapters.base import Adapter, Malformed, Message, SignedRequest
from adapters.capabilities import Capabilities, Cell, Features
from adapters.generic import Generic
from adapters.guides.own_stack import STT
from adapters.payload import field, identifier, required_text, text
from adapters.stt import deepgram, twilio, whole_turns
from adapters.vendor_api import Options
from reducer.config import Sight
from reducer.decisions import Decision
from reducer.events import (
    CallStarted,
    CursorMoved,
    Event,
    PlatformError,
    Role,
    SightLearned,
    ToolCalled,
    ToolReturned,
)
from reducer.state import CallState

_ON_STREAM = "on_stream"
_ROLES: dict[str, Role] = {"caller": "caller", "user": "caller", "agent": "agent", "assistant": "agent"}
_NOTHING_TO_LEARN = frozenset(
    {
        "Configure",
        "ConfigureFailure",
        "ConfigureSuccess",
        "Connected",
        "Finalize",
        "ForceEndTurn",
        "ForceEndpoint",
        "Heartbeat",
        "KeepAlive",
        "LLMGatewayResponse",
        "Silence",
        "SpeakerRevision",
        "Terminate",
        "Termination",
        "UpdateConfiguration",
        "Warning",
    }
)


class Stt(Adapter[Options]):
    name = "stt"
    guide = STT
    capabilities = Capabilities(
        title="Raw speech-to-text",
        features=Features(
            way_in=Cell("stream; webhook for Twilio", "ours"),
            speech=Cell("partial and final", "sdk"),
            interruptions=Cell(None, "sdk"),
            tool_results=Cell("as your application reports them", "ours"),
            whisper=Cell("handed to your application", "ours"),
            confirmation=Cell(None, "ours"),
            preamble=Cell("as a whisper", "ours"),
            signature=Cell("Twilio's", "sdk"),
            post_call_record=Cell(None, "documented"),
        ),
        sight=Sight(tool_results=False, results_trail_speech=True),
    )
    options_type = Options

    def call_id(self, message: Message) -> str | None:
        return identifier(message.body, "CallSid") or identifier(message.body, "call_id")

    def parse(self, message: Message, state: CallState) -> list[Event]:
        body = message.body
        if field(body, "CallSid") is not None or field(body, "TranscriptionEvent") is not None:
            events = twilio.events(body)
        else:
            events = _socket_events(required_text(body, "type"), body, state)
        # A transcription socket has no message that starts a call.
        if not state.started and not any(isinstance(event, CallStarted) for event in events):
            events.insert(0, CallStarted())
        if message.channel == "stream" and _ON_STREAM not in state.cursor:
            events.insert(0, CursorMoved(name=_ON_STREAM, value=True))
        return events

    def compile(
        self, whisper_id: str, decision: Decision, state: CallState, options: Options
    ) -> Action | None:
        if _ON_STREAM in state.cursor:
            return Frame(
                {"type": decision.kind, "id": whisper_id, "text": decision.text, "reason": decision.reason}
            )
        return None if decision.kind == "nudge" else Pull()

    def verify(self, request: SignedRequest, secret: str, options: Options) -> None:
        twilio.verify(request, secret)

    def decode_webhook(self, body: bytes, content_type: str) -> Any | None:
        is_json = body.lstrip()[:1] in (b"{", b"[")
        is_form = "x-www-form-urlencoded" in content_type.lower() or b"CallSid=" in body
        return twilio.decode_form(body) if is_form and not is_json else None


def _socket_events(kind: str, body: dict[str, Any], state: CallState) -> list[Event]:
    match kind:
        case "Results":
            return deepgram.results(body, _stated_role(body), state)
        case "SpeechStarted":
            return deepgram.speech_started(body, _stated_role(body), state)
        case "UtteranceEnd":
            return deepgram.utterance_end(body, _stated_role(body), state)
        case "Metadata" | "CloseStream":
            return deepgram.stream_closed(_stated_role(body), state)
        case "TurnInfo":
            return whole_turns.flux(body, _stated_role(body) or "caller", state)
        case "Turn":
            return whole_turns.assemblyai(body, _stated_role(body) or "caller", state)
        case "Begin":
            return whole_turns.assemblyai_began(body, _stated_role(body) or "caller")
        case "Error":
            cause = text(body, "description") or text(body, "error") or text(body, "message") or "unknown"
            return [
                PlatformError(message=cause, code=identifier(body, "code") or identifier(body, "error_code"))
            ]
    return [] if kind in _NOTHING_TO_LEARN else _host_events(body, state)


def _stated_role(body: dict[str, Any]) -> Role | None:
    """No vendor says who is speaking, so the host may add a `role` to any message."""
    if body.get("role") is None:
        return None
    role = _ROLES.get(text(body, "role") or "")
    if role is None:
        raise Malformed('role must be "caller" or "agent"')
    return role


def _host_events(body: dict[str, Any], state: CallState) -> list[Event]:
    """Canonical events. They take their place by arrival, as the host's clock is not the audio's."""
    own_fields = {
        name: value for name, value in body.items() if name not in ("control_url", "at", "ended_at")
    }
    events = Generic().parse(Message(own_fields), state)
    if not state.sight.tool_results and any(isinstance(event, ToolCalled | ToolReturned) for event in events):
        events.insert(0, SightLearned(sight=replace(state.sight, tool_results=True)))
    return events
