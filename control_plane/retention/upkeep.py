"""Erasing the calls that are past their account's retention, a batch at a time."""

from uuid import UUID

from sqlalchemy import select, true

from control_plane.accounts.tables import retention
from control_plane.calls.store import CallStore
from control_plane.node import Node
from control_plane.retention.policy import is_due
from control_plane.storage.tables import calls

BATCH = 50

# With an order and a limit this is one look into the index for each account, whatever the statistics say.
_OLDEST_DUE = select(calls.c.id).where(is_due(retention.c.account_id, retention.c.days))
ACCOUNTS_WITH_WORK = select(retention.c.account_id).join(
    _OLDEST_DUE.order_by(calls.c.created_at).limit(1).correlate(retention).lateral(), true()
)


async def tend(node: Node) -> None:
    async with node.database.transaction() as connection:
        account_ids = list(await connection.scalars(ACCOUNTS_WITH_WORK))
    for account_id in account_ids:
        await _erase_batch(node, account_id)


async def _erase_batch(node: Node, account_id: UUID) -> None:
    """The rule's row stays locked meanwhile: other workers pass it by, and a change to it waits."""
    rule = select(retention.c.days).where(retention.c.account_id == account_id)
    store = CallStore(node.database, account_id)
    async with node.database.transaction() as connection:
        if (days := await connection.scalar(rule.with_for_update(skip_locked=True))) is None:
            return
        oldest = select(calls.c.id).where(is_due(account_id, days)).order_by(calls.c.created_at)
        for call_id in list(await connection.scalars(oldest.limit(BATCH))):
            await store.erase(call_id)
            node.log.forget(call_id)
