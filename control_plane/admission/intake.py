"""Letting a call's message in to be supervised."""

import asyncio
import math
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from adapters.base import Message
from control_plane.admission import partials
from control_plane.admission.capacity import Capacity
from control_plane.admission.errors import Busy, RateLimited, Shed, counted
from control_plane.admission.losses import Losses, may_hold_a_result
from control_plane.admission.share import BYTES_PER_PLACE, SECONDS_PER_PLACE, Share, Unstored
from control_plane.agents.agent import Agent
from control_plane.log.call_log import CallLog
from control_plane.log.ref import CallRef
from control_plane.storage.database import Database
from control_plane.supervision.supervisor import HEAVY_BYTES
from reducer.events import Role, Speech
from reducer.state import CallState

_PRESSING_WAIT_SECONDS = 0.25
_MOST_PLACES = 32


class Place:
    """A message's place in its account's lane, to be used as a `with` block around storing it."""

    __slots__ = ("_call", "_note_gap", "_share", "_unstored", "weight")

    def __init__(
        self, share: Share, call: CallRef, draft_of: Role | None, note_gap: Callable[[CallRef], None]
    ) -> None:
        self.weight = 0
        self._share = share
        self._call = call
        self._note_gap = note_gap
        self._unstored = share.unstored.get(call.id) or share.unstored.setdefault(call.id, Unstored())
        self._unstored.count += 1
        self._unstored.draft_of = draft_of

    def __enter__(self) -> None:
        pass

    def __exit__(self, *_: object) -> None:
        self._share.events.leave(self.weight)
        self._unstored.count -= 1
        if not self._unstored.count:
            del self._share.unstored[self._call.id]
        if self._unstored.older_than_a_loss:
            # A whole history closes a gap in the log. This one cannot hold what was lost after it was sent.
            self._unstored.older_than_a_loss -= 1
            self._note_gap(self._call)


class Intake:
    def __init__(
        self, capacity: Capacity, database: Database, log: CallLog, note_gap: Callable[[CallRef], None]
    ) -> None:
        self.losses = Losses(database, log, note_gap)
        self._capacity = capacity
        self._log = log
        self._note_gap = note_gap

    async def admit(
        self,
        agent: Agent,
        call: CallRef,
        message: Message | None = None,
        *,
        size: int = 0,
        is_patient: bool = False,
    ) -> Place:
        """Wait for a place. Raises `Shed` for a partial, or another `Busy` and leaves a gap in the log.

        A socket `is_patient`: it is made to wait for as long as it takes, and loses nothing but partials.
        """
        share, now = self._capacity.share_of(agent.account_id), time.monotonic()
        is_limited = share.event_allowance.rate != math.inf
        is_low = is_limited and share.event_allowance.is_low(now)
        places = 1 + size // BYTES_PER_PLACE
        share.use += places * SECONDS_PER_PLACE
        if size > HEAVY_BYTES:
            message = None
        draft = None
        if is_low or self._is_pressed(share, now, is_patient):
            draft = self._draft_in(agent, call, message)
            if draft is not None and self._is_needless(share, call, draft):
                # To slow a socket is to delay its finals, so that is done only for others' sake.
                await share.delay_refusal(1 - share.scale if is_patient else 1)
                raise counted(Shed(is_rate_limited=is_low))
        weight = min(_MOST_PLACES, places)
        place = Place(share, call, draft.role if draft else None, self._note_gap)
        try:
            if is_limited:
                await _spend(share, now, is_patient)
            await share.events.enter(weight, is_patient=is_patient)
        except Busy as refusal:
            place.__exit__()
            self.losses.hush(agent, call)
            if draft or self._draft_in(agent, call, message):
                refusal = Shed(is_rate_limited=isinstance(refusal, RateLimited))
            else:
                self._note_loss(share, call, message)
            await share.delay_refusal()
            raise counted(refusal) from None
        except asyncio.CancelledError:
            place.__exit__()
            self._note_gap(call)
            raise
        place.weight = weight
        return place

    def is_overloaded(self, agent: Agent) -> bool:
        """Whether a route on the call's path should answer without the work that it can leave out."""
        return self._is_pressed(self._capacity.share_of(agent.account_id), time.monotonic(), True)

    def is_behind(self, call: CallRef) -> bool:
        """Whether a message of this call is waiting, or was refused lately. A silence may then be ours."""
        return call.id in self._capacity.share_of(call.account_id).unstored or self.losses.is_hushed(call)

    @asynccontextmanager
    async def large_body(self, agent: Agent) -> AsyncIterator[None]:
        """Around reading and storing one. Raises `Busy` with the body unread."""
        share = self._capacity.share_of(agent.account_id)
        try:
            await share.uploads.enter()
        except Busy as refusal:
            raise await self.refused_unread(agent, refusal) from None
        began = time.monotonic()
        try:
            yield
        finally:
            share.leave(share.uploads, time.monotonic() - began)

    async def refused_unread(self, agent: Agent, refusal: Busy) -> Busy:
        """A webhook that has not shown its call may be missing from any."""
        self.losses.note_in_every_call(agent)
        await self._capacity.share_of(agent.account_id).delay_refusal()
        return counted(refusal)

    def _is_pressed(self, share: Share, now: float, has_unseen_backlog: bool) -> bool:
        """A socket's backlog waits in its buffers, where no line shows it."""
        return share.events.longest_wait(now) > _PRESSING_WAIT_SECONDS or (
            has_unseen_backlog and self._capacity.is_full and share.is_heavy
        )

    def _draft_in(self, agent: Agent, call: CallRef, message: Message | None) -> Speech | None:
        if message is None:
            return None
        return partials.draft_in(agent, message, self._log.cached(call.id) or CallState())

    def _is_needless(self, share: Share, call: CallRef, draft: Speech) -> bool:
        state, now = self._log.cached(call.id), time.time()
        if state is None:
            return False
        if unstored := share.unstored.get(call.id):
            # Σ is out of date. But a partial that is still to be stored will keep the time for this one.
            keeps_time = unstored.draft_of != draft.role
        else:
            keeps_time = partials.keeps_time(draft, state, now)
        return not keeps_time and not partials.needs_a_response(draft, state, now)

    def _note_loss(self, share: Share, call: CallRef, message: Message | None) -> None:
        unstored, state = share.unstored.get(call.id), self._log.cached(call.id)
        if unstored:
            unstored.older_than_a_loss, unstored.draft_of = unstored.count, None
        if state and state.has_gap:
            self.losses.note_if_live(call)
        elif (state and state.seq) or message is None or may_hold_a_result(message):
            self._note_gap(call)
        else:
            self.losses.note_if_live(call)


async def _spend(share: Share, now: float, is_patient: bool) -> None:
    allowance = share.event_allowance
    seconds = allowance.seconds_until_next(now)
    if seconds and not is_patient:
        raise RateLimited(f"the account is past its limit of {allowance.rate:g} events a second", seconds)
    allowance.spend(now)
    if seconds:
        await asyncio.sleep(seconds)
