"""Turns of speech. A turn's id is its item's, so the several frames that repeat it are one turn."""

from typing import Any

from adapters.echo import is_our_note
from adapters.model_socket import continued, remembered
from adapters.payload import field, identifier, items, text
from adapters.realtime.dialect import Dialect
from reducer.events import Event, Interrupted, Role, Speaking, Speech
from reducer.state import CallState

# The agent's latest turn: its item, its response, and the type of delta that is spelling it out.
_REPLY = "reply"
_LAST_DELTA = "last_delta"
_OPENING_CHARACTERS = 12


def written(item: Any) -> str:
    return _parts(item, "text")


def is_reply(item: Any) -> bool:
    return text(item, "role") == "assistant"


def caller_started(frame: dict[str, Any], state: CallState, dialect: Dialect) -> list[Event]:
    return [Speaking(role="caller", active=True)]


def caller_stopped(frame: dict[str, Any], state: CallState, dialect: Dialect) -> list[Event]:
    return [Speaking(role="caller", active=False), *caller_committed(frame, state, dialect)]


def caller_committed(frame: dict[str, Any], state: CallState, dialect: Dialect) -> list[Event]:
    return _keep_place(identifier(frame, "item_id"), state)


def caller_delta(frame: dict[str, Any], state: CallState, dialect: Dialect) -> list[Event]:
    turn_id, delta = identifier(frame, "item_id"), text(frame, "delta")
    if turn_id is None or not delta:
        return []
    so_far = _so_far(turn_id, state)
    is_whole = dialect.caller_deltas_may_repeat and _restates(delta, so_far)
    return _partial("caller", turn_id, continued("" if is_whole else so_far, delta), frame, state)


def caller_transcript(frame: dict[str, Any], state: CallState, dialect: Dialect) -> list[Event]:
    words = text(frame, "transcript")
    if words is None:
        return []
    final = frame["type"].endswith(".completed") and frame.get("status") != "in_progress"
    return [Speech(role="caller", text=words.strip(), final=final, turn_id=identifier(frame, "item_id"))]


def conversation_item(item: dict[str, Any], state: CallState) -> list[Event]:
    turn_id = identifier(item, "id")
    known = state.turns.get(turn_id or "")
    if turn_id is None or (known is not None and known.final):
        return []
    if is_reply(item):
        # An assistant's text that no response made is history which the client has put there.
        is_spoken = known is not None or bool(_parts(item, "transcript"))
        return reply_item(item, {}, state) if is_spoken and item.get("status") != "in_progress" else []
    if text(item, "role") != "user" or is_our_note(written(item)):
        return []
    if words := _words(item):
        return [Speech(role="caller", text=words, turn_id=turn_id, final=item.get("status") != "in_progress")]
    return _keep_place(turn_id, state)


def agent_delta(frame: dict[str, Any], state: CallState, dialect: Dialect) -> list[Event]:
    turn_id, delta = _reply_id(frame, state), text(frame, "delta")
    if not delta:
        return []
    reply = state.cursor.get(_REPLY)
    # With both text and audio on, the same words come in two series of deltas.
    if field(reply, "item") == turn_id and field(reply, "deltas") != frame["type"]:
        return []
    events = _partial("agent", turn_id, continued(_so_far(turn_id, state), delta), frame, state)
    return [*_new_reply(turn_id, frame, state), *events]


def agent_done(frame: dict[str, Any], state: CallState, dialect: Dialect) -> list[Event]:
    part = frame.get("part", frame)
    words = text(part, "transcript") or text(part, "text") or ""
    return _finished(_reply_id(frame, state), words, frame, state)


def reply_item(item: Any, frame: dict[str, Any], state: CallState) -> list[Event]:
    return _finished(identifier(item, "id") or _reply_id(frame, state), _words(item), frame, state)


def response_done(response: dict[str, Any], state: CallState, dialect: Dialect) -> list[Event]:
    """Finish whatever the response said, whether or not it lists it."""
    frame = {"response_id": identifier(response, "id")}
    said = {
        identifier(item, "id") or _reply_id(frame, state): _words(item)
        for item in items(response, "output")
        if is_reply(item)
    }
    was_cut = response.get("status") == "cancelled"
    latest = state.turns.get(_turn_of(frame["response_id"], state) or "")
    if latest is not None and latest.id not in said:
        was_cut = was_cut or (dialect.cut_replies_complete and not latest.final)
        if was_cut or not latest.final:
            said[latest.id] = ""
    events = [event for turn_id, words in said.items() for event in _finished(turn_id, words, frame, state)]
    return [*events, Interrupted(turn_id=list(said)[-1])] if was_cut and said else events


def truncated(frame: dict[str, Any], state: CallState, dialect: Dialect) -> list[Event]:
    """The platform says for how long the turn was heard, not which words, so its text stays whole."""
    return [Interrupted(turn_id=identifier(frame, "item_id"))]


def playback(frame: dict[str, Any], state: CallState, dialect: Dialect) -> list[Event]:
    events: list[Event] = [Speaking(role="agent", active=frame["type"].endswith(".started"))]
    if frame["type"].endswith(".cleared"):
        events.append(Interrupted(turn_id=_turn_of(identifier(frame, "response_id"), state)))
    return events


def _keep_place(turn_id: str | None, state: CallState) -> list[Event]:
    """The caller's transcript can come after the agent's reply, so an empty turn holds its place."""
    if turn_id is None or turn_id in state.turns:
        return []
    return [Speech(role="caller", text="", final=False, turn_id=turn_id)]


def _partial(role: Role, turn_id: str, words: str, frame: dict[str, Any], state: CallState) -> list[Event]:
    known, delta_id = state.turns.get(turn_id), identifier(frame, "event_id")
    if (known is not None and known.final) or (delta_id and delta_id == state.cursor.get(_LAST_DELTA)):
        return []
    return [
        *remembered(state, _LAST_DELTA, delta_id),
        Speech(role=role, text=words, final=False, turn_id=turn_id),
    ]


def _finished(turn_id: str, words: str, frame: dict[str, Any], state: CallState) -> list[Event]:
    words = (words or _so_far(turn_id, state)).strip()
    if not words:
        return []
    return [*_new_reply(turn_id, frame, state), Speech(role="agent", text=words, turn_id=turn_id)]


def _new_reply(turn_id: str, frame: dict[str, Any], state: CallState) -> list[Event]:
    if turn_id in state.turns:
        return []
    reply = {"item": turn_id, "response": identifier(frame, "response_id"), "deltas": frame.get("type")}
    return remembered(state, _REPLY, reply)


def _turn_of(response_id: str | None, state: CallState) -> str | None:
    """The agent's latest turn, unless it is known to be another response's."""
    reply = state.cursor.get(_REPLY)
    is_another = response_id is not None and text(reply, "response") not in (None, response_id)
    return None if is_another else text(reply, "item")


def _reply_id(frame: dict[str, Any], state: CallState) -> str:
    if item_id := identifier(frame, "item_id"):
        return item_id
    response_id = identifier(frame, "response_id")
    latest = state.turns.get(_turn_of(response_id, state) or "")
    if latest is not None and (not latest.final or text(state.cursor[_REPLY], "response")):
        return latest.id
    return response_id or f"agent:{state.seq}"


def _so_far(turn_id: str, state: CallState) -> str:
    known = state.turns.get(turn_id)
    return known.text if known else ""


def _restates(delta: str, so_far: str) -> bool:
    """Whether a delta starts the turn over. Only the opening is compared: later words get revised."""
    before_any_mask = so_far[:_OPENING_CHARACTERS].partition("[")[0]
    opening = before_any_mask.rstrip(" .,?!").casefold()
    return bool(opening) and delta.casefold().startswith(opening)


def _words(item: Any) -> str:
    return _parts(item, "transcript") or written(item)


def _parts(item: Any, name: str) -> str:
    return " ".join(filter(None, (text(part, name) for part in items(item, "content")))).strip()
