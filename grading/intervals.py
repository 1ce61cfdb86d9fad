"""95% intervals for means, which hold for few calls, rare events and skewed values.

The normal interval fails when a sample happens to lack its rare values: it is then both off centre and too
narrow. So each end is worked out as if one more call had come in at that extreme. For rare events this is
close to the exact mid-p bound, and with many calls it comes to the normal interval.
"""

from collections.abc import Mapping, Sequence
from math import fsum, hypot, sqrt
from statistics import NormalDist
from typing import NamedTuple

_Z = NormalDist().inv_cdf(0.975)


class Sample(NamedTuple):
    """`variance` is the unbiased one. `lowest` and `highest` are what one more value could be."""

    size: int
    mean: float
    variance: float
    lowest: float = 0.0
    highest: float = 1.0


class Mean(NamedTuple):
    """An estimate, and how far its interval reaches to either side."""

    value: float
    below: float
    above: float


def mean_interval(counts: Mapping[float, int]) -> tuple[float, float] | None:
    """For scores from 0 to 1, given as how many calls had each. None where there are no calls."""
    for score, count in counts.items():
        if not 0 <= score <= 1 or count < 0:
            raise ValueError(f"scores are from 0 to 1 and counts from 0 up, not {count} of {score}")
    size = sum(counts.values())
    if not size:
        return None
    centre = fsum(score * count for score, count in counts.items()) / size
    squares = fsum((score - centre) ** 2 * count for score, count in counts.items())
    mean = weighted_mean([Sample(size, centre, squares / max(size - 1, 1))], [1.0])
    return max(0.0, centre - mean.below), min(1.0, centre + mean.above)


def weighted_mean(samples: Sequence[Sample], weights: Sequence[float]) -> Mean:
    """The mean over independent samples, by weights that sum to 1."""
    parts = list(zip(samples, weights, strict=True))
    error = sqrt(fsum(weight**2 * each.variance / each.size for each, weight in parts))
    pull_down = max(weight * (each.mean - each.lowest) / each.size for each, weight in parts)
    pull_up = max(weight * (each.highest - each.mean) / each.size for each, weight in parts)
    return Mean(
        value=fsum(weight * each.mean for each, weight in parts),
        below=pull_down + _Z * hypot(error, pull_down),
        above=pull_up + _Z * hypot(error, pull_up),
    )


def difference_interval(first: Mean, second: Mean) -> tuple[float, float]:
    """For `first` less `second`, which are independent. Newcombe's way, which keeps each one's skew."""
    difference = first.value - second.value
    return difference - hypot(first.below, second.above), difference + hypot(first.above, second.below)
