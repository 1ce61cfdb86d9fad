"""A stored run, as the API shows it."""

from datetime import datetime
from statistics import fmean
from typing import Any
from uuid import UUID

from pydantic import BaseModel

from memory.evaluation.arms import Arm
from memory.evaluation.comparison import Report


class Summary(BaseModel):
    """`present` is each arm's share of prompts that hold the fact, over all kinds of fact."""

    calls: int
    probes: int
    max_tokens: int
    is_judged: bool
    unjudged_runs: int
    models: dict[str, str]
    present: dict[Arm, float]
    dollars_spent: float | None


class EvaluationView(Summary):
    id: UUID
    name: str | None
    created_at: datetime


class EvaluationDetail(EvaluationView):
    """`report` is as `sidecar eval memory --format json` prints it."""

    report: dict[str, Any]


def summary_of(report: Report) -> Summary:
    return Summary(
        calls=report.calls,
        probes=report.probes,
        max_tokens=report.plan.max_tokens,
        is_judged=any(trial.verdicts for trial in report.trials),
        unjudged_runs=sum(result.unjudged_runs for result in report.arms.values()),
        models=report.models,
        present={
            arm: fmean(trial.present for trial in report.trials if trial.arm == arm) for arm in report.arms
        },
        dollars_spent=report.dollars_spent,
    )
