"""The scale of a chart."""

from collections.abc import Iterable
from math import floor, log10


def round_top(values: Iterable[float | None]) -> float:
    """A round number that no value is above, and whose half is round too."""
    highest = max(filter(None, values), default=1.0)
    power = 10.0 ** floor(log10(highest))
    return next(step * power for step in (1, 2, 3, 4, 6, 8, 10) if step * power >= highest)
