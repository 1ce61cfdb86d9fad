"""Whether a canary is promoted or rolled back. The answer may be asked for after every call."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from msgspec import Struct

from optimizer.betting import Forecast, Numbers
from optimizer.rule import COMPLETES_ENOUGH, COMPLETES_FEWER, SCORES_HIGHER, SCORES_LOWER, Trials, Verdict


class Observation(NamedTuple):
    is_canary: bool
    value: float
    completed: bool


class Tally(Struct, frozen=True):
    calls: int = 0
    total: float = 0.0
    completions: int = 0

    def after(self, call: Observation) -> "Tally":
        return Tally(self.calls + 1, self.total + float(call.value), self.completions + bool(call.completed))

    @property
    def mean(self) -> float | None:
        return self.total / self.calls if self.calls else None

    @property
    def completion(self) -> float | None:
        return self.completions / self.calls if self.calls else None


class Evidence(Struct, frozen=True, kw_only=True):
    """All that a trial keeps of its calls. A forecast is a centre and a variance."""

    canary: Tally = Tally()
    control: Tally = Tally()
    score_forecast: tuple[float, float] = (0.5, 0.25)
    completion_forecast: tuple[float, float] = (0.5, 0.25)
    scores_higher: tuple[float, ...] = SCORES_HIGHER.purse
    scores_lower: tuple[float, ...] = SCORES_LOWER.purse
    completes_enough: tuple[float, ...] = COMPLETES_ENOUGH.purse
    completes_fewer: tuple[float, ...] = COMPLETES_FEWER.purse
    has_passed_guard: bool = False
    verdict: Verdict = Verdict.OPEN


class Decision(Struct, frozen=True):
    kind: Literal["promoted", "rolled_back"]
    reason: str


@dataclass(frozen=True, kw_only=True)
class Progress:
    """Each `toward_` runs from 0 to 1. Promotion needs both its own and the guard's at 1."""

    canary_calls: int
    control_calls: int
    canary_mean: float | None
    control_mean: float | None
    canary_completion: float | None
    control_completion: float | None
    toward_promotion: float
    toward_rollback: float
    toward_completion_guard: float


def weigh(
    evidence: Evidence, observations: Iterable[Observation], *, share: float, completion_margin: float
) -> Evidence:
    """Count calls, in the order in which they were dealt, up to the first decision.

    `share` is the chance that each had of being a canary.
    """
    if not 0 < share < 1:
        raise ValueError(f"share must be above 0 and below 1, not {share}")
    if not 0 < completion_margin <= 1:
        raise ValueError(f"completion_margin must be above 0 and at most 1, not {completion_margin}")
    trial, verdict = resume(evidence), evidence.verdict
    arms = {True: evidence.canary, False: evidence.control}
    for call in observations:
        if verdict != Verdict.OPEN:
            break
        if not 0 <= call.value <= 1:
            raise ValueError(f"a call's value must be from 0 to 1, not {call.value}")
        arms[call.is_canary] = arms[call.is_canary].after(call)
        verdicts = trial.add(
            np.array([call.is_canary], dtype=bool),
            np.array([call.value], dtype=float),
            np.array([call.completed], dtype=bool),
            share=share,
            margin=completion_margin,
        )
        verdict = Verdict(verdicts.item())
    return Evidence(
        canary=arms[True],
        control=arms[False],
        score_forecast=(trial.score.centre.item(), trial.score.variance.item()),
        completion_forecast=(trial.completion.centre.item(), trial.completion.variance.item()),
        scores_higher=_only(trial.scores_higher),
        scores_lower=_only(trial.scores_lower),
        completes_enough=_only(trial.completes_enough),
        completes_fewer=_only(trial.completes_fewer),
        has_passed_guard=trial.has_passed_guard.item(),
        verdict=verdict,
    )


def decision(evidence: Evidence) -> Decision | None:
    canary, control = evidence.canary, evidence.control
    if evidence.verdict == Verdict.OPEN:
        return None
    calls = f"Over {canary.calls:,} canary calls and {control.calls:,} controls, the canary"
    scores = f"{canary.mean or 0:.2f} against {control.mean or 0:.2f}"
    completions = f"{canary.completion or 0:.0%} of calls against {control.completion or 0:.0%}"
    if evidence.verdict == Verdict.SCORED_LOWER:
        return Decision("rolled_back", f"{calls} scored lower ({scores}).")
    if evidence.verdict == Verdict.COMPLETED_FEWER:
        return Decision("rolled_back", f"{calls} had fewer verified completions ({completions}).")
    return Decision(
        "promoted",
        f"{calls} scored higher ({scores}), with no material fall in verified completions ({completions}).",
    )


def progress(evidence: Evidence) -> Progress:
    guard = 1.0 if evidence.has_passed_guard else COMPLETES_ENOUGH.progress(evidence.completes_enough)
    return Progress(
        canary_calls=evidence.canary.calls,
        control_calls=evidence.control.calls,
        canary_mean=evidence.canary.mean,
        control_mean=evidence.control.mean,
        canary_completion=evidence.canary.completion,
        control_completion=evidence.control.completion,
        toward_promotion=SCORES_HIGHER.progress(evidence.scores_higher),
        toward_rollback=max(
            SCORES_LOWER.progress(evidence.scores_lower), COMPLETES_FEWER.progress(evidence.completes_fewer)
        ),
        toward_completion_guard=min(guard, resume(evidence).shown_not_idle().item()),
    )


def resume(evidence: Evidence, copies: int = 1) -> Trials:
    """Trials that all go on from this evidence."""

    def rows(numbers: tuple[float, ...]) -> Numbers:
        return np.outer(numbers, np.ones(copies))

    return Trials(
        calls=evidence.canary.calls + evidence.control.calls,
        control_calls=np.full(copies, float(evidence.control.calls)),
        score=Forecast(*rows(evidence.score_forecast)),
        completion=Forecast(*rows(evidence.completion_forecast)),
        scores_higher=rows(evidence.scores_higher),
        scores_lower=rows(evidence.scores_lower),
        completes_enough=rows(evidence.completes_enough),
        completes_fewer=rows(evidence.completes_fewer),
        has_passed_guard=np.full(copies, evidence.has_passed_guard),
        has_canary_completed=np.full(copies, evidence.canary.completions > 0),
        has_control_completed=np.full(copies, evidence.control.completions > 0),
    )


def _only(wealth: Numbers) -> tuple[float, ...]:
    return tuple(wealth[:, 0].tolist())
