"""The frames of the agent socket, in both directions."""

from collections.abc import Callable
from typing import Any

from adapters.deepgram_agent import prompt
from adapters.echo import is_our_note
from adapters.model_socket import remembered, start_once, unanswered, whisper_in
from adapters.payload import field, identifier, items, required_text, text, tool_arguments
from reducer.events import (
    Event,
    Interrupted,
    PlatformError,
    Speaking,
    Speech,
    ToolCalled,
    ToolReturned,
    Unrecognised,
    WhisperUpdated,
)
from reducer.state import CallState

APPLIED = "settings_applied"

_SENDING_AUDIO = "sending_audio"
_NO_ID = "unnamed:"


def parse(frame: Any, state: CallState) -> list[Event]:
    kind = required_text(frame, "type")
    if kind in _UNREAD:
        return []
    if kind not in _READERS:
        return [Unrecognised(name=kind)]
    return [*start_once(state), *_READERS[kind](frame, state)]


def _settings(frame: Any, state: CallState) -> list[Event]:
    """Tool runs that seed the session can back what the agent says in it."""
    seeded = items(frame, "agent", "context", "messages")
    return [*prompt.settings(frame, state), *(event for entry in seeded for event in _history(entry, state))]


def _conversation_text(frame: Any, state: CallState) -> list[Event]:
    role, words = text(frame, "role"), required_text(frame, "content").strip()
    if not words or text(frame, "conversational_behavior") == "backchannel":
        return []
    if role == "assistant":
        return [*remembered(state, _SENDING_AUDIO, True), Speech(role="agent", text=words)]
    if is_our_note(words):
        nudge = whisper_in(words, state)
        return [WhisperUpdated(whisper_id=nudge.id, status="confirmed", silent=False)] if nudge else []
    return (
        [Speaking(role="caller", active=False), Speech(role="caller", text=words)] if role == "user" else []
    )


def _user_started(frame: Any, state: CallState) -> list[Event]:
    events: list[Event] = [Speaking(role="caller", active=True), *remembered(state, _SENDING_AUDIO, None)]
    reply = state.latest_turn("agent")
    return [*events, Interrupted(turn_id=reply.id)] if reply and _SENDING_AUDIO in state.cursor else events


def _audio_done(frame: Any, state: CallState) -> list[Event]:
    return [Speaking(role="agent", active=False), *remembered(state, _SENDING_AUDIO, None)]


def _requested(frame: Any, state: CallState) -> list[Event]:
    return [
        _called(identifier(function, "id") or f"{_NO_ID}{state.seq}.{index}", function)
        for index, function in enumerate(items(frame, "functions"))
        if isinstance(function, dict)
    ]


def _responded(frame: Any, state: CallState) -> list[Event]:
    """The server's own responses may have no id."""
    name, result = identifier(frame, "name"), field(frame, "content")
    run_id = identifier(frame, "id")
    if run_id is None:
        # With nothing unanswered, `History` may have brought this result first.
        same = [run for run in state.recent_runs() if (run.name, run.result) == (name, result)]
        runs = unanswered(state, name) or same[::-1]
        run_id = runs[0].id if runs else f"{_NO_ID}{state.seq}"
    return [ToolReturned(tool_call_id=run_id, name=name, result=result)]


def _cancelled(frame: Any, state: CallState) -> list[Event]:
    """The function may have had its effect already, so the outcome is unknown, not a failure."""
    runs = (state.runs.get(identifier(function, "id") or "") for function in items(frame, "functions"))
    return [ToolReturned(tool_call_id=run.id, status="unknown") for run in runs if run and not run.returned]


def _history(frame: Any, state: CallState) -> list[Event]:
    """Its speech repeats `ConversationText`. Its tool runs fill in whatever we did not see."""
    events: list[Event] = []
    for entry in items(frame, "function_calls"):
        run_id, result = identifier(entry, "id"), field(entry, "response")
        if run_id is None:
            continue
        run = state.runs.get(run_id)
        if run is None:
            wanted = (identifier(entry, "name"), result)
            unnamed = (each for each in state.recent_runs()[::-1] if each.id.startswith(_NO_ID))
            run = next((each for each in unnamed if (each.name, each.result) == wanted), None)
        if run is None or run.called is None:
            events.append(_called(run.id if run else run_id, entry))
        if result is not None and (run is None or run.result is None):
            events.append(ToolReturned(tool_call_id=run_id, result=result, on_record=True))
    return events


def _called(run_id: str, function: Any) -> ToolCalled:
    arguments = tool_arguments(field(function, "arguments"))
    return ToolCalled(tool_call_id=run_id, name=identifier(function, "name") or "", arguments=arguments)


def _problem(frame: Any, state: CallState) -> list[Event]:
    code = text(frame, "code")
    problem = PlatformError(message=text(frame, "description") or "Deepgram reported a problem", code=code)
    return [problem, *prompt.overflowed(state)] if code == "PROMPT_TOO_LONG" else [problem]


_READERS: dict[str, Callable[[Any, CallState], list[Event]]] = {
    "Welcome": lambda frame, state: [],
    "Settings": _settings,
    "SettingsApplied": lambda frame, state: remembered(state, APPLIED, True),
    "UpdateThink": prompt.think_replaced,
    "UpdatePrompt": prompt.update_sent,
    "PromptUpdated": prompt.update_acknowledged,
    "ConversationText": _conversation_text,
    "UserStartedSpeaking": _user_started,
    "AgentStartedSpeaking": lambda frame, state: [Speaking(role="agent", active=True)],
    "AgentAudioDone": _audio_done,
    "FunctionCallRequest": _requested,
    "FunctionCallResponse": _responded,
    "FunctionCallCancelled": _cancelled,
    "History": _history,
    "Error": _problem,
    "Warning": _problem,
}

_UNREAD = frozenset(
    {
        "AgentThinking",
        "ForceEndTurn",
        "FrustrationDetected",
        "InjectAgentMessage",
        "InjectUserMessage",
        "InjectionRefused",
        "KeepAlive",
        "LatencyReport",
        "ListenUpdated",
        "SpeakUpdated",
        "ThinkUpdated",
        "UpdateListen",
        "UpdateSpeak",
        "UpdateThink_Live",
    }
)
