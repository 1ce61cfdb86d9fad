"""The timers that Σ asks for. They are columns, so any node can fire any call's."""

import asyncio
import time
from collections.abc import Callable

from control_plane.agents.directory import Directory
from control_plane.log.call_log import CallLog
from control_plane.log.ref import CallRef
from control_plane.storage.database import Database
from control_plane.supervision.supervisor import Supervisor

POLL_SECONDS = 0.2
_APART_SECONDS = 0.004
# For a node that has the call in memory. Without it, every node would come to fold every call.
_HEAD_START_SECONDS = 1.0
_BATCH = 200
_GAPS_AT_ONCE = 32


class Timers:
    """No timer fires for a call that `is_behind`, since its silence may be ours."""

    def __init__(
        self,
        database: Database,
        log: CallLog,
        directory: Directory,
        supervisor: Supervisor,
        is_behind: Callable[[CallRef], bool],
    ) -> None:
        self._is_behind = is_behind
        self._database = database
        self._log = log
        self._directory = directory
        self._supervisor = supervisor

    async def fire_due(self) -> None:
        now = time.time()
        rows = await self._database.run(
            "SELECT id, account_id, agent_id, provider_call_id, last_seq, wake_at FROM calls"
            " WHERE status = 'live' AND wake_at <= to_timestamp(%(now)s)"
            " ORDER BY wake_at DESC LIMIT %(batch)s",
            {"now": now, "batch": _BATCH},
        )
        due = [
            (CallRef(*call), last_seq)
            for *call, last_seq, wake_at in rows
            if self._log.cached(call[0]) is not None or now - wake_at.timestamp() > _HEAD_START_SECONDS
        ]
        # Fired in one burst, they would hold up the whispers behind them.
        apart = min(_APART_SECONDS, POLL_SECONDS / (len(due) or 1))
        await asyncio.gather(*(self._tick(*timer, after=number * apart) for number, timer in enumerate(due)))

    async def record_gaps(self) -> None:
        """Another node may get the call's next message, and must know that one was lost."""
        calls = self._supervisor.calls_with_gaps()
        for start in range(0, len(calls), _GAPS_AT_ONCE):
            await asyncio.gather(*map(self._record_gap, calls[start : start + _GAPS_AT_ONCE]))

    async def _record_gap(self, call: CallRef) -> None:
        await self._supervisor.apply(await self._directory.get(call.agent_id), call, lambda change: None)

    async def _tick(self, call: CallRef, last_seq: int, *, after: float) -> None:
        await asyncio.sleep(after)
        if not self._is_behind(call):
            await self._supervisor.tick(await self._directory.get(call.agent_id), call, last_seq)
