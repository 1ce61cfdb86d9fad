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
from control_plane.admission.share import Share, faded

_TICK_SECONDS = 0.05
_CROWDED_LAG_SECONDS = 0.01
_FULL_LAG_SECONDS = 0.05
_FULL_FOR_SECONDS = 1.0
# Max-min fairness holds back the largest user first, and with it any that uses nearly as much.
_NEARLY = 0.75
# Of an even share of the loop's work. Where even the largest user takes less, the lag has another cause.
_BLAMELESS = 0.2
# A single event's use takes about five seconds to fade to this.
_LEAST_USE = 1e-5


class Capacity:
    def __init__(self, settings: AdmissionSettings, roster: Roster) -> None:
        self.settings = settings
        self.roster = roster
        self.is_full = False
        self._shares: dict[UUID | None, Share] = {}
        self._tended_at = self._calm_at = time.monotonic()
        self._thread_time = time.thread_time()
        self._use = 0.0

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
        worked, self._thread_time = time.thread_time() - self._thread_time, time.thread_time()
        self._use = faded(self._use + worked, elapsed)
        uses = {account_id: share.use for account_id, share in self._shares.items() if share.use > _LEAST_USE}
        heavy = max(_NEARLY * max(uses.values(), default=0.0), _BLAMELESS * self._use / (len(uses) or 1))
        # No account is held back for the sake of those who have shown no key.
        accounts = uses.keys() - {None}
        for account_id, share in list(self._shares.items()):
            share.is_heavy = share.use >= heavy
            has_company = len(accounts) > (account_id in accounts)
            is_in_the_way = share.is_heavy and has_company and lag > _CROWDED_LAG_SECONDS
            share.tend(now, elapsed, lag, is_in_the_way=is_in_the_way)
            if share.use <= _LEAST_USE and share.is_idle(now):
                del self._shares[account_id]

    def _set_rates(self, account_id: UUID | None, share: Share) -> None:
        if account_id is not None:
            own = self.roster.rates_of(account_id)
            share.event_allowance.set_rate(own.events or self.settings.events_per_second)
            share.request_allowance.set_rate(own.requests or self.settings.requests_per_second)
