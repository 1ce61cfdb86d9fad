"""The fold: one event and a Σ give the next Σ. No I/O, clock, randomness or model."""

from collections.abc import Callable, Iterable
from typing import Any

from msgspec.structs import replace

from reducer import events
from reducer.fold import floor, judging, lifecycle, speech, tools, whispers
from reducer.state import CallState

# Raise this when the same log could fold to other findings. Reports record it.
FOLD_VERSION = 2

_STEPS: dict[type[events.Event], Callable[[CallState, Any], CallState]] = {
    events.CallStarted: lifecycle.started,
    events.CallEnded: lifecycle.ended,
    events.RecordingAvailable: lambda state, event: replace(state, recording_url=event.url),
    events.PlatformError: lambda state, event: state,
    events.Unrecognised: lambda state, event: state,
    events.Configured: lifecycle.configured,
    events.ControlOffered: lambda state, event: replace(state, control=event.address),
    events.HistorySeen: lifecycle.history_seen,
    events.CursorMoved: lifecycle.cursor_moved,
    events.SightLearned: lambda state, event: replace(state, learned_sight=event.sight),
    events.LogGap: lifecycle.gap,
    events.CallGraded: lambda state, event: replace(state, report=event.report),
    events.OutcomePosted: lambda state, event: replace(state, outcome=event.value),
    # Rounded, since Python and Postgres would each make another microsecond of a finer time.
    events.CallBackMarked: lambda state, event: replace(
        state, called_back_at=round(event.seen_at, 3) if event.is_done else None
    ),
    events.JudgementDue: judging.due,
    events.CallJudged: judging.judged,
    events.JudgeFailed: judging.failed,
    events.JudgementDropped: judging.dropped,
    events.LabelOverruled: judging.overruled,
    events.FindingDismissed: judging.dismissed,
    events.DismissalWithdrawn: judging.reinstated,
    events.ModelUsed: lambda state, event: judging.model_used(lifecycle.model_used(state, event), event),
    events.OracleRan: lambda state, event: replace(state, oracle=state.oracle.after(event.run)),
    events.LedgerDistilled: lambda state, event: replace(
        state, ledger=state.ledger.after(event.distillation)
    ),
    events.PromptSent: lambda state, event: state,
    events.Speech: speech.spoken,
    events.SpeechWithdrawn: speech.withdrawn,
    events.Interrupted: speech.interrupted,
    events.Speaking: floor.speaking,
    events.Tick: floor.ticked,
    events.ToolCalled: tools.called,
    events.ToolReturned: tools.returned,
    events.WhisperIssued: whispers.issued,
    events.WhisperUpdated: whispers.updated,
}


def fold(state: CallState, event: events.Event) -> CallState:
    stepped = replace(state, seq=state.seq + 1, now=max(state.now, event.seen_at))
    return _STEPS[type(event)](stepped, event)


def fold_all(log: Iterable[events.Event], state: CallState | None = None) -> CallState:
    state = state or CallState()
    for event in log:
        state = fold(state, event)
    return state
