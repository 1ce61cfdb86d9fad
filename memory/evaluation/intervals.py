"""Estimates with 95% intervals."""

from collections.abc import Sequence
from math import sqrt
from statistics import fmean, stdev

from msgspec import Struct

_Z = 1.96
_T = (12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262, 2.228, 2.201, 2.179)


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
    """Student's interval, for quantities that cannot be negative."""
    n, centre = len(samples), fmean(samples)
    if n == 1:
        return Estimate(centre, None, None, 1)
    # Past the table, the first term of the expansion is within 1%.
    t = _T[n - 2] if n - 2 < len(_T) else _Z + (_Z**3 + _Z) / (4 * (n - 1))
    spread = t * stdev(samples) / sqrt(n)
    return Estimate(centre, max(0.0, centre - spread), centre + spread, n)
