"""Deepgram listen v1, which settles a turn one segment at a time. Times are seconds of audio."""

from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from adapters.base import Malformed
from adapters.model_socket import continued
from adapters.payload import identifier, items, number, plausible_time, text
from reducer.events import CursorMoved, Event, Role, Speaking, Speech
from reducer.state import CallState

_ROLES: tuple[Role, Role] = ("caller", "agent")
# Noise can hide the pause that ends a turn, and `UtteranceEnd` is optional.
_LONGEST_PAUSE_SECONDS = 2.0
_LONGEST_TURN = 2000
_ROUNDING_SECONDS = 0.005


class _Track(Struct, frozen=True):
    """One speaker's audio. A new connection counts from 0 again, so `offset` is where it began."""

    request_id: str | None = None
    offset: float = 0.0
    settled_until: float = -1.0
    spoke_from: float = 0.0
    spoke_until: float = 0.0
    open_turn: str | None = None


def results(body: dict[str, Any], stated: Role | None, state: CallState) -> list[Event]:
    alternatives = items(body, "channel", "alternatives")
    words = text(alternatives[0], "transcript") if alternatives else ""
    start, duration = (plausible_time(number(body, name)) for name in ("start", "duration"))
    if words is None or start is None or duration is None:
        raise Malformed("Results must have start, duration and channel.alternatives[0].transcript")
    role = _role(body, "channel_index", stated)
    if role is None:
        return []
    before = _track(role, state)
    track = _on_connection(before, identifier(body, "metadata", "request_id"), state)
    words, end = words.strip(), track.offset + start + duration
    if end < track.settled_until + (_ROUNDING_SECONDS if words else -_ROUNDING_SECONDS):
        return []

    events: list[Event] = []
    timed = items(alternatives[0], "words") if alternatives else []
    first = track.offset + _word_time(timed[:1], "start", start)
    turn = state.turns.get(track.open_turn or "")
    has_paused = track.request_id != before.request_id or first - track.spoke_until > _LONGEST_PAUSE_SECONDS
    if turn is not None and words and (has_paused or len(turn.text) > _LONGEST_TURN):
        events, track, turn = _closed(track, role, state), replace(track, open_turn=None), None
    so_far = continued(turn.text, f" {words}") if turn else words
    if body.get("is_final") is False:
        draft = Speech(role=role, text=so_far, final=False, at=first if _shares_a_clock(body) else None)
        return [*events, *_stored(track, role, state), *([draft] if words else [])]

    ends_turn = body.get("speech_final") is True or body.get("from_finalize") is True
    ends_turn = ends_turn or (body.get("is_final") is None and body.get("speech_final") is None)
    if words:
        last = track.offset + _word_time(timed[-1:], "end", start + duration)
        turn_id = turn.id if turn else f"{role}@{first:.3f}"
        began = track.spoke_from if turn else first
        track = replace(track, settled_until=end, spoke_from=began, spoke_until=last, open_turn=turn_id)
        speech = Speech(role=role, text=so_far, final=ends_turn, turn_id=turn_id)
        events.append(replace(speech, at=began, ended_at=last) if _shares_a_clock(body) else speech)
        events += _fell_silent(role, state) if ends_turn else []
    elif ends_turn:
        events += _closed(track, role, state)
    return events + _stored(replace(track, open_turn=None) if ends_turn else track, role, state)


def speech_started(body: dict[str, Any], stated: Role | None, state: CallState) -> list[Event]:
    role = _role(body, "channel", stated)
    # AssemblyAI has a message of this name too, without a channel.
    if role is None or "channel" not in body:
        return []
    began, latest = number(body, "timestamp"), state.latest_turn("agent")
    replied_at = latest.place.at if latest and role == "caller" else None
    # One channel can lag the other. Speech that the agent has since answered takes no floor.
    if began is not None and replied_at is not None and _track(role, state).offset + began < replied_at:
        return []
    return [Speaking(role=role, active=True)]


def utterance_end(body: dict[str, Any], stated: Role | None, state: CallState) -> list[Event]:
    role = _role(body, "channel", stated)
    if role is None:
        return []
    track, last_word_end = _track(role, state), number(body, "last_word_end")
    if last_word_end is not None and (last_word_end < 0 or track.offset + last_word_end < track.spoke_from):
        return []
    return _closed(track, role, state) + _stored(replace(track, open_turn=None), role, state)


def stream_closed(stated: Role | None, state: CallState) -> list[Event]:
    return [event for role in _ROLES if stated in (None, role) for event in utterance_end({}, role, state)]


def _role(body: dict[str, Any], name: str, stated: Role | None) -> Role | None:
    """Channel 0 is the caller and 1 the agent. Any further channel is nobody that we know."""
    channel = (items(body, name) or [0])[0]
    return stated or next((role for index, role in enumerate(_ROLES) if channel == index), None)


def _shares_a_clock(body: dict[str, Any]) -> bool:
    """Only the channels of one socket can be timed against each other. The second index is their number."""
    return items(body, "channel_index")[1:] not in ([], [1])


def _track(role: Role, state: CallState) -> _Track:
    return msgspec.convert(state.cursor.get(f"deepgram:{role}", {}), _Track)


def _stored(track: _Track, role: Role, state: CallState) -> list[Event]:
    if track == _track(role, state):
        return []
    return [CursorMoved(name=f"deepgram:{role}", value=msgspec.to_builtins(track))]


def _on_connection(track: _Track, request_id: str | None, state: CallState) -> _Track:
    if request_id in (None, track.request_id):
        return track
    tracks = [_track(role, state) for role in _ROLES]
    offset = next((each.offset for each in tracks if each.request_id == request_id), None)
    if offset is None:
        offset = max(0.0, *(each.settled_until for each in tracks))
    return replace(track, request_id=request_id, offset=offset)


def _word_time(word: list[Any], edge: str, otherwise: float) -> float:
    time = plausible_time(number(word[0], edge)) if word else None
    return otherwise if time is None else time


def _closed(track: _Track, role: Role, state: CallState) -> list[Event]:
    turn = state.turns.get(track.open_turn or "")
    ending = [Speech(role=role, text=turn.text, turn_id=turn.id, ended_at=turn.ended_at)] if turn else []
    return [*ending, *_fell_silent(role, state)]


def _fell_silent(role: Role, state: CallState) -> list[Event]:
    return [Speaking(role=role, active=False)] if state.floor.speaker == role else []
