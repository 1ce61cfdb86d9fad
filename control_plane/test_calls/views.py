"""Runs and their results, as the API shows them."""

from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from pydantic import BaseModel
from sqlalchemy import Row

from agent_factory.simulation.assertions import Ending
from agent_factory.simulation.checking import Check
from control_plane.test_calls.pairing import PairedDifference, paired_difference
from control_plane.test_calls.plan import Arm, Heading, Outline, Slot, Terms
from reducer.judgement import Label

Outcome = Literal["passed", "failed", "error"]
RunStatus = Literal["queued", "running", "finished", "cancelled"]

_PASSES: dict[Outcome, float | None] = {"passed": 1.0, "failed": 0.0, "error": None}


class CallResult(BaseModel):
    """`error` says why the call could not be played. Of one that `is_erased`, only the outcome is kept."""

    outcome: Outcome
    call_id: UUID | None = None
    error: str | None = None
    is_erased: bool = False
    checks: list[Check] = []
    deterministic_score: float | None = None
    label: Label | None = None
    findings: list[str] = []
    whispers: int = 0
    unstubbed: list[str] = []
    ending: Ending | None = None
    stage: str | None = None
    turns: int = 0
    seconds: float = 0.0


class Pair(BaseModel):
    """A call is null until it has been played."""

    repeat: int
    supervised: CallResult | None = None
    unsupervised: CallResult | None = None


class ScenarioResult(Heading):
    pairs: list[Pair]

    def calls(self, arm: Arm) -> Iterator[CallResult]:
        return (call for pair in self.pairs if (call := getattr(pair, arm)) is not None)


class Counts(BaseModel):
    passed: int = 0
    failed: int = 0
    error: int = 0
    unplayed: int = 0


class RunSummary(Terms):
    """`outcome` is the supervised arm's, and null until `finished_at` is set."""

    id: UUID
    agent_id: UUID
    status: RunStatus
    outcome: Outcome | None
    error: str | None
    counts: dict[Arm, Counts]
    created_at: datetime
    finished_at: datetime | None


class RunDetail(RunSummary):
    """`pass_rate` and `score` compare the arms, once a pair has been played."""

    scenarios: list[ScenarioResult]
    pass_rate: PairedDifference | None = None
    score: PairedDifference | None = None


def run_summary(run: Row[Any]) -> RunSummary:
    outline = Outline.model_validate(run.outline)
    counts = {
        arm: Counts(
            **Counter(run.tally.get(str(slot), "unplayed") for slot in outline.slots() if slot.arm == arm)
        )
        for arm in outline.arms
    }
    ours = counts["supervised"]
    outcome: Outcome = "error" if ours.error or ours.unplayed else "failed" if ours.failed else "passed"
    return RunSummary(
        **outline.model_dump(exclude={"scenarios"}),
        id=run.id,
        agent_id=run.agent_id,
        status=run.status,
        outcome=outcome if run.finished_at else None,
        error=run.error,
        counts=counts,
        created_at=run.created_at,
        finished_at=run.finished_at,
    )


def run_detail(run: Row[Any], results: Mapping[Slot, CallResult]) -> RunDetail:
    outline = Outline.model_validate(run.outline)

    def result(slot: Slot) -> CallResult | None:
        if (outcome := run.tally.get(str(slot))) is None:
            return None
        return results.get(slot) or CallResult(outcome=outcome, is_erased=True)

    scenarios = [
        ScenarioResult(
            **heading.model_dump(),
            pairs=[
                Pair(repeat=repeat, **{arm: result(Slot(at, repeat, arm)) for arm in outline.arms})
                for repeat in range(1, outline.repeats + 1)
            ],
        )
        for at, heading in enumerate(outline.scenarios)
    ]
    pairs = (pair for scenario in scenarios for pair in scenario.pairs)
    played = [(each.supervised, each.unsupervised) for each in pairs if each.supervised and each.unsupervised]
    return RunDetail(
        **dict(run_summary(run)),
        scenarios=scenarios,
        pass_rate=paired_difference((_PASSES[one.outcome], _PASSES[other.outcome]) for one, other in played),
        score=paired_difference(
            (one.deterministic_score, other.deterministic_score) for one, other in played
        ),
    )
