"""Bland's post-call record. It holds all of the speech and none of the tool runs."""

import re
from typing import Any

from msgspec.structs import replace

from adapters.base import Malformed
from adapters.bland.log_lines import RECORD_STANDS, unanswered_tools
from adapters.payload import identifier, iso_time, items, number, plausible_time, text
from reducer.events import (
    CallEnded,
    CallStarted,
    CursorMoved,
    Event,
    PlatformError,
    RecordingAvailable,
    Role,
    SightLearned,
    Speech,
    SpeechWithdrawn,
)
from reducer.state import CallState

_ROLES: dict[str, Role] = {"user": "caller", "assistant": "agent"}
_SPEAKER = re.compile(r"^ ?(user|assistant|robot|agent-action): ", re.MULTILINE)
_SECONDS = re.compile(r"\d{1,9}(?:\.\d+)?")


def is_record(body: Any) -> bool:
    return isinstance(body, dict) and ("transcripts" in body or "concatenated_transcript" in body)


def call_id_of(body: Any) -> str | None:
    return identifier(body, "call_id") or identifier(body, "c_id")


def events(record: dict[str, Any], state: CallState) -> list[Event]:
    if not isinstance(record.get("transcripts"), list | None):
        raise Malformed("transcripts must be a list")
    started_at = iso_time(record, "started_at")
    caller, agent = ("from", "to") if record.get("inbound") is True else ("to", "from")
    found: list[Event] = [
        CallStarted(at=started_at, caller_number=text(record, caller), agent_number=text(record, agent)),
        *unanswered_tools(state),
        *_transcript(_turns(record), state),
    ]
    if url := text(record, "recording_url"):
        found.append(RecordingAvailable(url=url))
    if error := text(record, "error_message"):
        found.append(PlatformError(message=error))
    return [*found, CallEnded(at=_ended_at(record, started_at), reason=_end_reason(record))]


def _transcript(turns: list[Speech], state: CallState) -> list[Event]:
    """The live lines stand, since only they place speech among the tools, unless most were missed."""
    live = [turn for turn in state.turns.values() if not turn.on_record]
    if not turns or 2 * sum(len(turn.text) for turn in live) >= sum(len(turn.text) for turn in turns):
        return []
    found: list[Event] = [SpeechWithdrawn(turn_id=turn.id) for turn in live]
    if state.sight.tool_results:
        found.append(SightLearned(sight=replace(state.sight, tool_results=False)))
    if RECORD_STANDS not in state.cursor:
        found.append(CursorMoved(name=RECORD_STANDS, value=True))
    return [*found, *turns]


def _turns(record: dict[str, Any]) -> list[Speech]:
    rows = items(record, "transcripts") or _rows_of(text(record, "concatenated_transcript") or "")
    turns = [
        Speech(
            role=role,
            text=words,
            turn_id=f"row:{index}",
            at=iso_time(row, "created_at"),
            position=index,
            on_record=True,
        )
        for index, row in enumerate(rows)
        if (role := _ROLES.get(text(row, "user") or "")) and (words := (text(row, "text") or "").strip())
    ]
    if any(turn.at is None for turn in turns):
        return turns
    by_time = sorted(turns, key=lambda turn: turn.at or 0.0)
    return turns if by_time == turns else _placed_by_time(by_time)


def _placed_by_time(turns: list[Speech]) -> list[Speech]:
    """Findings cite the agent's rows by index, so those keep theirs wherever it agrees with the clock."""
    placed = []
    last = -1.0
    for turn in turns:
        if turn.role == "agent" and turn.position is not None and turn.position > last:
            last = turn.position
            placed.append(turn)
        else:
            placed.append(replace(turn, position=None))
    return placed


def _rows_of(transcript: str) -> list[dict[str, str]]:
    parts = _SPEAKER.split(transcript)
    return [{"user": user, "text": words} for user, words in zip(parts[1::2], parts[2::2], strict=True)]


def _ended_at(record: dict[str, Any], started_at: float | None) -> float | None:
    """`end_at` is not used: the reference defines it as the call's deadline."""
    written = _SECONDS.fullmatch(text(record, "corrected_duration") or "")
    seconds = float(written[0]) if written else number(record, "corrected_duration")
    if seconds is None and (minutes := number(record, "call_length")) is not None:
        seconds = minutes * 60
    return None if started_at is None or seconds is None else plausible_time(started_at + seconds)


def _end_reason(record: dict[str, Any]) -> str | None:
    status, party = text(record, "status"), text(record, "call_ended_by")
    return f"ended-by-{party.lower()}" if party and status in (None, "completed") else status
