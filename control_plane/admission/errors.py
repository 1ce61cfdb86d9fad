"""The ways in which work is turned away."""

import math

from control_plane.observability import metrics


class Busy(Exception):
    """Nothing was stored or done. The text is shown to the sender."""

    status = 503

    def __init__(self, detail: str, seconds: float = 1) -> None:
        super().__init__(detail)
        self.retry_after = max(1, math.ceil(seconds))


class RateLimited(Busy):
    status = 429


class Shed(Busy):
    """A partial transcript was dropped. The call has lost nothing that its next message will not bring."""

    def __init__(self, *, is_rate_limited: bool) -> None:
        cause = "the account is near its rate limit" if is_rate_limited else "this node is at its capacity"
        super().__init__(f"{cause}, so this partial transcript was dropped: do not send it again")
        self.status = 429 if is_rate_limited else 503


def counted(refusal: Busy) -> Busy:
    if isinstance(refusal, Shed):
        metrics.shed("partial")
    elif isinstance(refusal, RateLimited):
        metrics.shed("rate_limited")
    else:
        metrics.shed("overloaded")
    return refusal
