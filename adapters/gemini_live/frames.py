"""Frames have no type: each key is read, in camelCase or in the SDK's snake_case."""

import re
from collections.abc import Callable
from functools import cache
from typing import Any

from adapters.base import Malformed
from adapters.echo import is_our_note
from adapters.gemini_live.conversation import Conversation
from adapters.model_socket import start_once, unanswered
from adapters.payload import field, identifier, items, text, tool_arguments
from reducer.events import Event, Speaking, ToolCalled, ToolReturned, Unrecognised
from reducer.state import CallState

MODEL = "model"
# Without transcripts we cannot see the model speak, and so cannot tell when it is idle.
UNTRANSCRIBED = "untranscribed"

_REPLIES_IN_TEXT = "replies_in_text"
_MOST_CALLS = 256


def parse(frame: Any, state: CallState) -> list[Event]:
    if not isinstance(frame, dict):
        raise Malformed("a Gemini Live frame must be an object")
    present = [(read, body) for key, read in _READERS.items() if isinstance(body := _get(frame, key), dict)]
    if not present:
        is_known = not frame or any(_get(frame, key) is not None for key in _UNREAD)
        return [] if is_known else [Unrecognised(name=next(iter(frame)))]
    conversation = Conversation(state)
    for read, body in present:
        read(body, conversation)
    return [*start_once(state), *conversation.events] if conversation.events else []


@cache
def _snake_case(key: str) -> str:
    return re.sub("[A-Z]", lambda capital: f"_{capital[0].lower()}", key)


def _get(value: Any, *path: str) -> Any:
    for key in path:
        found = field(value, key)
        value = field(value, _snake_case(key)) if found is None else found
    return value


def _objects(value: Any, key: str) -> list[dict[str, Any]]:
    found = _get(value, key)
    return [each for each in (found if isinstance(found, list) else [found]) if isinstance(each, dict)]


def _functions(body: Any, key: str) -> list[dict[str, Any]]:
    functions = _objects(body, key)
    if len(functions) > _MOST_CALLS:
        raise Malformed(f"{key} may hold at most {_MOST_CALLS} entries")
    return functions


def _text_of(content: Any) -> str:
    return "".join(text(part, "text") or "" for part in _objects(content, "parts") if not part.get("thought"))


def _setup(setup: Any, conversation: Conversation) -> None:
    in_text = items(_get(setup, "generationConfig", "responseModalities")) == ["TEXT"]
    is_transcribed = in_text or _get(setup, "outputAudioTranscription") is not None
    conversation.remember(MODEL, identifier(setup, "model"))
    conversation.remember(_REPLIES_IN_TEXT, in_text or None)
    conversation.remember(UNTRANSCRIBED, None if is_transcribed else True)
    conversation.close("agent")
    conversation.enter("connecting")


def _setup_complete(body: Any, conversation: Conversation) -> None:
    if conversation.phase in (None, "connecting"):
        conversation.rest()


def _client_content(content: Any, conversation: Conversation) -> None:
    """Only the last turn of a completed message is addressed to the model. The rest is history."""
    if _get(content, "turnComplete") is not True:
        return
    for turn in _objects(content, "turns")[-1:]:
        if turn.get("role") in (None, "user"):
            _typed(_text_of(turn), conversation)
    conversation.prompted()


def _realtime_input(body: Any, conversation: Conversation) -> None:
    if words := text(body, "text"):
        _typed(words, conversation)
        conversation.prompted()
    for key, active in (("activityStart", True), ("activityEnd", False)):
        if _get(body, key) is not None:
            _caller_speaking(active, conversation)


def _typed(words: str, conversation: Conversation) -> None:
    if words.strip() and not is_our_note(words):
        conversation.caller_typed(words)


def _voice_activity(body: Any, conversation: Conversation) -> None:
    kind = _get(body, "type") or _get(body, "voiceActivityType")
    if kind in ("ACTIVITY_START", "ACTIVITY_END"):
        _caller_speaking(kind == "ACTIVITY_START", conversation)


def _caller_speaking(active: bool, conversation: Conversation) -> None:
    conversation.events.append(Speaking(role="caller", active=active))
    conversation.prompted()


def _transcripts(content: Any, conversation: Conversation) -> None:
    heard, said = _get(content, "inputTranscription"), _get(content, "outputTranscription")
    if text(_get(content, "interimInputTranscription"), "text"):
        conversation.prompted()
    if fragment := text(heard, "text"):
        conversation.caller_said(fragment)
    if field(heard, "finished") is True:
        conversation.close("caller")
    in_text = _REPLIES_IN_TEXT in conversation.state.cursor
    if fragment := _text_of(_get(content, "modelTurn")) if in_text else text(said, "text"):
        conversation.remember(UNTRANSCRIBED, None)
        conversation.agent_said(fragment)
    if field(said, "finished") is True:
        conversation.close("agent")


def _server_content(content: Any, conversation: Conversation) -> None:
    # Words of the caller's in the same frame as an interruption are the interruption.
    is_cut_first = _get(content, "interrupted") is True and _get(content, "outputTranscription") is None
    if is_cut_first:
        conversation.interrupted()
    _transcripts(content, conversation)
    if _get(content, "interrupted") is True and not is_cut_first:
        conversation.interrupted()
    if _get(content, "generationComplete") is True:
        conversation.generation_complete()
    if _get(content, "turnComplete") is True:
        conversation.turn_complete(more_may_follow=_get(content, "interactionStatus") == "IN_PROGRESS")


def _tool_call(body: Any, conversation: Conversation) -> None:
    for call in _functions(body, "functionCalls"):
        conversation.tool_called()
        conversation.events.append(
            ToolCalled(
                tool_call_id=identifier(call, "id") or f"call:{conversation.state.seq}",
                name=identifier(call, "name") or "",
                arguments=tool_arguments(call.get("args")),
            )
        )


def _tool_response(body: Any, conversation: Conversation) -> None:
    for answer in _functions(body, "functionResponses"):
        if answer.get("scheduling") != "SILENT":
            conversation.tool_answered()
        conversation.events.append(_result(answer, conversation.state))


def _result(answer: dict[str, Any], state: CallState) -> ToolReturned:
    """A call may have come with no id, and the client may then have made one up."""
    run_id, name, response = identifier(answer, "id"), identifier(answer, "name"), answer.get("response")
    if run_id is None or run_id not in state.runs:
        waiting = [run.id for run in unanswered(state, name) if run_id is None or run.id.startswith("call:")]
        run_id = waiting[0] if waiting else run_id or f"result:{state.seq}"
    if field(response, "error"):
        return ToolReturned(tool_call_id=run_id, name=name, result=response, status="error")
    output = field(response, "output")
    return ToolReturned(
        tool_call_id=run_id,
        name=name,
        result=response if output is None else output,
        status="pending" if _get(answer, "willContinue") is True else None,
    )


def _cancellation(body: Any, conversation: Conversation) -> None:
    """The tool may have had its effect already, so the outcome is unknown, not a failure."""
    runs = conversation.state.runs
    for run_id in items(body, "ids"):
        run = runs.get(identifier(run_id) or "")
        if run is not None and run.outcome == "pending":
            conversation.events.append(ToolReturned(tool_call_id=run.id, status="unknown"))


_READERS: dict[str, Callable[[Any, Conversation], None]] = {
    "setup": _setup,
    "setupComplete": _setup_complete,
    "clientContent": _client_content,
    "realtimeInput": _realtime_input,
    "voiceActivity": _voice_activity,
    "serverContent": _server_content,
    "toolCall": _tool_call,
    "toolResponse": _tool_response,
    "toolCallCancellation": _cancellation,
}
_UNREAD = (
    "usageMetadata",
    "goAway",
    "sessionResumptionUpdate",
    "voiceActivityDetectionSignal",
    "contextUpdate",
)
