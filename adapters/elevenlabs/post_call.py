"""The record of a whole conversation, from a post-call webhook or from the API."""

from collections import defaultdict, deque
from typing import Any, Literal

from msgspec.structs import replace

from adapters.base import Malformed
from adapters.echo import confirmations, is_our_note
from adapters.history import HistoryItem, news_in_history
from adapters.monitoring import give_way_to_record
from adapters.payload import field, identifier, items, mapping, number, plausible_time, text, tool_arguments
from reducer.config import Sight
from reducer.events import (
    CallEnded,
    CallStarted,
    Event,
    PlatformError,
    RecordingAvailable,
    Role,
    SightLearned,
    Speech,
    ToolCalled,
    ToolReturned,
)
from reducer.state import CallState

WEBHOOKS = ("post_call_transcription", "post_call_audio", "call_initiation_failure")

_ROLES: dict[str | None, Role] = {"user": "caller", "agent": "agent"}


def webhook(kind: str, body: dict[str, Any], state: CallState) -> list[Event]:
    data = body.get("data")
    if not isinstance(data, dict):
        raise Malformed("data must be an object")
    if kind == "post_call_transcription":
        return final_record(data, state)
    if kind == "post_call_audio":
        url = text(data, "audio_url")
        return [RecordingAvailable(url=url)] if url else []
    reason = text(data, "failure_reason") or "the call could not be placed"
    return [PlatformError(message=reason), CallEnded(reason=reason)]


def conversation_in(record: Any) -> dict[str, Any] | None:
    if text(record, "type") == "post_call_transcription":
        return mapping(record, "data")
    is_conversation = field(record, "metadata", "start_time_unix_secs") is not None or any(
        field(turn, "time_in_call_secs") is not None for turn in items(record, "transcript")
    )
    return mapping(record) if is_conversation else None


def final_record(conversation: dict[str, Any], state: CallState) -> list[Event]:
    if not isinstance(conversation.get("transcript"), list | None):
        raise Malformed("transcript must be a list")
    metadata = mapping(conversation, "metadata")
    began = plausible_time(number(metadata, "start_time_unix_secs"))
    events: list[Event] = [
        CallStarted(
            at=began,
            caller_number=text(metadata, "phone_call", "external_number"),
            agent_number=text(metadata, "phone_call", "agent_number"),
        ),
        *_transcript(items(conversation, "transcript"), began, state),
    ]
    if error := mapping(metadata, "error"):
        cause = text(error, "reason") or "the conversation failed"
        events.append(PlatformError(message=cause, code=identifier(error, "code")))
    ended_at = _moment(began, number(metadata, "call_duration_secs"))
    return [*events, CallEnded(at=ended_at, reason=text(metadata, "termination_reason") or None)]


def _transcript(turns: list[Any], began: float | None, state: CallState) -> list[Event]:
    history: list[HistoryItem] = []
    echoes = []
    for index, turn in enumerate(turns):
        role, words = _ROLES.get(text(turn, "role")), (text(turn, "message") or "").strip()
        at = _moment(began, number(turn, "time_in_call_secs"))
        tools = _tools(turn, index, at)
        if field(turn, "contextual_update_info") or (role != "agent" and is_our_note(words)):
            echoes.append(words)
        elif role and words:
            # Words beside a result are taken to answer it; words beside a call alone lead up to it.
            is_answer = any(isinstance(tool, ToolReturned) for tool in tools)
            history.append(
                Speech(
                    role=role,
                    text=words,
                    at=at,
                    interrupted=field(turn, "interrupted") is True,
                    position=index + 0.5 if is_answer else index,
                    on_record=True,
                )
            )
        history += tools
    if not history:
        return []
    news = news_in_history(_joined_to_live_runs(history, state), (float(len(turns)),), state)
    sight = [] if state.learned_sight == Sight() else [SightLearned(sight=Sight())]
    return [*give_way_to_record(state), *news, *sight, *confirmations(echoes, state)]


def _tools(turn: Any, position: int, at: float | None) -> list[HistoryItem]:
    calls: list[HistoryItem] = [
        ToolCalled(
            tool_call_id=request_id,
            name=text(call, "tool_name") or "",
            arguments=tool_arguments(field(call, "params_as_json")),
            at=at,
            position=position,
            on_record=True,
        )
        for call in items(turn, "tool_calls")
        if (request_id := identifier(call, "request_id"))
    ]
    return calls + [
        ToolReturned(
            tool_call_id=request_id,
            name=text(result, "tool_name"),
            result=field(result, "result_value") or field(result, "raw_error_message") or None,
            status=_status(result),
            at=at,
            position=position,
            on_record=True,
        )
        for result in items(turn, "tool_results")
        if (request_id := identifier(result, "request_id"))
    ]


def _status(result: Any) -> Literal["ok", "error", "cancelled"] | None:
    """A lite payload leaves out whatever is false, so a missing flag vouches for nothing."""
    if field(result, "is_error") is True or field(result, "is_blocked") is True:
        return "error"
    was_called = field(result, "tool_has_been_called")
    if was_called is False:
        return "cancelled"
    return "ok" if was_called is True or field(result, "is_error") is False else None


def _joined_to_live_runs(history: list[HistoryItem], state: CallState) -> list[HistoryItem]:
    """A `request_id` may not be the live `tool_call_id`. Runs of one tool are then paired in their order."""
    tools = [item for item in history if not isinstance(item, Speech)]
    recorded = {tool.tool_call_id for tool in tools}
    unpaired: defaultdict[str | None, deque[str]] = defaultdict(deque)
    for run in sorted(state.runs.values(), key=lambda run: run.place.arrival):
        if run.id not in recorded:
            unpaired[run.name].append(run.id)
    live_ids: dict[str, str] = {}
    for tool in tools:
        if tool.tool_call_id not in state.runs and tool.tool_call_id not in live_ids and unpaired[tool.name]:
            live_ids[tool.tool_call_id] = unpaired[tool.name].popleft()

    answered = {tool.tool_call_id for tool in tools if isinstance(tool, ToolReturned)}
    joined: list[HistoryItem] = []
    for item in history:
        if isinstance(item, Speech):
            joined.append(item)
            continue
        run_id = live_ids.get(item.tool_call_id, item.tool_call_id)
        joined.append(replace(item, tool_call_id=run_id))
        if item.tool_call_id not in answered and (live := state.runs.get(run_id)) and live.returned:
            # This moves a result that was only seen live to its call's place, and yields to what it said.
            joined.append(
                ToolReturned(tool_call_id=run_id, status="pending", position=item.position, on_record=True)
            )
    return joined


def _moment(began: float | None, seconds: float | None) -> float | None:
    return None if began is None or seconds is None else plausible_time(began + seconds)
