"""Finishing the erasures that had to wait for something to be over."""

from sqlalchemy import delete, select

from control_plane.erasure.calls import erase_finished_replays
from control_plane.factory_tools.tables import appointments, is_to_come
from control_plane.node import Node

_BATCH = 200


async def tend(node: Node) -> None:
    over = select(appointments.c.id).where(appointments.c.erase_when_over, ~is_to_come).limit(_BATCH)
    claimed = over.with_for_update(skip_locked=True).correlate(None)
    async with node.database.transaction() as connection:
        await connection.execute(delete(appointments).where(appointments.c.id.in_(claimed)))
    await erase_finished_replays(node.database)
