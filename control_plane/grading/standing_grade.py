"""The grade that stands for a call: the tools' word, or else the judge's, or a person's over the judge's."""

from typing import Any

from msgspec import Struct

from grading.ssr.table import score_of
from reducer.judgement import Label, ScoreSource
from reducer.state import CallState


class Grade(Struct, frozen=True, kw_only=True):
    """Only a judged call has labels. `is_overruled` says that a person changed one of them."""

    score: float
    source: ScoreSource
    label: Label | None = None
    criteria: dict[str, Label] = {}
    is_overruled: bool = False


def grade_of(state: CallState) -> Grade | None:
    """None while the call is ungraded."""
    report, judging = state.report, state.judging
    if report is None:
        return None
    if judging.status is None:
        return Grade(score=report.score, source="deterministic")
    if judging.judgement is None:
        return None
    judged = judging.judgement.labels()
    labels = judged | {name: each.label for name, each in judging.overrulings.items() if name in judged}
    return Grade(
        score=score_of(labels[None]),
        source="judged",
        label=labels[None],
        criteria={name: label for name, label in labels.items() if name is not None},
        is_overruled=labels != judged,
    )


def grade_columns(state: CallState) -> dict[str, Any]:
    """What a call's row says of its grade. An ungraded call names the criteria that it waits for."""
    grade, judging = grade_of(state), state.judging
    columns: dict[str, Any] = {
        "score": grade and grade.score,
        "score_source": grade and grade.source,
        "label": grade and grade.label,
        "judge_status": judging.status,
    }
    if judging.status is None:
        return columns
    summary: dict[str, Any] = {"failure": judging.failure and judging.failure.cause}
    if grade is not None and (judgement := judging.judgement) is not None:
        summary |= {
            "version": judgement.version,
            "model": judgement.model,
            "label": judgement.overall.label,
            "reason": judgement.overall.reason,
            "overruled": grade.is_overruled,
        }
    reviews = [
        {"version": version, "model": model, "criterion": name, "judge": labels[name], "person": each.label}
        for (version, model), labels in judging.labels_by_judge.items()
        for name, each in judging.overrulings.items()
        if name in labels
    ]
    return columns | {
        "criteria_labels": (grade.criteria if grade else dict.fromkeys(judging.criteria)) or None,
        "judge_summary": {name: value for name, value in summary.items() if value},
        "label_reviews": reviews or None,
    }
