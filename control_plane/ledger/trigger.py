"""What memory does inside ingest: ask for the distiller, keep facts, and run the watchdog."""

import logging
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from control_plane.agents.agent import Agent
from control_plane.ledger import replacement
from control_plane.log.change import Change
from memory import watchdog
from memory.watchdog.regrounding import regrounding
from memory.watchdog.scene import is_second_report
from reducer.decisions import Decision
from reducer.events import CursorMoved, Event, LedgerDistilled, Speech, ToolCalled, WhisperUpdated
from reducer.fold.speech import turn_before, turn_id_of
from reducer.ledger import MOST_ENTRIES, Distillation, Entry
from reducer.records import Turn
from reducer.redaction.personal.masks import MASK, holds_mask
from reducer.state import CallState

KIND = "distil"

_TURNS_COUNTED = "caller_turns"

log = logging.getLogger(__name__)


def is_distilling(agent: Agent) -> bool:
    return agent.definition.memory.mode in ("ledger", "both") and "distiller" in agent.model_roles


def on_news(change: Change, agent: Agent, news: Sequence[Event]) -> list[Decision]:
    memory = agent.definition.memory
    if memory.mode == "off":
        return []
    turns = _turns(change, news)
    if turns and is_distilling(agent) and is_due(change.state, memory.ledger.every_turns):
        change.work.add(KIND)
    decisions = []
    if memory.ledger.watchdog:
        try:
            decisions += _watch(change, turns, news)
        except Exception:
            # A reminder is not worth the event that it came with.
            log.exception("the watchdog failed on call %s", change.call.id)
    if memory.ledger.reground_every_turns:
        decisions += _reground(change, turns, memory.ledger.reground_every_turns)
    if any(isinstance(event, WhisperUpdated) for event in news):
        decisions += replacement.after_echo(change.state)
    return decisions


def is_due(state: CallState, every_turns: int) -> bool:
    """Whether the caller has taken that many turns since the distiller last looked, by either route."""
    ledger = state.ledger
    routes = [
        turn.on_record
        for turn in map(state.turns.__getitem__, state.recent_turns)
        if turn.role == "caller" and turn.final and turn.text and turn.place.arrival > ledger.through_seq
    ]
    # An agent that speaks in many short turns can push the caller's out of the window.
    is_behind = (
        bool(state.recent_turns)
        and len(state.turns) > len(state.recent_turns)
        and (state.turns[state.recent_turns[0]].place.arrival > ledger.through_seq)
    )
    is_enough = max(routes.count(True), routes.count(False)) >= every_turns
    return (is_enough or is_behind) and len(ledger.entries) < MOST_ENTRIES


def _turns(change: Change, news: Sequence[Event]) -> list[Turn]:
    """The finished turns in the news, and the caller's unfinished ones where finals come too late."""
    state = change.state
    heard = {
        id(event)
        for event in news
        if isinstance(event, Speech)
        and event.text
        and (event.final or (event.role == "caller" and state.sight.finals_come_late))
    }
    if not heard:
        return []
    found = {}
    for seq, event in enumerate(change.events, change.before.seq + 1):
        if id(event) in heard and isinstance(event, Speech):
            is_draft = event.turn_id is None and not event.final
            if turn := state.drafts.get(event.role) if is_draft else state.turns.get(turn_id_of(event, seq)):
                found[turn.id] = turn
    return list(found.values())


def _watch(change: Change, turns: list[Turn], news: Sequence[Event]) -> list[Decision]:
    """Facts are kept from every turn, but only a turn that is still the latest can draw a note."""
    decisions: list[Decision | None] = []
    previous = None
    for turn in turns:
        state = change.state
        if not is_second_report(state, turn):
            entries, decision = watchdog.on_turn(state, turn, turn_before(state, turn) or previous)
            if holds_mask(turn.text):
                entries, decision = _without_masks(state, turn, entries), _if_sure(decision)
            if entries:
                change.add(LedgerDistilled(distillation=Distillation(entries=tuple(entries))))
            if decision and _is_latest(state, turn, turns):
                decisions.append(decision)
        previous = turn
    for event in news:
        if isinstance(event, ToolCalled):
            decisions.append(watchdog.on_tool_call(change.state, change.state.runs[event.tool_call_id]))
    return list({decision.subject: decision for decision in decisions if decision}.values())


def _without_masks(state: CallState, turn: Turn, entries: list[Entry]) -> list[Entry]:
    """A fact is quoted to the agent, which must never be handed a mask for the caller's words."""
    masks = [mask.span() for mask in MASK.finditer(turn.text)]

    def is_clear(entry: Entry) -> bool:
        start = turn.text.find(entry.quote)
        return not any(first < start + len(entry.quote) and start < last for first, last in masks)

    return [
        replace(entry, id=at)
        for at, entry in enumerate(filter(is_clear, entries), len(state.ledger.entries) + 1)
    ]


def _if_sure(decision: Decision | None) -> Decision | None:
    """A greeting by name is no fresh start, and a mask may be that name."""
    return None if decision and decision.reason == "started_over" else decision


def _is_latest(state: CallState, turn: Turn, delivered: list[Turn]) -> bool:
    """A caller's transcript can trail the reply, and a reply can come with the caller's next turn."""
    return not any(
        other.place.arrival > turn.place.arrival
        and other.on_record == turn.on_record
        and (other.role == turn.role or (turn.role == "caller" and other in delivered))
        and other.text
        for other in map(state.turns.__getitem__, state.recent_turns)
    )


def _reground(change: Change, turns: list[Turn], every_turns: int) -> Iterator[Decision]:
    before, last_arrival = change.state.cursor.get(_TURNS_COUNTED, (0, 0))
    arrivals = [
        turn.place.arrival
        for turn in turns
        if turn.role == "caller" and turn.final and turn.place.arrival > last_arrival
        if not is_second_report(change.state, turn)
    ]
    if not arrivals:
        return
    count = before + len(arrivals)
    change.add(CursorMoved(name=_TURNS_COUNTED, value=[count, max(arrivals)]))
    if count // every_turns > before // every_turns and (decision := regrounding(change.state.ledger, count)):
        yield decision
