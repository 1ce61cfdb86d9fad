from control_plane.node import Node
from control_plane.notifications.message import DELIVERIES_KEPT

_BATCH = 1000


async def tend(node: Node) -> None:
    """Prune old deliveries, but none that was sent again and may still be on its way."""
    await node.database.run(
        """
        DELETE FROM webhook_deliveries WHERE id IN (
            SELECT id FROM webhook_deliveries WHERE created_at < now() - %(kept)s AND expires_at < now()
            ORDER BY created_at LIMIT %(batch)s FOR UPDATE SKIP LOCKED)
        """,
        {"kept": DELIVERIES_KEPT, "batch": _BATCH},
    )
