"""Estimates with 95% intervals."""

from collections.abc import Sequence
from math import sqrt
from random import Random
from statistics import fmean

from msgspec import Struct

_Z = 1.96
_RESAMPLES = 1000


class Estimate(Struct, frozen=True):
    """`low` and `high` are None where there is only one sample."""

    value: float
    low: float | None
    high: float | None
    n: int


def share(outcomes: Sequence[float]) -> Estimate | None:
    """Wilson's interval. An outcome may be a probe's share of its runs: they are not independent trials."""
    if not outcomes:
        return None
    n, rate = len(outcomes), fmean(outcomes)
    centre = rate + _Z**2 / (2 * n)
    spread = _Z * sqrt(rate * (1 - rate) / n + _Z**2 / (4 * n * n))
    scale = 1 + _Z**2 / n
    return Estimate(rate, max(0.0, (centre - spread) / scale), min(1.0, (centre + spread) / scale), n)


def mean(samples: Sequence[float]) -> Estimate:
    """A percentile bootstrap, seeded so that a report can be repeated."""
    n = len(samples)
    if n == 1:
        return Estimate(samples[0], None, None, 1)
    random = Random(0)
    means = sorted(fmean(random.choices(samples, k=n)) for _ in range(_RESAMPLES))
    return Estimate(fmean(samples), means[_RESAMPLES // 40], means[-1 - _RESAMPLES // 40], n)
