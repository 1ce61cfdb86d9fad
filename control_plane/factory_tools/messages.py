"""Messages that callers leave for the staff."""

from typing import Any
from uuid import UUID, uuid4

from sqlalchemy import Row, func, insert, select

from agent_factory.tools.results import Declined, ToolResult
from control_plane.erasure.tombstones import is_erased
from control_plane.factory_tools.context import CallContext
from control_plane.factory_tools.tables import caller_messages
from control_plane.paging import Position, newest_first
from control_plane.storage.database import Database
from reducer.redaction import redact_value

MOST_PER_CALL = 10


async def take_message(database: Database, context: CallContext, arguments: dict[str, Any]) -> ToolResult:
    call = context.call
    count = select(func.count()).where(caller_messages.c.call_id == call.id)
    async with database.transaction() as connection:
        if await is_erased(connection, call.id):
            raise Declined("this call's records have been erased")
        if (await connection.execute(count)).scalar_one() >= MOST_PER_CALL:
            raise Declined(f"one call can leave at most {MOST_PER_CALL} messages")
        await connection.execute(
            insert(caller_messages).values(
                id=uuid4(),
                account_id=call.account_id,
                agent_id=call.agent_id,
                call_id=call.id,
                caller_number=context.known_number,
                **redact_value(arguments),
            )
        )
    return ToolResult({"success": True, "status": "saved for the staff"})


async def page_of_messages(
    database: Database, account_id: UUID, agent_id: UUID | None, after: Position | None, limit: int
) -> list[Row[Any]]:
    query = select(caller_messages).where(caller_messages.c.account_id == account_id)
    if agent_id is not None:
        query = query.where(caller_messages.c.agent_id == agent_id)
    async with database.transaction() as connection:
        return list(await connection.execute(newest_first(query, caller_messages, after).limit(limit)))
