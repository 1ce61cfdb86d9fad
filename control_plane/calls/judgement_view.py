"""A call's judgement as the API shows it."""

from datetime import UTC, datetime
from typing import Self

from pydantic import BaseModel

from grading.ssr.table import score_of
from reducer.judgement import Judging, Label, Overruling, Verdict


class OverrulingView(BaseModel):
    label: Label
    reason: str
    by: str | None
    at: datetime


class VerdictView(BaseModel):
    """`label` and `score` are what stands. `turn_ids` and `reason` are the judge's, for `judge_label`."""

    label: Label
    score: float
    judge_label: Label
    turn_ids: list[str]
    reason: str
    overruling: OverrulingView | None

    @classmethod
    def of(cls, verdict: Verdict, overruling: Overruling | None) -> Self:
        label = (overruling or verdict).label
        return cls(
            label=label,
            score=score_of(label),
            judge_label=verdict.label,
            turn_ids=list(verdict.turn_ids),
            reason=verdict.reason,
            overruling=OverrulingView.model_validate(overruling, from_attributes=True)
            if overruling
            else None,
        )


class VoteView(BaseModel):
    label: Label | None
    failure: str | None


class JudgementView(BaseModel):
    overall: VerdictView
    criteria: dict[str, VerdictView]
    votes: list[VoteView]
    version: str
    model: str

    @classmethod
    def of(cls, judging: Judging) -> Self | None:
        if (judgement := judging.judgement) is None:
            return None
        overruling = judging.overrulings.get
        return cls(
            overall=VerdictView.of(judgement.overall, overruling(None)),
            criteria={
                name: VerdictView.of(each, overruling(name)) for name, each in judgement.criteria.items()
            },
            votes=[VoteView(label=vote.label, failure=vote.failure) for vote in judgement.votes],
            version=judgement.version,
            model=judgement.model,
        )


class JudgeFailureView(BaseModel):
    """The last attempt's. Without a `retry_at`, the judge has been given up on."""

    kind: str
    cause: str
    attempts: int
    retry_at: datetime | None

    @classmethod
    def of(cls, judging: Judging) -> Self | None:
        if (failure := judging.failure) is None:
            return None
        retry_at = None if judging.next_try_at is None else datetime.fromtimestamp(judging.next_try_at, UTC)
        return cls(kind=failure.kind, cause=failure.cause, attempts=judging.failures, retry_at=retry_at)
