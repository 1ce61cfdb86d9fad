"""From a frame's type to its reader."""

from collections.abc import Callable
from typing import Any

from adapters.base import Message
from adapters.model_socket import remembered, start_once, whisper_in
from adapters.payload import field, identifier, items, mapping, required_text, text
from adapters.realtime import sip, speech, tools
from adapters.realtime.dialect import Dialect
from reducer.events import Event, PlatformError, Unrecognised, WhisperUpdated
from reducer.state import CallState

CONFIGURED = "configured"

_ASIDES = "asides"
_MOST_ASIDES = 8
_HARMLESS_ERRORS = ("response_cancel_not_active", "conversation_already_has_active_response")

Reader = Callable[[dict[str, Any], CallState, Dialect], list[Event]]


def parse(message: Message, state: CallState, dialect: Dialect) -> list[Event]:
    if message.channel == "relay_reply":
        return []
    frame = message.body
    kind = required_text(frame, "type")
    if kind == sip.INCOMING:
        return [sip.incoming_call(frame)]
    if kind in _UNREAD:
        return []
    if kind not in _READERS:
        return [Unrecognised(name=kind)]
    response_id = identifier(frame, "response_id") or identifier(frame, "response", "id")
    if response_id in state.cursor.get(_ASIDES, ()):
        return []
    return [*start_once(state), *_READERS[kind](frame, state, dialect)]


def _session_updated(frame: dict[str, Any], state: CallState, dialect: Dialect) -> list[Event]:
    return remembered(state, CONFIGURED, True)


def _item_requested(frame: dict[str, Any], state: CallState, dialect: Dialect) -> list[Event]:
    """The client's own frame. A message is read from the server's answer, which gives it an id."""
    return tools.item(mapping(frame, "item"), state)


def _conversation_item(frame: dict[str, Any], state: CallState, dialect: Dialect) -> list[Event]:
    item = mapping(frame, "item")
    if text(item, "role") is None:
        return tools.item(item, state)
    whisper = state.whispers.get(identifier(item, "id") or "") or whisper_in(speech.written(item), state)
    if whisper is not None and item["role"] != "assistant":
        return [WhisperUpdated(whisper_id=whisper.id, status="confirmed")]
    if dialect.created_is_replay and frame["type"] == "conversation.item.created":
        return []
    return speech.conversation_item(item, state)


def _response_created(frame: dict[str, Any], state: CallState, dialect: Dialect) -> list[Event]:
    """Text that is asked for outside the conversation, such as a classification, is said to nobody."""
    response = mapping(frame, "response")
    is_outside = "conversation_id" in response and response["conversation_id"] is None
    is_text = (response.get("output_modalities") or response.get("modalities")) == ["text"]
    response_id = identifier(response, "id")
    if not (is_outside and is_text and response_id):
        return []
    return remembered(state, _ASIDES, [*state.cursor.get(_ASIDES, ()), response_id][-_MOST_ASIDES:])


def _output_item(frame: dict[str, Any], state: CallState, dialect: Dialect) -> list[Event]:
    item = mapping(frame, "item")
    if frame["type"] == "response.output_item.added":
        return tools.announced(item, state)
    return speech.reply_item(item, frame, state) if speech.is_reply(item) else tools.item(item, state)


def _response_done(frame: dict[str, Any], state: CallState, dialect: Dialect) -> list[Event]:
    response = mapping(frame, "response")
    events = speech.response_done(response, state, dialect)
    for item in items(response, "output"):
        events += tools.item(mapping(item), state)
    if response.get("status") == "failed":
        events.append(_problem(field(response, "status_details", "error"), "a response failed"))
    return events


def _transcription_failed(frame: dict[str, Any], state: CallState, dialect: Dialect) -> list[Event]:
    return [_problem(frame.get("error"), "the caller's speech could not be transcribed")]


def _error(frame: dict[str, Any], state: CallState, dialect: Dialect) -> list[Event]:
    problem = _problem(frame.get("error"), text(frame, "message") or "the platform reported an error")
    refused = text(frame, "error", "event_id")
    if refused is not None and refused in state.whispers:
        return [
            problem,
            WhisperUpdated(whisper_id=refused, status="failed", detail="the platform refused it"),
        ]
    return [] if problem.code in _HARMLESS_ERRORS else [problem]


def _problem(error: Any, otherwise: str) -> PlatformError:
    return PlatformError(
        message=text(error, "message") or text(error) or otherwise,
        code=text(error, "code") or text(error, "type"),
    )


_CALLER = "conversation.item.input_audio_transcription"
_AGENT = (
    "response.output_audio_transcript",
    "response.audio_transcript",
    "response.output_text",
    "response.text",
)

_READERS: dict[str, Reader] = {
    "session.created": lambda *_: [],
    "conversation.created": lambda *_: [],
    "session.updated": _session_updated,
    "conversation.item.create": _item_requested,
    "conversation.item.added": _conversation_item,
    "conversation.item.created": _conversation_item,
    "conversation.item.done": _conversation_item,
    "conversation.item.truncate": speech.truncated,
    "conversation.item.truncated": speech.truncated,
    "input_audio_buffer.speech_started": speech.caller_started,
    "input_audio_buffer.speech_stopped": speech.caller_stopped,
    "input_audio_buffer.committed": speech.caller_committed,
    f"{_CALLER}.delta": speech.caller_delta,
    f"{_CALLER}.updated": speech.caller_transcript,
    f"{_CALLER}.completed": speech.caller_transcript,
    f"{_CALLER}.failed": _transcription_failed,
    **{f"{prefix}.delta": speech.agent_delta for prefix in _AGENT},
    **{f"{prefix}.done": speech.agent_done for prefix in (*_AGENT, "response.content_part")},
    **{f"output_audio_buffer.{change}": speech.playback for change in ("started", "stopped", "cleared")},
    "response.created": _response_created,
    "response.output_item.added": _output_item,
    "response.output_item.done": _output_item,
    "response.done": _response_done,
    "response.function_call_arguments.done": tools.arguments_done,
    "response.mcp_call_arguments.done": tools.arguments_done,
    "response.mcp_call.completed": tools.hosted_call_over,
    "response.mcp_call.failed": tools.hosted_call_over,
    "error": _error,
}

_UNREAD = frozenset(
    {
        "ping",
        "rate_limits.updated",
        "session.update",
        "transcription_session.update",
        "transcription_session.updated",
        f"{_CALLER}.segment",
        *(f"conversation.item.{verb}" for verb in ("delete", "deleted", "retrieve", "retrieved")),
        *(f"input_audio_buffer.{verb}" for verb in ("append", "clear", "cleared", "commit")),
        "input_audio_buffer.dtmf_event_received",
        "input_audio_buffer.timeout_triggered",
        "output_audio_buffer.clear",
        *(f"mcp_list_tools.{status}" for status in ("in_progress", "completed", "failed")),
        *(f"response.{audio}.{part}" for audio in ("audio", "output_audio") for part in ("delta", "done")),
        *(f"response.backchannel.{part}" for part in ("audio.delta", "audio.done", "skipped")),
        "response.cancel",
        "response.create",
        "response.content_part.added",
        "response.function_call_arguments.delta",
        "response.mcp_call_arguments.delta",
        "response.mcp_call.in_progress",
    }
)
