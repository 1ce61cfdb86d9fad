"""Asking Twilio about whatever it has not told us. Workers share the rows that are due."""

import logging
from collections.abc import Awaitable, Callable
from typing import Any

from sqlalchemy import Row, Table, func, select, update

from control_plane.node import Node
from control_plane.telephony import dialling, numbers, recordings, sms
from control_plane.telephony.calls import POLL_SECONDS, PhoneCall
from control_plane.telephony.errors import PhoneError
from control_plane.telephony.once import after
from control_plane.telephony.tables import phone_calls, phone_numbers, recording_pickups, text_messages

logger = logging.getLogger(__name__)

Step = Callable[[Node, Row[Any]], Awaitable[None]]

_BATCH = 10
_STEPS: dict[Table, Step] = {
    phone_numbers: numbers.confirm_purchase,
    phone_calls: lambda node, row: dialling.follow_up(node, PhoneCall.of(row)),
    text_messages: sms.follow_up,
    recording_pickups: recordings.pick_up,
}


async def tend(node: Node) -> None:
    for table, step in _STEPS.items():
        for row in await _claim(node, table):
            node.background.start(_run(node, table, step, row))
    await recordings.seal_old_ones(node)


async def _claim(node: Node, table: Table) -> list[Row[Any]]:
    """A claimed row falls due again by itself, unless its step says otherwise."""
    due = select(table.c.id).where(table.c.check_at <= func.now()).order_by(table.c.check_at).limit(_BATCH)
    claimed = due.with_for_update(skip_locked=True).cte()
    statement = update(table).where(table.c.id == claimed.c.id).values(check_at=after(POLL_SECONDS))
    async with node.database.transaction() as connection:
        return list(await connection.execute(statement.returning(table)))


async def _run(node: Node, table: Table, step: Step, row: Row[Any]) -> None:
    try:
        await step(node, row)
    except PhoneError as error:
        logger.warning("%s %s will be checked again: %s", table.name, row.id, error)
