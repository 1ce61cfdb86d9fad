"""Which partial transcripts a call can do without."""

from contextlib import suppress

from msgspec.structs import replace

from adapters.base import Malformed, Message
from control_plane.agents.agent import Agent
from reducer.events import Speech
from reducer.fold import fold
from reducer.fold.floor import silence_deadline
from reducer.reflexes import react
from reducer.reflexes.caller import asks_not_to_be_called
from reducer.state import CallState

# Of the silence that an agent allows. One partial is kept this often, for every node's timers to see.
_LONGEST_UNHEARD = 1 / 4


def draft_in(agent: Agent, message: Message, state: CallState) -> Speech | None:
    """The message's partial, if it has nothing else and no transcript would ever hold it.

    A partial with a turn's id may be a delta that later ones build on, or the last that we hear of the turn.
    """
    with suppress(Malformed):
        match agent.adapter.parse(message, state):
            case [Speech(final=False, turn_id=None) as draft]:
                return draft
    return None


def needs_a_response(draft: Speech, state: CallState, now: float) -> bool:
    """Whether it draws a whisper, or decides an opt-out should the caller now hang up."""
    if draft.role == "caller":
        earlier = state.drafts.get("caller")
        if asks_not_to_be_called(draft.text) or (earlier and asks_not_to_be_called(earlier.text)):
            return True
    return bool(react(_after(draft, state, now), [draft]))


def keeps_time(draft: Speech, state: CallState, now: float) -> bool:
    """Whether the line could be taken for silent without it."""
    slack = state.config.dead_air_seconds * _LONGEST_UNHEARD
    if now - state.now > slack:
        return True
    if (deadline := silence_deadline(state)) is None:
        return False
    put_off = silence_deadline(_after(draft, state, now))
    return put_off is None or put_off - deadline > slack


def _after(draft: Speech, state: CallState, now: float) -> CallState:
    return fold(state, replace(draft, seen_at=now))
