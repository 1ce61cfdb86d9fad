"""What supervision changed in a paired run, pair by pair."""

from collections import Counter
from collections.abc import Iterable
from statistics import fmean

from pydantic import BaseModel

from grading.intervals import mean_interval


class PairedDifference(BaseModel):
    """Supervised less unsupervised, over the `pairs` that have both values. `interval` is at 95%."""

    pairs: int
    supervised: float
    unsupervised: float
    difference: float
    interval: tuple[float, float]


def paired_difference(values: Iterable[tuple[float | None, float | None]]) -> PairedDifference | None:
    """Each of `values` is a pair's two, from 0 to 1. None where no pair has both."""
    whole = [(ours, theirs) for ours, theirs in values if ours is not None and theirs is not None]
    # A difference runs from -1 to 1, and the interval is for values from 0 to 1.
    if (ends := mean_interval(Counter((ours - theirs + 1) / 2 for ours, theirs in whole))) is None:
        return None
    supervised, unsupervised = map(fmean, zip(*whole, strict=True))
    return PairedDifference(
        pairs=len(whole),
        supervised=supervised,
        unsupervised=unsupervised,
        difference=supervised - unsupervised,
        interval=(2 * ends[0] - 1, 2 * ends[1] - 1),
    )
