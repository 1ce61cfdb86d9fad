"""Bland's live events: lines of its log, with no type, id or time. The meaning is in how a line begins."""

import json
import re
from http import HTTPStatus
from typing import Any

from adapters.payload import text, tool_arguments
from reducer.events import (
    CallStarted,
    CursorMoved,
    Event,
    PlatformError,
    Speech,
    ToolCalled,
    ToolReturned,
    Unrecognised,
    WhisperUpdated,
)
from reducer.state import CallState

RECORD_STANDS = "record_stands"

# The runs that a response line could belong to, with "" for one that can no longer be named.
_OPEN = "open_tools"
_MOST_OPEN = 8
_LONGEST_JOINED_TURN = 2000
_LONGEST_NAME = 200
_HIDDEN_OBJECT = "[object Object]"
_STATUS = re.compile(r"([1-5][0-9][0-9])\b")
_PHRASES = {status.value: status.phrase for status in HTTPStatus}
_NOTHING_TO_LEARN = ("Call enqueued", "Sending first sentence", "TTS:", "LLM:")


def events(body: dict[str, Any], state: CallState) -> list[Event]:
    line = body["message"].strip()
    head, _, rest = line.partition(":")
    rest = rest.strip()
    match head:
        case "Agent speech" | "Handling user speech" if not rest or RECORD_STANDS in state.cursor:
            return []
        case "Agent speech":
            return [*unanswered_tools(state), _agent_sentence(rest, state)]
        case "Handling user speech":
            return [*unanswered_tools(state), *_moved_on(state), Speech(role="caller", text=rest)]
        case "Executing custom tool" | "Webhook Response" if state.config.tools_report:
            # These lines have no id to join them to the tool server's own report of the same run.
            return []
        case "Executing custom tool":
            return _tool_called(rest, state)
        case "Webhook Response":
            return _response(rest, state)
        case "Storing dynamic data" | "Storing dynamic data messages":
            return _fetched_whispers(rest, state)
    if "error" in (body.get("log_level"), body.get("level"), body.get("category")):
        return [PlatformError(message=line)]
    if line.startswith("Call connected"):
        return [CallStarted()]
    category = text(body, "category") or "other"
    if line.startswith(_NOTHING_TO_LEARN) or category in ("latency", "performance", "queue"):
        return []
    return [Unrecognised(name=f"log:{category}")]


def unanswered_tools(state: CallState) -> list[Event]:
    """No result line is promised, so a tool without one is unknown and not pending. One may still come."""
    return [
        ToolReturned(tool_call_id=run_id, status="unknown")
        for run_id in state.cursor.get(_OPEN, ())
        if run_id and state.runs[run_id].returned is None
    ]


def _agent_sentence(words: str, state: CallState) -> Speech:
    """A turn comes a sentence at a time, until the caller speaks or a tool runs."""
    last = state.latest_turn()
    if last is not None and last.role == "agent" and len(last.text) < _LONGEST_JOINED_TURN:
        places = [place for run in state.recent_runs() for place in (run.called, run.returned) if place]
        if not unanswered_tools(state) and all(place.arrival < last.place.arrival for place in places):
            return Speech(role="agent", text=f"{last.text} {words}", turn_id=last.id)
    return Speech(role="agent", text=words, turn_id=f"line:{state.seq}")


def _moved_on(state: CallState) -> list[Event]:
    """Once the agent has answered and the caller replied, a response belongs to something else."""
    agent = state.latest_turn("agent")
    if _OPEN not in state.cursor or agent is None or agent.reading.asks_to_wait:
        return []
    runs = [state.runs[run_id] for run_id in state.cursor[_OPEN] if run_id]
    return [] if any(run.place.arrival > agent.place.arrival for run in runs) else [CursorMoved(name=_OPEN)]


def _tool_called(rest: str, state: CallState) -> list[Event]:
    name, _, arguments = rest.partition(" with input:")
    run_id = f"line:{state.seq}"
    waiting = state.cursor.get(_OPEN, [])
    return [
        *(unanswered_tools(state) if len(waiting) >= _MOST_OPEN else ()),
        ToolCalled(tool_call_id=run_id, name=name.strip()[:_LONGEST_NAME], arguments=_value(arguments)),
        CursorMoved(name=_OPEN, value=[*waiting[1 - _MOST_OPEN :], run_id]),
    ]


def _response(rest: str, state: CallState) -> list[Event]:
    """A response names no tool, so it counts only when exactly one is open."""
    waiting, status = state.cursor.get(_OPEN, []), _STATUS.match(rest)
    if not waiting:
        return []
    closed = CursorMoved(name=_OPEN, value=[""] * (len(waiting) - 1) or None)
    if len(waiting) > 1 or not waiting[0] or status is None:
        return [*unanswered_tools(state), closed]
    run, code = state.runs[waiting[0]], int(status[1])
    if 200 <= code < 300:
        data = _value(rest.partition("Webhook Response Data:")[2].partition("| Response Time:")[0])
        return [ToolReturned(tool_call_id=run.id, result=data, status="unknown"), closed]
    cause = f"HTTP {code} {_PHRASES.get(code, '')}".strip()
    return [ToolReturned(tool_call_id=run.id, result=cause, status="error"), closed]


def _value(written: str) -> Any:
    return None if written.strip() == _HIDDEN_OBJECT else tool_arguments(written.strip())


def _fetched_whispers(stored: str, state: CallState) -> list[Event]:
    return [
        WhisperUpdated(whisper_id=whisper.id, status="confirmed")
        for whisper in state.whispers_in_order()
        if whisper.status in ("issued", "sent")
        and json.dumps(whisper.decision.text, ensure_ascii=False)[1:-1] in stored
    ]
