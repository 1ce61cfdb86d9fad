"""A call's way from due to judged, and a person's last word."""

from typing import Any

from msgspec.structs import replace

from reducer.events import (
    CallJudged,
    DismissalWithdrawn,
    FindingDismissed,
    JudgeFailed,
    JudgementDropped,
    JudgementDue,
    LabelOverruled,
    ModelUsed,
)
from reducer.findings import Dismissal
from reducer.judgement import JUDGE, Judging, Overruling
from reducer.state import CallState


def due(state: CallState, event: JudgementDue) -> CallState:
    """A judgement of the same conversation stands until the next one replaces it."""
    if event.basis != state.judging.basis:
        state = _with(state, basis=event.basis, judgement=None, labels_by_judge={})
    if event.is_requested:
        state = _with(state, billed=0)
    return _with(
        state, status="due", criteria=event.criteria, next_try_at=event.not_before, failure=None, failures=0
    )


def judged(state: CallState, event: CallJudged) -> CallState:
    judgement = event.judgement
    labels = state.judging.labels_by_judge | {(judgement.version, judgement.model): judgement.labels()}
    return _with(
        state, status="done", judgement=judgement, next_try_at=None, failure=None, labels_by_judge=labels
    )


def failed(state: CallState, event: JudgeFailed) -> CallState:
    return _with(
        state,
        status="failed",
        failure=event.failure,
        failures=state.judging.failures + 1,
        failed_at=event.seen_at,
        next_try_at=event.retry_at,
    )


def dropped(state: CallState, event: JudgementDropped) -> CallState:
    if event.keeps_last:
        return _with(state, status="done", next_try_at=None, failure=None)
    was = state.judging
    kept = Judging(overrulings=was.overrulings, billed=was.billed, billed_model=was.billed_model)
    return replace(state, judging=kept)


def overruled(state: CallState, event: LabelOverruled) -> CallState:
    overrulings = {name: each for name, each in state.judging.overrulings.items() if name != event.criterion}
    if event.label is not None:
        overrulings[event.criterion] = Overruling(
            criterion=event.criterion, label=event.label, reason=event.reason, by=event.by, at=event.seen_at
        )
    return _with(state, overrulings=overrulings)


def dismissed(state: CallState, event: FindingDismissed) -> CallState:
    dismissal = Dismissal(reason=event.reason, by=event.by, at=event.seen_at)
    return replace(state, dismissals=state.dismissals.set(event.finding_id, dismissal))


def reinstated(state: CallState, event: DismissalWithdrawn) -> CallState:
    if event.finding_id not in state.dismissals:
        return state
    return replace(state, dismissals=state.dismissals.delete(event.finding_id))


def model_used(state: CallState, event: ModelUsed) -> CallState:
    usage, judging = event.usage, state.judging
    if usage.role != JUDGE or not usage.input_tokens:
        return state
    earlier = judging.billed if usage.model == judging.billed_model else 0
    return _with(state, billed=earlier + 1, billed_model=usage.model)


def _with(state: CallState, **changes: Any) -> CallState:
    return replace(state, judging=replace(state.judging, **changes))
