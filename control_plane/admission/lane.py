"""One account's places for one kind of work, and the line that waits for them."""

import asyncio
import time
from collections import deque
from dataclasses import dataclass

from control_plane.admission.errors import Busy

LONGEST_LINE = 1000


@dataclass(frozen=True)
class Kind:
    """`fewest` places are left however hard the account is held back. `patience` is in seconds."""

    name: str
    places: int
    fewest: int
    patience: float


@dataclass(slots=True)
class _Waiter:
    turn: asyncio.Future[bool]
    weight: int
    since: float
    is_patient: bool


class Lane:
    """First come, first served, so a call's messages keep their order."""

    def __init__(self, kind: Kind) -> None:
        self.kind = kind
        self.in_hand = 0
        self._places = kind.places
        self._line: deque[_Waiter] = deque()

    @property
    def waiting(self) -> int:
        return len(self._line)

    def longest_wait(self, now: float) -> float:
        return now - self._line[0].since if self._line else 0.0

    async def enter(self, weight: int = 1, *, is_patient: bool = False) -> None:
        """Raises `Busy` unless `is_patient`: at once where the wait would be in vain."""
        if self.in_hand < self._places and not self._line:
            self.in_hand += weight
            return
        now = time.monotonic()
        if not is_patient and self._is_hopeless(now):
            raise self._busy()
        waiter = _Waiter(asyncio.get_running_loop().create_future(), weight, now, is_patient)
        self._line.append(waiter)
        try:
            if not await waiter.turn:
                raise self._busy()
        except asyncio.CancelledError:
            if not waiter.turn.cancelled() and waiter.turn.result():
                self.leave(weight)
            raise

    def leave(self, weight: int = 1) -> None:
        self.in_hand -= weight
        if self._line:
            self._let_in()

    def tend(self, now: float, scale: float) -> None:
        """Open that part of the places, and send away those who have waited too long."""
        self._places = min(self.kind.places, max(self.kind.fewest, round(self.kind.places * scale)))
        for waiter in self._line:
            if now - waiter.since < self.kind.patience:
                break
            if not waiter.is_patient and not waiter.turn.done():
                waiter.turn.set_result(False)
        self._let_in()

    def _let_in(self) -> None:
        while self._line and (self._line[0].turn.done() or self.in_hand < self._places):
            waiter = self._line.popleft()
            if not waiter.turn.done():
                self.in_hand += waiter.weight
                waiter.turn.set_result(True)

    def _is_hopeless(self, now: float) -> bool:
        return len(self._line) >= LONGEST_LINE or self.longest_wait(now) > self.kind.patience / 2

    def _busy(self) -> Busy:
        return Busy(
            f"this node is at its capacity, and the account has more than its share of {self.kind.name}"
        )
