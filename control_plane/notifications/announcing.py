"""News of a directive."""

import time

from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncConnection

from control_plane.directives.change import DirectiveChange
from control_plane.notifications import outbox
from control_plane.notifications.endpoint_store import listeners
from control_plane.notifications.message import Message
from control_plane.storage.tables import agents


async def announce_directive(connection: AsyncConnection, change: DirectiveChange) -> None:
    """Called in the transaction that makes the change. A worker's next sweep finds what it queues."""
    if not (audiences := await listeners(connection, change.account_id)):
        return
    definition = await connection.execute(select(agents.c.definition).where(agents.c.id == change.agent_id))
    # What an operator types may name a caller.
    is_typed = change.by == "operator"
    message = Message(
        type="directive.promoted" if change.kind == "promoted" else "directive.rolled_back",
        key=str(change.id),
        at=time.time(),
        agent_id=change.agent_id,
        data={
            "agent_id": str(change.agent_id),
            "agent_name": definition.scalar_one()["name"],
            "version": change.version,
            "active_version": change.active_version,
            "by": change.by,
            "reason": None if is_typed else change.reason,
        },
        details={"reason": change.reason} if is_typed else None,
    )
    await outbox.announce(connection, audiences, [message])
