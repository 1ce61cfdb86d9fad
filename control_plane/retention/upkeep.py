"""Erasing what is past its account's retention, a batch at a time."""

from uuid import UUID

from sqlalchemy import ColumnElement, and_, delete, exists, select, true, union

from control_plane.accounts.tables import retention
from control_plane.erasure import upkeep as erasure
from control_plane.erasure.calls import erase_calls
from control_plane.memory_evaluations.store import EvaluationStore, quotes_calls_from_before
from control_plane.memory_evaluations.tables import evaluations
from control_plane.node import Node
from control_plane.retention.policy import cutoff, is_due
from control_plane.storage.tables import calls
from control_plane.telephony.tables import phone_calls

BATCH = 50


def _is_unanswered_and_due(
    account_id: UUID | ColumnElement[UUID], days: int | ColumnElement[int]
) -> ColumnElement[bool]:
    """Such a phone call has a number, and no log to be erased with."""
    dial = phone_calls.c
    return and_(
        dial.account_id == account_id,
        dial.created_at < cutoff(days),
        dial.ended_at.is_not(None),
        dial.call_id.is_(None),
    )


_RULE = retention.c
# With an order and a limit this is one look into the index for each account, whatever the statistics say.
_OLDEST_DUE = select(calls.c.id).where(is_due(_RULE.account_id, _RULE.days)).order_by(calls.c.created_at)
_OLDEST_DIAL = (
    select(phone_calls.c.id)
    .where(_is_unanswered_and_due(_RULE.account_id, _RULE.days))
    .order_by(phone_calls.c.created_at)
)
ACCOUNTS_WITH_WORK = union(
    *(
        select(_RULE.account_id).join(oldest.limit(1).correlate(retention).lateral(), true())
        for oldest in (_OLDEST_DUE, _OLDEST_DIAL)
    ),
    select(_RULE.account_id).where(
        exists().where(
            evaluations.c.account_id == _RULE.account_id, quotes_calls_from_before(cutoff(_RULE.days))
        )
    ),
)


async def tend(node: Node) -> None:
    async with node.database.transaction() as connection:
        account_ids = list(await connection.scalars(ACCOUNTS_WITH_WORK))
    for account_id in account_ids:
        await _erase_batch(node, account_id)
    await erasure.tend(node)


async def _erase_batch(node: Node, account_id: UUID) -> None:
    """The rule's row stays locked meanwhile: other workers pass it by, and a change to it waits."""
    rule = select(retention.c.days).where(retention.c.account_id == account_id)
    async with node.database.transaction() as connection:
        if (days := await connection.scalar(rule.with_for_update(skip_locked=True))) is None:
            return
        oldest = select(calls.c.id).where(is_due(account_id, days)).order_by(calls.c.created_at)
        call_ids = list(await connection.scalars(oldest.limit(BATCH)))
        await erase_calls(node.database, account_id, call_ids)
        for call_id in call_ids:
            node.log.forget(call_id)
        await EvaluationStore(node.database, account_id).unquote_stored_before(cutoff(days))
        dials = select(phone_calls.c.id).where(_is_unanswered_and_due(account_id, days)).limit(BATCH)
        await connection.execute(delete(phone_calls).where(phone_calls.c.id.in_(dials.correlate(None))))
