"""Finding calls. Every query that the API makes names the account."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

from sqlalchemy import ColumnElement, Row, Select, func, select

from adapters.base import Message
from control_plane.calls.filters import BEGAN_AT, CallFilter
from control_plane.calls.search.excerpt import Passage, excerpt_of
from control_plane.calls.search.matching import matches, matching_ids, speech_of
from control_plane.calls.search.query import Search
from control_plane.log.raw import unpack
from control_plane.log.ref import CallRef
from control_plane.paging import Position, newest_first
from control_plane.storage.database import Database
from control_plane.storage.tables import calls, raw_inputs, raw_pieces

CallRow = Row[Any]

_TRIED_IN_TURN = 2000


@dataclass(frozen=True)
class ReceivedInput:
    id: int
    received_at: datetime
    after_seq: int
    message: Message


def ref_of(row: CallRow) -> CallRef:
    return CallRef(row.id, row.account_id, row.agent_id, row.provider_call_id)


def visible_to(account_id: UUID) -> ColumnElement[bool]:
    return (calls.c.account_id == account_id) & (calls.c.status != "erased")


class CallStore:
    def __init__(self, database: Database, account_id: UUID) -> None:
        self._database = database
        self._account_id = account_id
        self._visible = visible_to(account_id)

    async def get(self, call_id: UUID) -> CallRow | None:
        query = select(calls, BEGAN_AT).where(self._visible, calls.c.id == call_id)
        async with self._database.transaction() as connection:
            return (await connection.execute(query)).first()

    async def page(self, wanted: CallFilter, after: Position | None, limit: int) -> list[CallRow]:
        """A search tries the newest calls in turn, which suits common words, and then asks the index.

        Postgres cannot be left to choose, since it does not know how often common words make a phrase.
        """
        listed = newest_first(self._listed(wanted), calls, after)
        if (search := wanted.search) is None:
            return await self._rows(listed.limit(limit))
        newest = await self._rows(
            listed.with_only_columns(calls.c.created_at, calls.c.id).offset(_TRIED_IN_TURN - 1).limit(1)
        )
        tried = listed.where(calls.c.created_at >= newest[0].created_at) if newest else listed
        rows = await self._rows(tried.where(matches(search)).limit(limit))
        if len(rows) == limit or not newest:
            return rows
        found = matching_ids(search, self._account_id).cte().prefix_with("MATERIALIZED")
        older = listed.where(calls.c.created_at < newest[0].created_at, calls.c.id.in_(select(found)))
        return rows + await self._rows(older.limit(limit - len(rows)))

    async def page_among(self, wanted: CallFilter, call_ids: Sequence[UUID], limit: int) -> list[CallRow]:
        """The first page, if there were no other calls."""
        query = self._listed(wanted).where(calls.c.id == func.any(list(call_ids)))
        query = query if wanted.search is None else query.where(matches(wanted.search))
        return await self._rows(newest_first(query, calls, None).limit(limit))

    async def called_back_since(self, moment: datetime, agent: UUID | None, limit: int) -> list[CallRow]:
        """Of those that needed it, the last to be marked first."""
        needed = self._listed(CallFilter(agent=agent, needs_call_back=True))
        query = needed.where(calls.c.called_back_at >= moment)
        return await self._rows(query.order_by(calls.c.called_back_at.desc()).limit(limit))

    async def excerpts(self, rows: Sequence[CallRow], search: Search | None) -> dict[UUID, list[Passage]]:
        """A call that was found by its id or its caller's number may have none."""
        if search is None or not rows:
            return {}
        async with self._database.transaction() as connection:
            said = list(await connection.execute(speech_of([row.id for row in rows])))
        return await asyncio.to_thread(lambda: {row.call_id: excerpt_of(row.speech, search) for row in said})

    def _listed(self, wanted: CallFilter) -> Select[Any]:
        return select(calls, BEGAN_AT).where(self._visible, *wanted.conditions())

    async def _rows(self, query: Select[Any]) -> list[CallRow]:
        async with self._database.transaction() as connection:
            return list(await connection.execute(query))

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


async def find_in_any_account(database: Database, call_id: str) -> list[CallRow]:
    """By our id or the provider's. For the command line, whose user holds the whole database."""
    async with database.transaction() as connection:
        with suppress(ValueError):
            if rows := list(await connection.execute(select(calls).where(calls.c.id == UUID(call_id)))):
                return rows
        return list(
            await connection.execute(select(calls).where(calls.c.provider_call_id == call_id).limit(20))
        )
