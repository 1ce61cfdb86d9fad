"""How soon, how often and for how long each type of message is tried."""

import random
from datetime import timedelta
from typing import NamedTuple

from control_plane.notifications.message import ALERTS, TEST

_JITTER = 0.2
_MINUTE, _HOUR = 60, 3600


class Lane(NamedTuple):
    """`kind` is the kind of errand. `at_once` is how many requests one process has open to one endpoint."""

    kind: str
    pauses: tuple[float, ...]
    lifetime: timedelta
    timeout: float
    at_once: int
    at_once_while_failing: int

    def pause_after(self, tries: int, asked: float = 0.0) -> float | None:
        """None when no try is left. `asked` is the least that the receiver wants us to wait."""
        if tries > len(self.pauses):
            return None
        return max(asked, self.pauses[tries - 1] * random.uniform(1 - _JITTER, 1 + _JITTER))


ALERT = Lane(
    kind="webhook_alert",
    pauses=(1, 2, 5, 10, 20, 30, _MINUTE, _MINUTE, _MINUTE, 2 * _MINUTE, 2 * _MINUTE),
    lifetime=timedelta(minutes=10),
    timeout=5,
    at_once=8,
    at_once_while_failing=8,
)
ORDINARY = Lane(
    kind="webhook",
    pauses=(2, 10, _MINUTE, 5 * _MINUTE, 30 * _MINUTE, 2 * _HOUR, 5 * _HOUR, 8 * _HOUR, 8 * _HOUR),
    lifetime=timedelta(days=2),
    timeout=15,
    at_once=4,
    at_once_while_failing=1,
)
_TRIED_ONCE = ALERT._replace(pauses=())

PROMPT_TYPES: tuple[str, ...] = (*ALERTS.values(), TEST)


def lane_of(message_type: str) -> Lane:
    if message_type == TEST:
        return _TRIED_ONCE
    return ALERT if message_type in PROMPT_TYPES else ORDINARY
