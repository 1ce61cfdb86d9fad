"""Whispers for whoever asks: a platform that pulls them, or a tool server that has just reported."""

import time

from adapters.actions import Action, Frame, Pull, Wait
from reducer.decisions import Decision
from reducer.reflexes import still_applies
from reducer.state import CallState, Whisper

# A pull comes only with the agent's next turn, and each one replaces what the last one fetched.
_PULLED_SECONDS = 60.0


def lifetime(decision: Decision, action: Action) -> float:
    """How many seconds a whisper may wait. It is dropped sooner if it no longer applies."""
    match action:
        case Pull() | Wait(is_routine=True) | Frame(was_held=True):
            return seconds_to_pull(decision)
    return decision.ttl_seconds


def seconds_to_pull(decision: Decision) -> float:
    if decision.kind == "preamble":
        return float("inf")
    return (
        decision.ttl_seconds if decision.reason == "dead_air" else max(decision.ttl_seconds, _PULLED_SECONDS)
    )


def current_notes(state: CallState) -> list[Whisper]:
    """The whispers that still apply, oldest first, sent or not."""
    now = time.time()
    return [
        whisper
        for whisper in state.whispers_in_order()
        if whisper.status not in ("withheld", "expired")
        and whisper.decision.kind != "nudge"
        and now <= whisper.issued_at + seconds_to_pull(whisper.decision)
        and still_applies(state, whisper.decision)
    ]
