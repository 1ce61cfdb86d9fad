"""A circuit breaker: an endpoint that keeps failing is left alone, then tried with one request."""

import time
from collections.abc import Callable

FAILURES_TO_OPEN = 5
FIRST_PAUSE_SECONDS = 5.0
LONGEST_PAUSE_SECONDS = 60.0


class Breaker:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._failures = 0
        self._pause = FIRST_PAUSE_SECONDS
        self._open_until: float | None = None
        self._trial_began: float | None = None

    def admits(self, deadline: float) -> bool:
        """Whether a request that ends within `deadline` seconds may go out now."""
        if self._open_until is None:
            return True
        now = self._clock()
        if now < self._open_until:
            return False
        # The trial holds the others back only as long as it can last, so one that is cancelled jams nothing.
        self._trial_began, self._open_until = now, now + deadline
        return True

    def succeeded(self) -> None:
        self._failures, self._pause = 0, FIRST_PAUSE_SECONDS
        self._open_until = self._trial_began = None

    def failed(self, began: float, retry_after: float | None = None) -> None:
        """`began` is when the request went out, and `retry_after` the pause that the endpoint asked for."""
        if self._open_until is not None:
            if self._trial_began is None or began < self._trial_began:
                return
            self._pause = min(2 * self._pause, LONGEST_PAUSE_SECONDS)
        self._failures += 1
        if retry_after is not None:
            self._open_for(min(retry_after, LONGEST_PAUSE_SECONDS))
        elif self._failures >= FAILURES_TO_OPEN or self._open_until is not None:
            self._open_for(self._pause)

    def _open_for(self, seconds: float) -> None:
        self._open_until, self._trial_began = self._clock() + seconds, None
