"""Retell's webhooks and call records. Each holds the whole transcript so far."""

import re
from typing import Any

from msgspec.structs import replace

from adapters.base import Malformed
from adapters.history import HistoryItem, news_in_history
from adapters.monitoring import give_way_to_record
from adapters.payload import epoch_ms, field, items, number, plausible_time, text
from adapters.retell.transcript import (
    BEFORE_THE_CALL,
    SIGHT,
    closed_turns,
    echoes,
    ending,
    tool_event,
    utterance,
)
from reducer.events import (
    CallStarted,
    Event,
    RecordingAvailable,
    SightLearned,
    Speaking,
    Speech,
    Unrecognised,
)
from reducer.state import CallState

CLOSING = ("call_ended", "call_analyzed")

_NOTHING_TO_LEARN = (
    "call_inbound",
    "transfer_started",
    "transfer_bridged",
    "transfer_cancelled",
    "transfer_ended",
)
_WITH_TOOLS = "transcript_with_tool_calls"
_SPEAKER = re.compile(r"^(Agent|User|Transfer Target): ?", re.MULTILINE)


def webhook(kind: str, body: dict[str, Any], state: CallState) -> list[Event]:
    if kind not in ("call_started", "transcript_updated", *CLOSING):
        return [] if kind in _NOTHING_TO_LEARN else [Unrecognised(name=kind)]
    if not isinstance(body.get("call"), dict):
        raise Malformed("call must be an object")
    # The call's own status can be stale, so only the event counts.
    if kind in CLOSING:
        return final_record(body, state)
    started = [] if state.started else [_started(body["call"])]
    return [*started, *_transcript(body, state, is_final=False)]


def final_record(body: dict[str, Any], state: CallState) -> list[Event]:
    call = body["call"]
    events: list[Event] = [_started(call), *(_transcript(body, state, is_final=True) or closed_turns(state))]
    recordings = ("recording_url", "recording_multi_channel_url", "scrubbed_recording_url")
    if url := next(filter(None, (text(call, name) for name in recordings)), None):
        events.append(RecordingAvailable(url=url))
    return events + ending(
        text(call, "disconnection_reason"),
        epoch_ms(call, "end_timestamp"),
        has_failed=text(call, "call_status") == "error",
    )


def _started(call: dict[str, Any]) -> CallStarted:
    caller, agent = text(call, "from_number"), text(call, "to_number")
    if text(call, "direction") == "outbound":
        caller, agent = agent, caller
    return CallStarted(at=epoch_ms(call, "start_timestamp"), caller_number=caller, agent_number=agent)


def _transcript(body: dict[str, Any], state: CallState, *, is_final: bool) -> list[Event]:
    entries = _listed(body, _WITH_TOOLS)
    shows_tools = bool(entries)
    if not shows_tools and not state.runs:
        # Speech alone has no place for the tool runs that we hold, so it is read only when there are none.
        entries = _listed(body, "transcript_object") or _written_out(text(body, "call", "transcript") or "")
    if not entries:
        return []
    began = epoch_ms(body, "call", "start_timestamp") or state.started_at
    history = _history(entries, began, is_final=is_final)
    spoken = [item for item in history if isinstance(item, Speech)]
    rank = (
        float(shows_tools),
        float(is_final),
        float(len(entries)),
        number(_word(entries[-1], -1), "end") or 0.0,
        float(sum(len(turn.text) for turn in spoken)),
    )
    news = news_in_history(_with_session_tools(body, history, len(entries)), rank, state)
    if rank > state.history_rank:
        if (sight := replace(SIGHT, tool_results=shows_tools)) != state.sight:
            news.append(SightLearned(sight=sight))
        if not is_final and text(entries[-1], "role") == "user":
            # No more is sent until the turn changes, and a long answer is not dead air.
            news.append(Speaking(role="caller", active=True))
    return [*([] if state.history_rank else give_way_to_record(state)), *news, *echoes(entries, state)]


def _listed(body: dict[str, Any], name: str) -> list[Any]:
    """A list may stand beside the call or inside it, and may be kept only in its scrubbed form."""
    if not all(isinstance(field(holder, name), list | None) for holder in (body, body["call"])):
        raise Malformed(f"{name} must be a list")
    whole = max(items(body, name), items(body, "call", name), key=len)
    return whole or items(body, "call", f"scrubbed_{name}")


def _written_out(transcript: str) -> list[Any]:
    _, *parts = _SPEAKER.split(transcript)
    return [
        {"role": role.lower(), "content": said} for role, said in zip(parts[::2], parts[1::2], strict=True)
    ]


def _history(entries: list[Any], began: float | None, *, is_final: bool) -> list[HistoryItem]:
    last_spoken = next((at for at in reversed(range(len(entries))) if utterance(entries[at])), None)
    history: list[HistoryItem] = []
    for position, entry in enumerate(entries):
        if said := utterance(entry):
            at = _moment(began, number(_word(entry, 0), "start"))
            history.append(
                Speech(
                    role=said[0],
                    text=said[1],
                    final=is_final or position != last_spoken,
                    at=at,
                    ended_at=None if at is None else _moment(began, number(_word(entry, -1), "end")),
                    position=position,
                    on_record=True,
                )
            )
        elif tool := tool_event(entry, position, on_record=True):
            history.append(tool)
    return history


def _with_session_tools(body: dict[str, Any], history: list[HistoryItem], length: int) -> list[HistoryItem]:
    """Tools that run before the first word and after the last have lists of their own."""
    before = _listed(body, f"pre_session_{_WITH_TOOLS}")
    after = _listed(body, f"post_session_{_WITH_TOOLS}")
    return [
        *filter(None, (tool_event(entry, BEFORE_THE_CALL, on_record=True) for entry in before)),
        *history,
        *filter(None, (tool_event(entry, length, on_record=True) for entry in after)),
    ]


def _word(entry: Any, index: int) -> Any:
    words = items(entry, "words")
    return words[index] if words else None


def _moment(began: float | None, seconds: float | None) -> float | None:
    return None if began is None or seconds is None else plausible_time(began + seconds)
