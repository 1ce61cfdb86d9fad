"""What was under way when a backup was made has since gone on without it, and must not be done again."""

from typing import NamedTuple

from sqlalchemy import select, update

from control_plane.calls.store import ref_of
from control_plane.campaigns.tables import campaigns
from control_plane.log.change import Change
from control_plane.log.ref import CallRef
from control_plane.node import Node
from control_plane.storage.tables import calls, outbox
from control_plane.supervision import steps
from reducer.events import CallEnded, LogGap, WhisperUpdated

_NOT_SENT_AGAIN = "the database was restored from a backup, so it was not sent again"
_PAUSED = "the database was restored from a backup: people who were called since then would be called again"


class Settled(NamedTuple):
    calls: int
    campaigns: int


async def settle(node: Node) -> Settled:
    pausing = update(campaigns).where(campaigns.c.status == "running").values(status="paused", detail=_PAUSED)
    unfinished = select(calls).where((calls.c.status == "live") | calls.c.id.in_(select(outbox.c.call_id)))
    async with node.database.transaction() as connection:
        paused = (await connection.execute(pausing)).rowcount
        rows = (await connection.execute(unfinished)).all()
    for row in rows:
        await _end(node, ref_of(row))
    return Settled(sum(row.status == "live" for row in rows), paused)


async def _end(node: Node, call: CallRef) -> None:
    """The rest of a live call is lost, and may have held the tool result that backs a claim."""
    agent = await node.directory.get(call.agent_id)

    def build(change: Change) -> None:
        for whisper_id in change.state.waiting:
            change.add(WhisperUpdated(whisper_id=whisper_id, status="failed", detail=_NOT_SENT_AGAIN))
        if not change.state.ended:
            change.add(LogGap())
            change.add(CallEnded(reason="abandoned"))
            steps.respond(change, agent, change.events)

    await node.log.append(call, build)
