"""What many calls' grades add up to."""

from collections import Counter
from collections.abc import Iterable, Sequence
from math import fsum
from typing import NamedTuple

from pydantic import BaseModel

from grading.intervals import mean_interval
from grading.ssr.table import BUCKETS, LABELS, buckets_of
from reducer.judgement import Label, ScoreSource


class Tally(NamedTuple):
    """Calls that are alike. Judged ones have a `label`, and ungraded ones no `score`."""

    calls: int
    score: float | None
    label: Label | None = None
    has_judge_failed: bool = False


class Spread(BaseModel):
    """`interval` is the mean's, at 95%. With no calls both are null, and every bucket is 0."""

    calls: int
    mean: float | None
    interval: tuple[float, float] | None
    buckets: list[float]


class Distribution(Spread):
    """`judge_failed` is a part of `ungraded`. `by_source` is there when the two sources are `mixed`."""

    ungraded: int
    judge_failed: int
    sources: dict[ScoreSource, int]
    labels: dict[Label, int]
    mixed: bool
    by_source: dict[ScoreSource, Spread] | None


def distribution_of(tallies: Iterable[Tally]) -> Distribution:
    graded: dict[ScoreSource, list[Tally]] = {"deterministic": [], "judged": []}
    ungraded: list[Tally] = []
    for tally in tallies:
        source: ScoreSource = "deterministic" if tally.label is None else "judged"
        (ungraded if tally.score is None else graded[source]).append(tally)
    is_mixed = all(graded.values())
    return Distribution(
        **dict(_spread(graded["deterministic"] + graded["judged"])),
        ungraded=_count(ungraded),
        judge_failed=_count(tally for tally in ungraded if tally.has_judge_failed),
        sources={source: _count(each) for source, each in graded.items()},
        labels={label: _count(each for each in graded["judged"] if each.label == label) for label in LABELS},
        mixed=is_mixed,
        by_source={source: _spread(each) for source, each in graded.items()} if is_mixed else None,
    )


def bucket_of(score: float) -> int:
    """A bucket holds its lower edge, and the last holds 1 as well."""
    return min(int(round(score * BUCKETS, 9)), BUCKETS - 1)


def _spread(tallies: Sequence[Tally]) -> Spread:
    scores: Counter[float] = Counter()
    weights = [0.0] * BUCKETS
    for tally in tallies:
        assert tally.score is not None
        scores[tally.score] += tally.calls
        if tally.label is None:
            weights[bucket_of(tally.score)] += tally.calls
        else:
            for bucket, weight in enumerate(buckets_of(tally.label)):
                weights[bucket] += weight * tally.calls
    if not (calls := scores.total()):
        return Spread(calls=0, mean=None, interval=None, buckets=weights)
    return Spread(
        calls=calls,
        mean=round(fsum(score * count for score, count in scores.items()) / calls, 12),
        interval=mean_interval(scores),
        buckets=[round(weight / calls, 12) for weight in weights],
    )


def _count(tallies: Iterable[Tally]) -> int:
    return sum(tally.calls for tally in tallies)
