"""Reflexes: pure functions from Σ, and the events that have just changed it, to decisions."""

from collections.abc import Iterator, Sequence

from reducer.cues import advice_stands
from reducer.decisions import Decision
from reducer.events import Event, Speech, Tick, ToolCalled, ToolReturned
from reducer.fold.speech import turn_id_of
from reducer.reflexes import caller, claims, language, silence, tools
from reducer.state import CallState


def react(state: CallState, news: Sequence[Event]) -> list[Decision]:
    """Decide once a whole delivery is folded, so that nothing it has already put right draws a note."""
    if state.ended:
        return []
    decisions: dict[str, Decision] = {}
    for seq, event in enumerate(news, start=state.seq - len(news) + 1):
        for decision in _reactions(state, event, seq):
            if (
                decision.reason not in state.config.disabled_reflexes
                and decision.subject not in state.subjects
            ):
                decisions.setdefault(decision.subject, decision)
    # Two failures of one tool in one delivery need only one note.
    return list({decision.text: decision for decision in decisions.values()}.values())


def still_applies(state: CallState, decision: Decision) -> bool:
    """Asked just before sending: the call may have moved on while a whisper waited."""
    if state.ended:
        return False
    if decision.source == "oracle":
        return advice_stands(state, decision)
    match decision.reason:
        case "tool_failed":
            return tools.failure_stands(state, state.runs[decision.tool_call_id or ""])
        case "unbacked_claim":
            return claims.correction_stands(state, decision)
        case "dead_air":
            return decision.subject == silence.subject(state)
    return True


def _reactions(state: CallState, event: Event, seq: int) -> Iterator[Decision]:
    if isinstance(event, Speech):
        is_draft = event.turn_id is None and not event.final
        turn = state.drafts.get(event.role) if is_draft else state.turns.get(turn_id_of(event, seq))
        if turn is None:
            return
        if turn.role == "agent":
            yield from claims.on_speech(state, turn)
        elif turn.final or state.sight.finals_come_late:
            yield from caller.on_speech(state, turn)
            yield from language.on_speech(state, turn)
    elif isinstance(event, ToolReturned):
        yield from tools.on_result(state, state.runs[event.tool_call_id])
        yield from claims.on_result(state, state.runs[event.tool_call_id])
    elif isinstance(event, ToolCalled):
        yield from tools.on_call(state, state.runs[event.tool_call_id])
    elif isinstance(event, Tick):
        yield from claims.on_tick(state)
        yield from silence.on_tick(state)
