"""Finding and erasing calls. Every query that the API makes names the account."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from sqlalchemy import ColumnElement, Row, delete, func, select, update

from adapters.base import Message
from control_plane.log.raw import unpack
from control_plane.log.ref import CallRef
from control_plane.paging import Position, newest_first
from control_plane.storage.all_tables import metadata
from control_plane.storage.database import Database
from control_plane.storage.tables import calls, raw_inputs, raw_pieces

CallRow = Row[Any]

_ABOUT_ONE_CALL = [table for table in reversed(metadata.sorted_tables) if "call_id" in table.c]
_KEPT_IN_A_TOMBSTONE = ("id", "account_id", "agent_id", "last_seq", "created_at")


@dataclass(frozen=True)
class CallFilter:
    agent: UUID | None = None
    provider_call_id: str | None = None
    status: Literal["live", "ended"] | None = None
    finding: str | None = None
    needs_call_back: bool | None = None
    is_test: bool = False


@dataclass(frozen=True)
class ReceivedInput:
    id: int
    received_at: datetime
    after_seq: int
    message: Message


def ref_of(row: CallRow) -> CallRef:
    return CallRef(row.id, row.account_id, row.agent_id, row.provider_call_id)


class CallStore:
    def __init__(self, database: Database, account_id: UUID) -> None:
        self._database = database
        self._visible: ColumnElement[bool] = (calls.c.account_id == account_id) & (calls.c.status != "erased")

    async def get(self, call_id: UUID) -> CallRow | None:
        async with self._database.transaction() as connection:
            return (
                await connection.execute(select(calls).where(self._visible, calls.c.id == call_id))
            ).first()

    async def page(self, wanted: CallFilter, after: Position | None, limit: int) -> list[CallRow]:
        query = select(calls).where(self._visible)
        for column, value in (
            (calls.c.agent_id, wanted.agent),
            (calls.c.provider_call_id, wanted.provider_call_id),
            (calls.c.status, wanted.status),
            (calls.c.needs_call_back, wanted.needs_call_back),
            (calls.c.is_test, wanted.is_test),
        ):
            if value is not None:
                query = query.where(column == value)
        if wanted.finding is not None:
            query = query.where(func.array_position(calls.c.finding_kinds, wanted.finding).is_not(None))
        async with self._database.transaction() as connection:
            return list(await connection.execute(newest_first(query, calls, after).limit(limit)))

    async def raw_input(self, call: CallRow, after: int, limit: int) -> list[ReceivedInput]:
        query = select(raw_inputs).where(raw_inputs.c.call_id == call.id, raw_inputs.c.id > after)
        async with self._database.transaction() as connection:
            inputs = list(await connection.execute(query.order_by(raw_inputs.c.id).limit(limit)))
            stored = await connection.execute(select(raw_pieces).where(raw_pieces.c.call_id == call.id))
        pieces = {piece.digest: piece.body for piece in stored}
        return [
            ReceivedInput(
                row.id,
                row.received_at,
                row.after_seq,
                Message(unpack(row.body, pieces), row.channel, row.direction),
            )
            for row in inputs
        ]

    async def erase(self, call_id: UUID) -> bool:
        """Delete all that is known of a call. Its row stays, emptied, to turn later deliveries away."""
        emptied: dict[str, Any] = {
            column.name: None for column in calls.c if column.name not in _KEPT_IN_A_TOMBSTONE
        }
        emptied |= {"status": "erased", "provider_call_id": "", "updated_at": func.now()}
        async with self._database.transaction() as connection:
            marked = await connection.execute(
                update(calls).where(self._visible, calls.c.id == call_id).values(emptied)
            )
            if marked.rowcount:
                for table in _ABOUT_ONE_CALL:
                    await connection.execute(delete(table).where(table.c.call_id == call_id))
        return bool(marked.rowcount)


async def find_in_any_account(database: Database, call_id: str) -> list[CallRow]:
    """By our id or the provider's. For the command line, whose user holds the whole database."""
    async with database.transaction() as connection:
        with suppress(ValueError):
            if rows := list(await connection.execute(select(calls).where(calls.c.id == UUID(call_id)))):
                return rows
        return list(
            await connection.execute(select(calls).where(calls.c.provider_call_id == call_id).limit(20))
        )
