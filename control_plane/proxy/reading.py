"""What a request and its reply add to a call's log. Each step only adds to a `Change`."""

from collections.abc import Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from adapters.chat_requests import Item, news_in_reply, news_in_request
from control_plane.agents.agent import Agent
from control_plane.log.change import Change
from control_plane.storage.vault import Vault
from control_plane.supervision import steps
from reducer.events import (
    CallStarted,
    CursorMoved,
    Event,
    HistorySeen,
    LogGap,
    SightLearned,
    Speech,
    SpeechWithdrawn,
    Tick,
    ToolCalled,
    ToolReturned,
    WhisperUpdated,
)
from reducer.reflexes import react

_TURNS_IN_A_GLANCE = 8
_TOOL_EVENTS_IN_A_GLANCE = 80


@dataclass(frozen=True)
class Asked:
    """One request's conversation. `offers_tools` says that its model's tool calls would show in it."""

    agent: Agent
    vault: Vault
    items: list[Item]
    offers_tools: bool = False

    def read(self, change: Change, *, at_a_glance: bool = False) -> None:
        """A glance reads only enough of a long history for the reflexes, and must not be stored."""
        events = news_in_request(self.items, change.state, self.vault.digest)
        is_whole = True
        if at_a_glance:
            events, is_whole = _thinned(events)
        steps.check_size(events)
        steps.configure(change, self.agent)
        self._learn_sight(change, events, is_whole)
        current = _current_exchange(events)
        # The cursor goes in first: it marks the call as proxied, which decides its timers and its whispers.
        steps.take_in(change, events[:current], self.vault)
        started = [] if change.state.started else [CallStarted()]
        steps.record(change, self.agent, [*started, *events[current:]], self.vault)
        _drop_corrections_of_the_unsaid(change, events)
        if self.items and self.items[-1].kind == "caller":
            self._judge_held_turns(change, passed_over=events[:current])

    def read_reply(self, change: Change, reply: Sequence[Item], *, is_whole: bool) -> None:
        if events := news_in_reply(self.items, reply, change.state, self.vault.digest, is_whole=is_whole):
            steps.record(change, self.agent, events, self.vault)

    def _learn_sight(self, change: Change, events: Sequence[Event], is_whole: bool) -> None:
        state = change.state
        if not is_whole:
            change.add(LogGap())
        elif state.has_gap and events:
            change.add(HistorySeen(rank=()))
        shows_tools = self.offers_tools or any(isinstance(event, ToolCalled) for event in events)
        if shows_tools and (sight := replace(state.sight, tool_results=True, partial=False)) != state.sight:
            change.add(SightLearned(sight=sight))

    def _judge_held_turns(self, change: Change, passed_over: Sequence[Event]) -> None:
        """The model is about to answer the caller, so no result that could back an earlier claim is late."""
        state = change.state
        if state.held and not state.config.tools_report:
            old = {event.turn_id for event in passed_over if isinstance(event, Speech)}
            released = tuple(held.turn_id for held in state.held if held.turn_id not in old)
            for decision in react(replace(state, released=released), [Tick()]):
                steps.issue(change, self.agent, decision)


def _current_exchange(events: Sequence[Event]) -> int:
    """Where the events begin that can still draw a note: after the caller's last turn but one."""
    runs_of_caller, was_caller = 0, False
    for at in reversed(range(len(events))):
        event = events[at]
        is_caller = isinstance(event, Speech) and event.role == "caller"
        runs_of_caller += is_caller and not was_caller
        if runs_of_caller == 2 or isinstance(event, CursorMoved):
            return at + 1
        was_caller = is_caller
    return 0


def _thinned(events: Sequence[Event]) -> tuple[list[Event], bool]:
    """The last turns and the last tool runs, and whether those are all the runs."""
    kept, turns, tool_events = [], 0, 0
    for event in reversed(events):
        if isinstance(event, Speech):
            turns += 1
            if turns > _TURNS_IN_A_GLANCE:
                continue
        elif isinstance(event, ToolCalled | ToolReturned):
            tool_events += 1
            if tool_events > _TOOL_EVENTS_IN_A_GLANCE:
                continue
        kept.append(event)
    return kept[::-1], tool_events <= _TOOL_EVENTS_IN_A_GLANCE


def _drop_corrections_of_the_unsaid(change: Change, events: Sequence[Event]) -> None:
    """A reply is judged as it is written. The next history may show that the caller never heard the claim."""
    withdrawn = {event.turn_id for event in events if isinstance(event, SpeechWithdrawn)}
    for whisper_id in change.before.waiting:
        decision = change.state.whispers[whisper_id].decision
        if decision.reason != "unbacked_claim":
            continue
        before, after = (state.turns.get(decision.turn_id or "") for state in (change.before, change.state))
        was_cut = before and after and before.reading.claims and not after.reading.claims
        if was_cut or decision.turn_id in withdrawn:
            detail = "the caller did not hear the claim"
            change.add(WhisperUpdated(whisper_id=whisper_id, status="expired", detail=detail))
