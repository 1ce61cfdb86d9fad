"""One account's part of a node."""

import asyncio
import math
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from uuid import UUID

from control_plane.admission.allowance import Allowance
from control_plane.admission.lane import Kind, Lane
from reducer.events import Role

REQUESTS = Kind("API requests", places=6, fewest=1, patience=20)
UPLOADS = Kind("large webhooks", places=4, fewest=1, patience=20)
IMPORTS = Kind("imports", places=2, fewest=1, patience=120)

# Shorter than the wait for a claim's evidence, so that another node's timer does not outrun the line.
EVENT_PATIENCE_SECONDS = 2.0

# About what one small event costs.
SECONDS_PER_PLACE = 0.0005
BYTES_PER_PLACE = 16 * 2**10

_FEWEST_EVENTS = 8
_SMALLEST_SCALE = 0.05
_HALVING_SECONDS = 0.1
_WIDENING_PER_SECOND = 0.2
_HALF_LIFE_SECONDS = 1.0
_LONGEST_REST_SECONDS = 1.0
_MOST_REST_PER_WORK = 3
_SECONDS_PER_REFUSAL = 0.001
_LONGEST_DELAY_SECONDS = 5.0


def faded(use: float, elapsed: float) -> float:
    return use * math.pow(0.5, elapsed / _HALF_LIFE_SECONDS)


@dataclass(slots=True)
class Unstored:
    """A call's messages that are let in and not yet stored. `draft_of` speaks the last, if a partial."""

    count: int = 0
    draft_of: Role | None = None
    older_than_a_loss: int = 0


class Share:
    """`use` is about how many seconds of the node the account took lately. `scale` narrows its lanes."""

    def __init__(self, events_in_hand: int) -> None:
        self.events = Lane(Kind("events", events_in_hand, _FEWEST_EVENTS, EVENT_PATIENCE_SECONDS))
        self.requests, self.uploads, self.imports = Lane(REQUESTS), Lane(UPLOADS), Lane(IMPORTS)
        self.lanes = (self.events, self.requests, self.uploads, self.imports)
        self.event_allowance, self.request_allowance = Allowance(), Allowance()
        self.unstored: dict[UUID, Unstored] = {}
        self.connections = 0
        self.use = 0.0
        self.scale = 1.0
        self.is_heavy = False
        self._next_refusal_at = 0.0
        self._refusal_seconds = _SECONDS_PER_REFUSAL

    def is_idle(self, now: float) -> bool:
        return (
            not (self.connections or self.unstored or any(lane.in_hand for lane in self.lanes))
            and self.event_allowance.is_whole(now)
            and self.request_allowance.is_whole(now)
        )

    def tend(self, now: float, elapsed: float, lag: float, *, is_in_the_way: bool) -> None:
        """Narrow quickly and widen slowly, as TCP does."""
        self.use = faded(self.use, elapsed)
        # Half as many at a lag of 50 ms.
        self._refusal_seconds = _SECONDS_PER_REFUSAL * (1 + 20 * min(lag, 1))
        if is_in_the_way:
            self.scale = max(_SMALLEST_SCALE, self.scale * math.pow(0.5, elapsed / _HALVING_SECONDS))
        else:
            self.scale = min(1.0, self.scale + elapsed * _WIDENING_PER_SECOND)
        for lane in self.lanes:
            lane.tend(now, self.scale)

    def charge(self, seconds: float) -> None:
        self.use += seconds

    def rest_after(self, seconds: float) -> float:
        """How long a place should stay empty after it was held this long.

        One long read or import can fill the node from a single place, so fewer places are not enough.
        """
        return min(_LONGEST_REST_SECONDS, seconds * _MOST_REST_PER_WORK * (1 - self.scale))

    async def delay_refusal(self, weight: float = 1) -> None:
        """Refusals leave in single file. A sender that tries again at once could fill the node with them."""
        now = time.monotonic()
        delay = min(_LONGEST_DELAY_SECONDS, max(0.0, self._next_refusal_at - now))
        self._next_refusal_at = now + delay + weight * self._refusal_seconds
        await asyncio.sleep(delay)

    def leave(self, lane: Lane, seconds: float) -> None:
        if rest := self.rest_after(seconds):
            asyncio.get_running_loop().call_later(rest, lane.leave)
        else:
            lane.leave()

    @asynccontextmanager
    async def paced(self) -> AsyncIterator[None]:
        """For each step of a long job."""
        began = time.monotonic()
        yield
        seconds = time.monotonic() - began
        self.charge(seconds)
        if rest := self.rest_after(seconds):
            await asyncio.sleep(rest)
