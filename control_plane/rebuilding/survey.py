"""A walk over the stored calls, one at a time, and then over the sums that they add up to."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from uuid import UUID

from sqlalchemy import ColumnElement, Date, Select, func, select, text, union
from sqlalchemy.ext.asyncio import AsyncConnection

from control_plane.rebuilding import one_call
from control_plane.rebuilding.difference import Difference
from control_plane.rebuilding.one_call import snapshot
from control_plane.rebuilding.refolding import BrokenLog, Refolding
from control_plane.rebuilding.sums import Amounts, Sum, Sums, make_up
from control_plane.storage.database import Database
from control_plane.storage.tables import agents, calls, events

_BATCH = 500
# A change is dated when it is built, by its node's clock, and committed a little later.
_LATEST_COMMIT = timedelta(minutes=10)


@dataclass(frozen=True)
class Scope:
    """With `call` or `since`, the sums are left out, since other calls have a share in them."""

    call: UUID | None = None
    agent: UUID | None = None
    since: datetime | None = None

    def conditions(self) -> list[ColumnElement[bool]]:
        return [
            *([calls.c.agent_id == self.agent] if self.agent else []),
            *([calls.c.created_at >= self.since] if self.since else []),
        ]


class Survey:
    """One that `repairs` commits each call by itself, so it can be stopped anywhere and run again."""

    def __init__(self, database: Database, scope: Scope, *, repairs: bool = False) -> None:
        self.calls_seen = 0
        self._database = database
        self._scope = scope
        self._repairs = repairs
        # Nothing is added to the days before this any more, so the walk can total them as it goes.
        self._open_from = (datetime.now(UTC) - _LATEST_COMMIT).date()
        self._opened_at = datetime.combine(self._open_from, time(), UTC)
        self._sums = Sums()
        self._partly_known: set[UUID | None] = set()

    async def differences(self) -> AsyncIterator[Difference]:
        async for call_id in self._call_ids():
            for difference in await self._visit(call_id):
                yield difference
        if self._scope.call is None and self._scope.since is None:
            async with self._database.transaction() as connection:
                agent_ids = [self._scope.agent] if self._scope.agent else await _all_agents(connection)
            for agent_id in agent_ids:
                for difference in await self._total(agent_id):
                    yield difference

    async def _call_ids(self) -> AsyncIterator[UUID]:
        if self._scope.call is not None:
            yield self._scope.call
            return
        after = UUID(int=0)
        while batch := await self._ids_after(after):
            for after in batch:
                yield after

    async def _ids_after(self, after: UUID) -> list[UUID]:
        conditions = self._scope.conditions()
        query: Select[UUID] = select(calls.c.id).where(calls.c.id > after, calls.c.status != "erased")
        query = query.where(*conditions).order_by(calls.c.id).limit(_BATCH)
        if not conditions:
            # The log also has the calls whose own row is lost.
            logged = select(events.c.call_id).where(events.c.call_id > after).distinct()
            both = union(query, logged.order_by(events.c.call_id).limit(_BATCH)).subquery()
            query = select(both.c.id).order_by(both.c.id).limit(_BATCH)
        async with self._database.transaction() as connection:
            return list(await connection.scalars(query))

    async def _visit(self, call_id: UUID) -> list[Difference]:
        try:
            async with snapshot(self._database) as connection:
                if (refolding := await one_call.refold(connection, call_id)) is None:
                    return []
                found = await one_call.differences(connection, refolding)
            if self._repairs and any(difference.can_be_rebuilt for difference in found):
                await one_call.rewrite(self._database, refolding)
            self._count(refolding)
        except BrokenLog as error:
            async with self._database.transaction() as connection:
                self._partly_known.add(
                    await connection.scalar(select(calls.c.agent_id).filter_by(id=call_id))
                )
            found = [Difference("call", call_id, "log", str(error))]
        self.calls_seen += 1
        return found

    def _count(self, refolding: Refolding) -> None:
        self._sums.include(refolding.sums, lambda day: day < self._open_from)
        is_recent = refolding.state.now >= self._opened_at.timestamp()
        if is_recent and (refolding.row is None or refolding.row.updated_at < self._opened_at):
            # `_shortfalls` goes by the rows, and may not come across this call.
            self._partly_known.add(refolding.call.agent_id)

    async def _total(self, agent_id: UUID) -> list[Difference]:
        async with self._alone_with(agent_id):
            async with snapshot(self._database) as connection:
                shortfalls = await self._shortfalls(connection, agent_id)
            for row, shortfall in shortfalls.items() if self._repairs else ():
                # One row at a time, or we could deadlock with a commit.
                async with self._database.transaction() as connection:
                    await make_up(connection, row, shortfall)
        return [
            Difference("agent", agent_id, "projection", _in_words(row, shortfall))
            for row, shortfall in shortfalls.items()
        ]

    async def _shortfalls(self, connection: AsyncConnection, agent_id: UUID) -> dict[Sum, Amounts]:
        """The open days' calls are folded again here, in the snapshot that their sums are read in."""
        own = calls.c.agent_id == agent_id
        recent = select(calls.c.id).where(own, calls.c.updated_at >= self._opened_at)
        async for call_id in await connection.stream_scalars(recent):
            with suppress(BrokenLog):
                if refolding := await one_call.refold(connection, call_id):
                    self._sums.include(refolding.sums, lambda day: day >= self._open_from)
        # An erased call may have added to any day from its first to that of its erasure.
        began, erased = (
            func.timezone("UTC", at).cast(Date) for at in (calls.c.created_at, calls.c.updated_at)
        )
        spans = (
            await connection.execute(select(began, erased).where(own, calls.c.status == "erased").distinct())
        ).all()

        def is_whole(day: date) -> bool:
            is_erased_from = any(first - timedelta(days=1) <= day <= last for first, last in spans)
            return not is_erased_from and self._partly_known.isdisjoint((agent_id, None))

        return await self._sums.shortfalls(connection, agent_id, is_whole)

    @asynccontextmanager
    async def _alone_with(self, agent_id: UUID) -> AsyncIterator[None]:
        """Two rebuilds at once would each add the same shortfall."""
        async with self._database.transaction() as connection:
            if self._repairs:
                lock = text("SELECT pg_advisory_xact_lock(hashtextextended(:name, 0))")
                await connection.execute(lock, {"name": f"sums of {agent_id}"})
            yield


async def _all_agents(connection: AsyncConnection) -> list[UUID]:
    return list(await connection.scalars(select(agents.c.id).order_by(agents.c.id)))


def _in_words(row: Sum, shortfall: Amounts) -> str:
    gaps = (f"{name} {'short' if gap > 0 else 'over'} by {abs(gap):.10g}" for name, gap in shortfall.items())
    return f"{row.table.name}, {' '.join((str(row.day), *row.rest))}: {', '.join(gaps)}"
