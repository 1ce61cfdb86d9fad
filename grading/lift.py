"""Supervised calls less held-out ones, on one measure.

Arms are compared only within a stratum, whose calls all had one agent and one chance of being held out.
Pooling would mistake a change in the traffic for an effect whenever the share had changed with it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from grading.intervals import Sample, difference_interval, weighted_mean

LEAST_CALLS = 30
LEAST_CALLS_IN_A_STRATUM = 2
NO_CALLS = Sample(0, 0.0, 0.0)


class Stratum(NamedTuple):
    supervised: Sample = NO_CALLS
    holdout: Sample = NO_CALLS


@dataclass(frozen=True)
class ArmMean:
    """Of the `calls` that have a value, those `compared` are in strata that have both arms."""

    calls: int
    compared: int
    mean: float | None


@dataclass(frozen=True, kw_only=True)
class Lift:
    """Supervised less holdout, with a 95% interval. Once measured, the means differ by `difference`."""

    status: Literal["measured", "not enough calls"]
    supervised: ArmMean
    holdout: ArmMean
    difference: float | None = None
    interval: tuple[float, float] | None = None
    detail: str | None = None


def lift(strata: Sequence[Stratum], *, is_bounded: bool = True) -> Lift:
    """A bounded measure is from 0 to 1. Any other reaches as far as it was seen to in its stratum."""
    compared = [
        each if is_bounded else _on_one_range(each)
        for each in strata
        if min(each.supervised.size, each.holdout.size) >= LEAST_CALLS_IN_A_STRATUM
    ]
    firsts, seconds = [each.supervised for each in compared], [each.holdout for each in compared]
    supervised = _plain_mean([each.supervised for each in strata], firsts)
    holdout = _plain_mean([each.holdout for each in strata], seconds)
    if lack := _lack(supervised, holdout, compared):
        return Lift(status="not enough calls", supervised=supervised, holdout=holdout, detail=lack)
    calls = supervised.compared + holdout.compared
    weights = [(each.supervised.size + each.holdout.size) / calls for each in compared]
    first, second = weighted_mean(firsts, weights), weighted_mean(seconds, weights)
    low, high = difference_interval(first, second)
    return Lift(
        status="measured",
        supervised=ArmMean(supervised.calls, supervised.compared, first.value),
        holdout=ArmMean(holdout.calls, holdout.compared, second.value),
        difference=first.value - second.value,
        interval=(max(low, -1.0), min(high, 1.0)) if is_bounded else (low, high),
    )


def _on_one_range(stratum: Stratum) -> Stratum:
    """The smaller arm has often not yet met the large values that the other shows to be possible."""
    lowest, highest = min(arm.lowest for arm in stratum), max(arm.highest for arm in stratum)
    return Stratum(*(arm._replace(lowest=lowest, highest=highest) for arm in stratum))


def _plain_mean(samples: Sequence[Sample], compared: Sequence[Sample]) -> ArmMean:
    calls = sum(each.size for each in samples)
    mean = sum(each.size * each.mean for each in samples) / calls if calls else None
    return ArmMean(calls, sum(each.size for each in compared), mean)


def _lack(supervised: ArmMean, holdout: ArmMean, compared: Sequence[Stratum]) -> str | None:
    if min(supervised.compared, holdout.compared) < LEAST_CALLS:
        return (
            f"Each arm needs {LEAST_CALLS} calls that can be compared. There are {supervised.compared:,}"
            f" supervised and {holdout.compared:,} held out."
        )
    if all(each.holdout.lowest == each.holdout.highest for each in compared):
        return "Every value so far is the same, which says nothing of how far they can differ."
    return None
