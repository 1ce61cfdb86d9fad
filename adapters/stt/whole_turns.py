"""Deepgram Flux and AssemblyAI. Each message has the whole turn so far, and a socket has one speaker.

Two sockets need not share a clock, so turns take their place by arrival.
"""

from typing import Any

from adapters.base import Malformed
from adapters.payload import identifier, items, number, required_text, text
from reducer.events import CursorMoved, Event, Role, Speech, SpeechWithdrawn
from reducer.state import CallState


def flux(body: dict[str, Any], role: Role, state: CallState) -> list[Event]:
    turn = Speech(
        role=role,
        text=required_text(body, "transcript").strip(),
        final=text(body, "event") == "EndOfTurn",
        turn_id=f"{role}:{identifier(body, 'request_id') or ''}:{_count(body, 'turn_index')}",
        revision=int(number(body, "sequence_id") or 0),
    )
    known = state.turns.get(turn.turn_id or "")
    # Updates keep coming, whether or not anything more was said.
    if known is not None and not turn.final and (known.final or known.text == turn.text):
        return []
    return _unless_empty(turn, state)


def assemblyai_began(body: dict[str, Any], role: Role) -> list[Event]:
    """`turn_order` counts from 0 again on a new connection."""
    return [CursorMoved(name=f"assemblyai:{role}", value=identifier(body, "id"))]


def assemblyai(body: dict[str, Any], role: Role, state: CallState) -> list[Event]:
    final = body.get("end_of_turn") is True
    words = required_text(body, "transcript").strip()
    if not words and not final:
        words = " ".join(filter(None, (text(word, "text") for word in items(body, "words"))))
    turn = Speech(
        role=role,
        text=words,
        final=final,
        turn_id=f"{role}:{state.cursor.get(f'assemblyai:{role}', '')}:{_count(body, 'turn_order')}",
        # A turn can end twice: as heard, and then formatted.
        revision=int(final and body.get("turn_is_formatted") is True),
    )
    return _unless_empty(turn, state)


def _count(body: dict[str, Any], name: str) -> int:
    count = number(body, name)
    if count is None:
        raise Malformed(f"{name} must be a number")
    return int(count)


def _unless_empty(turn: Speech, state: CallState) -> list[Event]:
    if turn.text:
        return [turn]
    known = state.turns.get(turn.turn_id or "")
    return [SpeechWithdrawn(turn_id=known.id)] if turn.final and known and not known.final else []
