"""When a failed judge is asked again, and the most that one call may cost."""

from reducer.judgement import JudgeFailure, Judging

MOST_BILLED_ATTEMPTS = 8
SPENT = JudgeFailure(
    kind="too_many_attempts",
    cause=f"the judge has been paid for {MOST_BILLED_ATTEMPTS} attempts at this call",
)

_HOUR = 3600.0
_DAY = 24 * _HOUR
# Enough hourly tries to outlast a daily spending cap.
_FAILURES_BEFORE_DAILY = 40
_SHORTEST_REST_SECONDS = 5.0
LONGEST_REST_SECONDS = 600.0


def pause_after(failures: int) -> float:
    return min(2.0**failures, _HOUR) if failures < _FAILURES_BEFORE_DAILY else _DAY


def is_spent(judging: Judging, model: str, votes: int) -> bool:
    """Another model starts afresh, so that mending a bad choice of model mends its calls."""
    return judging.billed_model == model and judging.billed >= MOST_BILLED_ATTEMPTS * votes


def seconds_to_wait(judging: Judging, now: float) -> float:
    """A call is looked at between its tries, and after the last, in case the judge changes or goes."""
    if judging.next_try_at is not None:
        rest = max(judging.next_try_at - now, 0.0)
    else:
        rest = max(now - (judging.failed_at or now), _SHORTEST_REST_SECONDS)
    return min(rest, LONGEST_REST_SECONDS)
