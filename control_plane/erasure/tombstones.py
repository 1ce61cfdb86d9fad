"""Keeping a row that is being added from outliving the erasure of its call."""

from uuid import UUID

from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncConnection

from control_plane.storage.tables import calls


async def is_erased(connection: AsyncConnection, call_id: UUID) -> bool:
    """The lock holds off an erasure, which would otherwise miss what this transaction adds."""
    status = select(calls.c.status).where(calls.c.id == call_id).with_for_update(read=True)
    return bool(await connection.scalar(status) == "erased")
