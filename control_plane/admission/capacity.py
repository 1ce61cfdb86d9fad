"""A node's capacity, and its sharing among accounts.

One Python loop does the work, and it is full before any queue shows it. So the measure is the loop's lag.
While it lags and several accounts want it, those that use most get fewer places. The others keep all theirs.
"""

import asyncio
import time
from uuid import UUID

from control_plane.admission.errors import RateLimited
from control_plane.admission.roster import Roster
from control_plane.admission.settings import AdmissionSettings
from control_plane.admission.share import Share

_TICK_SECONDS = 0.05
_CROWDED_LAG_SECONDS = 0.01
_FULL_LAG_SECONDS = 0.05
_FULL_FOR_SECONDS = 1.0
# Max-min fairness holds back the largest user first, and with it any that uses nearly as much.
_NEARLY = 0.75
# A single event's use takes about five seconds to fade to this.
_LEAST_USE = 1e-5


class Capacity:
    def __init__(self, settings: AdmissionSettings, roster: Roster) -> None:
        self.settings = settings
        self.roster = roster
        self.is_full = False
        self._shares: dict[UUID | None, Share] = {}
        self._tended_at = self._calm_at = time.monotonic()

    @property
    def waiting(self) -> int:
        return sum(lane.waiting for share in self._shares.values() for lane in share.lanes)

    def share_of(self, account_id: UUID | None) -> Share:
        """All who have shown no key that we know have one share between them."""
        share = self._shares.get(account_id)
        if share is None:
            share = self._shares[account_id] = Share(self.settings.events_in_hand)
            self._set_rates(account_id, share)
        return share

    def connect(self, share: Share) -> None:
        """Count one more connection, which the caller takes off again. Raises `RateLimited`."""
        most = self.settings.max_account_connections
        if share.connections >= most:
            raise RateLimited(
                f"the account has {most:,} sockets and requests open on this node, which is the limit"
            )
        share.connections += 1

    async def refresh(self) -> None:
        await self.roster.refresh()
        for account_id, share in self._shares.items():
            self._set_rates(account_id, share)

    async def watch(self) -> None:
        began = time.monotonic()
        await asyncio.sleep(_TICK_SECONDS)
        now = time.monotonic()
        self.tend(now, lag=now - began - _TICK_SECONDS)

    def tend(self, now: float, lag: float) -> None:
        elapsed, self._tended_at = now - self._tended_at, now
        if lag < _FULL_LAG_SECONDS:
            self._calm_at = now
        self.is_full = now - self._calm_at > _FULL_FOR_SECONDS
        uses = [share.use for share in self._shares.values() if share.use > _LEAST_USE]
        is_crowded = lag > _CROWDED_LAG_SECONDS and len(uses) > 1
        heavy = _NEARLY * max(uses, default=0.0)
        for account_id, share in list(self._shares.items()):
            share.is_heavy = share.use >= heavy
            share.tend(now, elapsed, is_in_the_way=is_crowded and share.is_heavy)
            if share.use <= _LEAST_USE and share.is_idle(now):
                del self._shares[account_id]

    def _set_rates(self, account_id: UUID | None, share: Share) -> None:
        if account_id is not None:
            own = self.roster.rates_of(account_id)
            share.event_allowance.set_rate(own.events or self.settings.events_per_second)
            share.request_allowance.set_rate(own.requests or self.settings.requests_per_second)
