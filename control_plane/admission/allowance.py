"""A rate limit, as a token bucket."""

import math

BURST_SECONDS = 2


class Allowance:
    def __init__(self) -> None:
        self.rate = math.inf
        self._most = 1.0
        self._owed = 0.0
        self._counted_at = 0.0

    def set_rate(self, rate: float | None) -> None:
        self.rate = rate or math.inf
        self._most = max(1.0, BURST_SECONDS * self.rate)

    def is_low(self, now: float) -> bool:
        """Whether half of the burst is spent. The rest is kept for what matters most."""
        return self._spent(now) > self._most / 2

    def is_whole(self, now: float) -> bool:
        return not self._spent(now)

    def seconds_until_next(self, now: float) -> float:
        return max(0.0, self._spent(now) + 1 - self._most) / self.rate

    def spend(self, now: float) -> None:
        """One who spends ahead, and waits, makes all who come later wait longer."""
        self._owed, self._counted_at = self._spent(now) + 1, now

    def _spent(self, now: float) -> float:
        if self.rate == math.inf:
            return 0.0
        return max(0.0, self._owed - (now - self._counted_at) * self.rate)
