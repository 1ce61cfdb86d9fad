"""The four wagers that decide a trial, and what follows when each is won."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from optimizer.betting import Flags, Forecast, Numbers, Wager

SCORES_HIGHER = Wager(1, level=0.05, gaps=(0.01, 0.03, 0.1, 0.25), purse=(0.15, 0.25, 0.4, 0.2))
# The two ways to a rollback share a level of 0.2.
SCORES_LOWER = Wager(-1, level=0.15, gaps=(0.01, 0.04, 0.12, 0.25), purse=(0.1, 0.2, 0.6, 0.1))
COMPLETES_FEWER = Wager(-1, level=0.05, gaps=(0.02, 0.06, 0.2, 0.5), purse=(0.25, 0.25, 0.25, 0.25))
# Its gaps are in margins, and most of the purse is on 1: completions that have not changed.
COMPLETES_ENOUGH = Wager(1, level=0.1, gaps=(0.15, 0.5, 1.0, 2.5), purse=(0.03, 0.05, 0.84, 0.08))
# With no completion in either arm, an idle canary looks just like an agent that has no write tools.
CONTROLS_TO_SHOW_NO_WRITES = 200


class Verdict(IntEnum):
    OPEN = 0
    PROMOTED = 1
    SCORED_LOWER = 2
    COMPLETED_FEWER = 3


@dataclass
class Trials:
    """Trials that have each seen `calls` calls. The wagers' fields hold their bettors' wealth."""

    calls: int
    control_calls: Numbers
    score: Forecast
    completion: Forecast
    scores_higher: Numbers
    scores_lower: Numbers
    completes_enough: Numbers
    completes_fewer: Numbers
    has_passed_guard: Flags
    has_canary_completed: Flags
    has_control_completed: Flags

    def add(
        self, is_canary: Flags, values: Numbers, completed: Flags, *, share: float, margin: float
    ) -> NDArray[np.int_]:
        """Count one more call of each trial, and give each one's `Verdict`."""
        done = completed.astype(np.float64)
        # Where completions are rare, losing all of them would be within the margin.
        intolerable = np.minimum(margin, self.completion.centre / 2)
        SCORES_HIGHER.settle(self.scores_higher, is_canary, values, self.score, share)
        SCORES_LOWER.settle(self.scores_lower, is_canary, values, self.score, share)
        COMPLETES_ENOUGH.settle(
            self.completes_enough, is_canary, done, self.completion, share, handicap=margin, gap_unit=margin
        )
        COMPLETES_FEWER.settle(
            self.completes_fewer, is_canary, done, self.completion, share, handicap=intolerable
        )
        self.score.learn(values, self.calls)
        self.completion.learn(done, self.calls)
        self.calls += 1
        self.control_calls += ~is_canary
        self.has_passed_guard |= COMPLETES_ENOUGH.is_won(self.completes_enough)
        self.has_canary_completed |= completed & is_canary
        self.has_control_completed |= completed & ~is_canary
        return self._verdicts()

    def shown_not_idle(self) -> Numbers:
        """From 0 to 1: the canary has completed something, or there is nothing to complete."""
        no_writes = ~self.has_control_completed * np.minimum(
            self.control_calls / CONTROLS_TO_SHOW_NO_WRITES, 1
        )
        return np.where(self.has_canary_completed, 1.0, no_writes)

    def _verdicts(self) -> NDArray[np.int_]:
        is_safe = self.has_passed_guard & (self.shown_not_idle() == 1)
        is_proven = is_safe & SCORES_HIGHER.is_won(self.scores_higher)
        verdicts = np.where(is_proven, Verdict.PROMOTED, Verdict.OPEN)
        verdicts[SCORES_LOWER.is_won(self.scores_lower)] = Verdict.SCORED_LOWER
        verdicts[COMPLETES_FEWER.is_won(self.completes_fewer)] = Verdict.COMPLETED_FEWER
        return verdicts
