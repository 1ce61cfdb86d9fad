"""Work that the clock asks for. It has no leader: any number of processes can do it at once."""

import asyncio
import time
from functools import partial

from control_plane.audit_trail import upkeep as audit_trail
from control_plane.campaigns import upkeep as campaigns
from control_plane.directives import upkeep as directives
from control_plane.log.change import Change
from control_plane.log.ref import CallRef
from control_plane.node import Node
from control_plane.notifications import upkeep as notifications
from control_plane.retention import upkeep as retention
from control_plane.supervision import steps
from control_plane.telephony import upkeep as telephony
from control_plane.work.errands import Errands
from control_plane.work.jobs import JOBS
from control_plane.work.leases import Leases
from reducer.events import CallEnded

PAUSE_SECONDS = 1.0
_BATCH = 100


class Scheduler:
    def __init__(self, node: Node) -> None:
        self._node = node

    def start(self) -> None:
        """It runs until the node is closed."""
        node = self._node
        node.background.repeat(self.wake_unattended_work, PAUSE_SECONDS)
        node.background.repeat(self.close_abandoned_calls, PAUSE_SECONDS)
        for upkeep in (telephony.tend, campaigns.tend, notifications.tend, retention.tend):
            node.background.repeat(partial(upkeep, node), PAUSE_SECONDS)
        node.background.repeat(partial(directives.tend, node), directives.PAUSE_SECONDS)
        node.background.repeat(partial(audit_trail.tend, node), audit_trail.PAUSE_SECONDS)

    async def wake_unattended_work(self) -> None:
        for kind, call_id in await Leases(self._node.database).unattended(JOBS):
            self._node.broker.wake(kind, call_id)
        for kind, subject_id in await Errands(self._node.database).unattended():
            self._node.broker.wake(kind, subject_id)

    async def close_abandoned_calls(self) -> None:
        rows = await self._node.database.run(
            "SELECT id, account_id, agent_id, provider_call_id, last_seq FROM calls"
            " WHERE status = 'live' AND updated_at < to_timestamp(%(quiet_since)s) LIMIT %(batch)s",
            {"quiet_since": time.time() - self._node.settings.abandon_after_seconds, "batch": _BATCH},
        )
        await asyncio.gather(*(self._close(CallRef(*call), last_seq) for *call, last_seq in rows))

    async def _close(self, call: CallRef, last_seq: int) -> None:
        agent = await self._node.directory.get(call.agent_id)

        def build(change: Change) -> None:
            if change.state.seq == last_seq and change.add(CallEnded(reason="abandoned")):
                steps.respond(change, agent, change.events)

        await self._node.supervisor.apply(agent, call, build, at_least=last_seq)
