"""Frames of Retell's monitor socket: items with steady ids, each replacing its earlier self."""

from typing import Any

from adapters.base import Malformed
from adapters.payload import identifier, items, number, text
from adapters.retell.transcript import BEFORE_THE_CALL, closed_turns, echoes, ending, tool_event, utterance
from reducer.events import CallStarted, Event, HistorySeen, Speech, ToolCalled, ToolReturned, Unrecognised
from reducer.state import CallState


def frame(kind: str, body: dict[str, Any], state: CallState) -> list[Event]:
    if kind == "call_ended":
        # The unit of its `event_timestamp` is not documented.
        return [*closed_turns(state), *ending(text(body, "disconnection_reason"), None)]
    if kind not in ("transcript_snapshot", "transcript_updated"):
        return [Unrecognised(name=kind)]
    if not isinstance(body.get("transcripts"), list | None):
        raise Malformed("transcripts must be a list")
    entries = items(body, "transcripts")
    events: list[Event] = [] if state.started else [CallStarted()]
    for entry in items(body, "pre_session_transcripts"):
        events += _tool_news(entry, BEFORE_THE_CALL, state)
    # Once webhooks bring the transcript, theirs is the one that is kept.
    is_leading = not state.history_rank
    if is_leading:
        events += _speech(entries, state)
    for entry in entries:
        events += _tool_news(entry, _position(entry) if is_leading else None, state)
    if kind == "transcript_snapshot" and state.has_gap:
        events.append(HistorySeen(rank=()))
    return events + echoes(entries, state)


def _position(entry: Any) -> float | None:
    """Speech goes just behind a tool item of the same moment, which the agent's words would answer."""
    seconds = number(entry, "time_sec")
    return seconds + 1e-6 if seconds is not None and text(entry, "role") == "agent" else seconds


def _speech(entries: list[Any], state: CallState) -> list[Speech]:
    spoken = {}
    for entry in entries:
        if said := utterance(entry):
            if (item_id := identifier(entry, "id")) is None:
                raise Malformed("each item of transcripts must have an id")
            spoken[f"item:{item_id}"] = (*said, _position(entry))
    new = [turn_id for turn_id in spoken if turn_id not in state.turns]
    speech = [turn for turn in closed_turns(state) if turn.turn_id not in spoken] if new else []
    for turn_id, (role, words, position) in spoken.items():
        known = state.turns.get(turn_id)
        final = state.ended or (known is not None and known.final) or (bool(new) and turn_id != new[-1])
        speech.append(Speech(role=role, text=words, final=final, turn_id=turn_id, position=position))
    return speech


def _tool_news(entry: Any, position: float | None, state: CallState) -> list[Event]:
    """A snapshot after a reconnection repeats every item."""
    event = tool_event(entry, position, on_record=False)
    run = event and state.runs.get(event.tool_call_id)
    if isinstance(event, ToolCalled) and run and run.called and event.arguments in (None, run.arguments):
        return []
    if isinstance(event, ToolReturned) and run and (run.result, run.status) == (event.result, event.status):
        return []
    return [event] if event else []
