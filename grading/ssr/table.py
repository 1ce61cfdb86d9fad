"""Each word's score, and its weights over ten buckets whose midpoints average to that score."""

from typing import get_args

from reducer.judgement import Label

# Worst first.
LABELS: tuple[Label, ...] = get_args(Label)
BUCKETS = 10

# Stored judgements are rescored from this table, so a change to it needs a new `prompt.VERSION`.
_TABLE: dict[Label, tuple[float, tuple[float, ...]]] = {
    "poorly": (0.1, (0.6, 0.3, 0.1, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0)),
    "ok": (0.4, (0.0, 0.0, 0.15, 0.35, 0.35, 0.15, 0.0, 0.0, 0.0, 0.0)),
    "good": (0.6, (0.0, 0.0, 0.0, 0.0, 0.15, 0.35, 0.35, 0.15, 0.0, 0.0)),
    "great": (0.8, (0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.15, 0.35, 0.35, 0.15)),
    "perfectly": (0.95, (0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0)),
}


def score_of(label: Label) -> float:
    return _TABLE[label][0]


def buckets_of(label: Label) -> tuple[float, ...]:
    return _TABLE[label][1]


def nearest_label(score: float) -> Label:
    """A score halfway between two words takes the worse."""
    return min(LABELS, key=lambda label: round(abs(score_of(label) - score), 9))
