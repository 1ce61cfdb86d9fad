"""Dropping the entries that are older than the deployment keeps, a batch at a time."""

from control_plane.node import Node

PAUSE_SECONDS = 60.0
_BATCH = 2000


async def tend(node: Node) -> None:
    while await node.database.run(
        """
        DELETE FROM audit_entries WHERE id IN (
            SELECT old.id FROM accounts, LATERAL (
                SELECT id FROM audit_entries
                WHERE account_id = accounts.id AND created_at < now() - make_interval(days => %(days)s)
                ORDER BY created_at LIMIT %(batch)s
            ) old LIMIT %(batch)s
        ) RETURNING 1
        """,
        {"days": node.settings.audit_days, "batch": _BATCH},
    ):
        pass
