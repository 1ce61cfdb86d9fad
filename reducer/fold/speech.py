"""Turns of speech, merged so that the order of arrival does not matter."""

from hashlib import blake2b

from msgspec.structs import replace

from reducer.events import Interrupted, Speech, SpeechWithdrawn
from reducer.fold import floor
from reducer.records import Place, Turn
from reducer.state import CallState, HeldTurn, forget, remember
from reducer.truth.claims import NOTHING_SAID, read_speech
from reducer.truth.judge import worth_judging

RECENT_TURNS = 24
_MOST_HELD = 8


def turn_id_of(event: Speech, seq: int) -> str:
    """Without an id of its own, a turn is known by its time and words, or else by its arrival."""
    if event.turn_id is not None:
        return event.turn_id
    if not event.final:
        return f"draft:{event.role}"
    if event.at is None:
        return f"seq:{seq}"
    return f"{event.role}@{event.at:.3f}:{blake2b(event.text.encode(), digest_size=4).hexdigest()}"


def changes_nothing(state: CallState, event: Speech) -> bool:
    known = state.turns.get(turn_id_of(event, state.seq + 1))
    if known is None:
        return False
    if (event.revision, event.final) < (known.revision, known.final):
        return True
    return (known.text, known.final, known.ended_at) == (event.text, event.final, event.ended_at) and (
        event.position in (None, known.place.position)
        and event.at in (None, known.place.at)
        and (known.interrupted or not event.interrupted)
    )


def spoken(state: CallState, event: Speech) -> CallState:
    turn_id = turn_id_of(event, state.seq)
    known = state.turns.get(turn_id)
    if known is not None and changes_nothing(state, event):
        return state
    turn = _turn(turn_id, event, known, state.seq)
    if event.turn_id is None and not event.final:
        state = replace(state, drafts=state.drafts.set(event.role, turn))
    else:
        state = _with_turn(state, turn, is_new=known is None)
    # A correction to an earlier turn says nothing about who has the floor now.
    if (known is None or state.recent_turns[-1:] == (turn_id,)) and not _is_answered(state, turn):
        state = replace(state, floor=floor.after_speech(state, turn))
    return state


def _is_answered(state: CallState, turn: Turn) -> bool:
    """Whether this is a caller's turn that has arrived after the agent's reply to it."""
    reply = state.latest_turn("agent") if turn.role == "caller" else None
    return reply is not None and turn.place.precedes(reply.place)


def withdrawn(state: CallState, event: SpeechWithdrawn) -> CallState:
    if event.turn_id not in state.turns:
        return state
    return replace(
        state,
        turns=state.turns.delete(event.turn_id),
        recent_turns=forget(state.recent_turns, event.turn_id),
    )


def interrupted(state: CallState, event: Interrupted) -> CallState:
    turn = state.turns.get(event.turn_id or "")
    if turn is None:
        return state
    return replace(state, turns=state.turns.set(turn.id, replace(turn, interrupted=True)))


def _turn(turn_id: str, event: Speech, known: Turn | None, seq: int) -> Turn:
    before = known.place if known else Place(None, None, seq)
    if known is not None and known.text == event.text:
        reading = known.reading
    else:
        reading = read_speech(event.text) if event.role == "agent" else NOTHING_SAID
    return Turn(
        id=turn_id,
        role=event.role,
        text=event.text,
        place=Place(
            before.position if event.position is None else event.position,
            before.at if event.at is None else event.at,
            before.arrival,
        ),
        reading=reading,
        final=event.final,
        on_record=event.on_record,
        revision=event.revision,
        ended_at=event.ended_at,
        interrupted=event.interrupted or (known is not None and known.interrupted),
        language=event.language,
    )


def _with_turn(state: CallState, turn: Turn, *, is_new: bool) -> CallState:
    held = state.held
    if turn.role == "agent" and not state.ended and worth_judging(turn, turn_before(state, turn)):
        others = tuple(entry for entry in held if entry.turn_id != turn.id)
        held = (*others[1 - _MOST_HELD :], HeldTurn(turn.id, state.now + state.config.evidence_wait_seconds))
    closes_draft = turn.role in state.drafts and not turn.on_record
    return replace(
        state,
        turns=state.turns.set(turn.id, turn),
        drafts=state.drafts.delete(turn.role) if closes_draft else state.drafts,
        recent_turns=remember(state.recent_turns, turn.id, RECENT_TURNS) if is_new else state.recent_turns,
        held=held,
    )


def turn_before(state: CallState, turn: Turn) -> Turn | None:
    """The turn that arrived last before this one, by the same route."""
    for turn_id in reversed(state.recent_turns):
        other = state.turns[turn_id]
        if other.place.arrival < turn.place.arrival and other.on_record == turn.on_record:
            return other
    return None
