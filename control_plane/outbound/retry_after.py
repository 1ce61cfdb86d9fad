from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz


def seconds_asked(retry_after: str, now: float, most: float) -> float:
    """A `Retry-After` header gives seconds or a date. 0 where it gives neither."""
    with suppress(ValueError, OverflowError):
        date = parsedate_tz(retry_after)
        if (seconds := mktime_tz(date) - now if date else float(retry_after)) > 0:
            return min(seconds, most)
    return 0.0
