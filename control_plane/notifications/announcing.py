from sqlalchemy.ext.asyncio import AsyncConnection

from control_plane.directives.change import DirectiveChange


async def announce_directive(connection: AsyncConnection, change: DirectiveChange) -> None:
    """Called in the transaction that makes the change."""
