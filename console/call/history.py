"""A call's log, held for a short while so that Σ can be had again at any point of it."""

import asyncio
from collections import OrderedDict
from uuid import UUID

from console.call.margin import Margin
from control_plane.log.call_log import Erased
from control_plane.log.reader import read_events
from control_plane.storage.database import Database
from reducer.events import Event
from reducer.fold import fold_all
from reducer.state import CallState

_EVENTS_BETWEEN_CHECKPOINTS = 100
_MOST_KEPT = 8
_KEEP_SECONDS = 60.0


class History:
    def __init__(self, database: Database, call_id: UUID) -> None:
        self.events: list[Event] = []
        self.margin = Margin()
        self._database = database
        self._call_id = call_id
        self._checkpoints = [CallState()]
        self._reading = asyncio.Lock()
        self._folding = asyncio.Lock()

    async def reach(self, seq: int) -> None:
        async with self._reading:
            while len(self.events) < seq:
                if not (stored := await read_events(self._database, self._call_id, len(self.events))):
                    raise Erased
                self.events += [each.event for each in stored]
                self.margin.extend(each.event for each in stored)

    async def state_at(self, seq: int) -> CallState:
        await self.reach(seq)
        async with self._folding:
            self._checkpoints, state = await asyncio.to_thread(self._fold_to, seq, self._checkpoints.copy())
        return state

    def _fold_to(self, seq: int, checkpoints: list[CallState]) -> tuple[list[CallState], CallState]:
        wanted = seq // _EVENTS_BETWEEN_CHECKPOINTS
        while len(checkpoints) <= wanted:
            last = checkpoints[-1]
            checkpoints.append(fold_all(self.events[last.seq : last.seq + _EVENTS_BETWEEN_CHECKPOINTS], last))
        return checkpoints, fold_all(self.events[checkpoints[wanted].seq : seq], checkpoints[wanted])


_kept: OrderedDict[UUID, tuple[History, asyncio.TimerHandle]] = OrderedDict()


def history_of(database: Database, call_id: UUID) -> History:
    """Only for a call that the viewer is known to own."""
    history = _release(call_id) or History(database, call_id)
    _kept[call_id] = history, asyncio.get_running_loop().call_later(_KEEP_SECONDS, _release, call_id)
    if len(_kept) > _MOST_KEPT:
        _release(next(iter(_kept)))
    return history


def _release(call_id: UUID) -> History | None:
    if call_id not in _kept:
        return None
    history, expiry = _kept.pop(call_id)
    expiry.cancel()
    return history
