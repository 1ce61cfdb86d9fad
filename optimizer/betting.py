"""Testing by betting that a canary differs from its controls.

A call pays `(is_canary - share) * (value - centre)`. The coin is independent of the call, so whatever the
centre, this is on average `share * (1 - share)` times what the canary adds to that call's value. If it adds
nothing, no bettor who cannot go into debt expects to gain, and by Ville's inequality the chance that wealth
ever reaches `1 / level` is at most `level`. The centre and the variance come from earlier calls and only size
the stakes: a poor guess at them costs time, never validity.

The last axis of every array runs over trials, so that a simulation runs thousands through this same code.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.float64]
Flags = NDArray[np.bool_]

_MOST_AT_RISK = 0.9
_CALLS_REMEMBERED = 300
_LEAST_VARIANCE = 1e-6
# Giving wealth away keeps a test valid, and this keeps it finite.
_MOST_WEALTH = 1e9


@dataclass
class Forecast:
    """The mean and variance of recent calls, of both arms."""

    centre: Numbers
    variance: Numbers

    def learn(self, values: Numbers, calls_before: int) -> None:
        rate = 1 / min(calls_before + 2, _CALLS_REMEMBERED)
        surprise = values - self.centre
        self.centre = self.centre + rate * surprise
        self.variance = np.maximum((1 - rate) * (self.variance + rate * surprise**2), _LEAST_VARIANCE)


@dataclass(frozen=True)
class Wager:
    """That the canary is above (`direction` 1) or below (-1) the controls, once given a handicap.

    The true gap is unknown, so the purse is split among bettors who each stake what would be best for one of
    `gaps`.
    """

    direction: Literal[1, -1]
    level: float
    gaps: tuple[float, ...]
    purse: tuple[float, ...]

    def settle(
        self,
        wealth: Numbers,
        is_canary: Flags,
        values: Numbers,
        forecast: Forecast,
        share: float,
        *,
        handicap: float | Numbers = 0.0,
        gap_unit: float = 1.0,
    ) -> None:
        """Update `wealth`, which has a row for each bettor, by one call of each trial."""
        centre = forecast.centre
        allowance = self.direction * share * (1 - share) * handicap
        payoff = self.direction * (is_canary - share) * (values - centre) + allowance
        room = centre if self.direction == 1 else 1 - centre
        worst_loss = np.maximum((1 - share) * room, share * (1 - room)) - np.minimum(allowance, 0)
        growth = np.multiply.outer(self.gaps, gap_unit / forecast.variance)
        np.minimum(growth, _MOST_AT_RISK / worst_loss, out=growth)
        growth *= payoff
        growth += 1
        wealth *= growth
        np.minimum(wealth, _MOST_WEALTH, out=wealth)

    def is_won(self, wealth: Numbers) -> Flags:
        won: Flags = wealth.sum(axis=0) >= 1 / self.level
        return won

    def progress(self, wealth: tuple[float, ...]) -> float:
        """From 0 to 1, on the logarithmic scale on which evidence grows steadily."""
        return min(1.0, float(np.log(max(sum(wealth), 1.0)) / np.log(1 / self.level)))
