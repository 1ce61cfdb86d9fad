"""Runs in the database."""

import asyncio
from collections.abc import Sequence
from typing import Any
from uuid import UUID, uuid4

from sqlalchemy import ColumnElement, Row, delete, exists, func, insert, select, update

from control_plane.agents.agent import Agent
from control_plane.erasure.calls import erase_calls
from control_plane.erasure.tombstones import is_erased
from control_plane.paging import Position, newest_first
from control_plane.storage.database import Database
from control_plane.storage.tables import calls
from control_plane.test_calls.plan import Outline, Plan, Slot
from control_plane.test_calls.tables import results, runs
from control_plane.test_calls.views import CallResult
from control_plane.work.errands import new_errand

KIND = "test_run"

Run = Row[Any]

_SHOWN = [column for column in runs.c if column is not runs.c.plan]
_IS_OPEN = runs.c.finished_at.is_(None)


def call_name(run: Run, slot: Slot) -> str:
    """Each attempt has calls of its own, so none takes up another's half-played one."""
    return f"{_prefix(run)}{slot}-{run.attempt}"


def _prefix(run: Run) -> str:
    return f"test-{run.id.hex}-"


class RunStore:
    """One account's runs."""

    def __init__(self, database: Database, account_id: UUID) -> None:
        self._database = database
        self._owned = runs.c.account_id == account_id

    async def create(self, agent: Agent, outline: Outline, plan: Plan) -> Run:
        statement = insert(runs).values(
            id=uuid4(),
            account_id=agent.account_id,
            agent_id=agent.id,
            status="queued",
            outline=outline.model_dump(),
            plan=plan.model_dump(by_alias=True, exclude_unset=True),
            tally={},
        )
        async with self._database.transaction() as connection:
            run = (await connection.execute(statement.returning(*_SHOWN))).one()
            await connection.execute(new_errand(KIND, run.id))
        return run

    async def count_open(self) -> int:
        async with self._database.transaction() as connection:
            return (await connection.execute(select(func.count()).where(self._owned, _IS_OPEN))).scalar_one()

    async def get(self, run_id: UUID) -> Run | None:
        async with self._database.transaction() as connection:
            return (await connection.execute(select(*_SHOWN).where(self._owned, runs.c.id == run_id))).first()

    async def page(self, agent_id: UUID | None, after: Position | None, limit: int) -> Sequence[Run]:
        query = select(*_SHOWN).where(self._owned)
        if agent_id is not None:
            query = query.where(runs.c.agent_id == agent_id)
        async with self._database.transaction() as connection:
            return (await connection.execute(newest_first(query, runs, after).limit(limit))).all()

    async def results(self, run: Run) -> dict[Slot, CallResult]:
        async with self._database.transaction() as connection:
            rows = await connection.execute(select(results).where(results.c.run_id == run.id))
        read = (
            (Slot(row.scenario, row.repeat, row.arm), CallResult.model_validate(row.result)) for row in rows
        )
        return await asyncio.to_thread(dict, read)

    async def cancel(self, run: Run) -> Run | None:
        """Its worker winds it up."""
        async with self._database.transaction() as connection:
            await connection.execute(
                update(runs).where(runs.c.id == run.id, _IS_OPEN).values(status="cancelled")
            )
        return await self.get(run.id)

    async def erase(self, run: Run) -> None:
        await _erase_calls(self._database, run)
        async with self._database.transaction() as connection:
            await connection.execute(delete(runs).where(runs.c.id == run.id))


class Attempt:
    """One worker's turn at a run. Once another has begun, nothing that this one writes is taken."""

    def __init__(self, database: Database, run: Run) -> None:
        self.run = run
        self._database = database
        self._is_ours = (runs.c.id == run.id) & (runs.c.attempt == run.attempt) & _IS_OPEN

    @classmethod
    async def begin(cls, database: Database, run_id: UUID) -> "Attempt | None":
        """None for a run that is over."""
        this = update(runs).where(runs.c.id == run_id, _IS_OPEN)
        async with database.transaction() as connection:
            await connection.execute(this.where(runs.c.status == "queued").values(status="running"))
            run = (await connection.execute(this.values(attempt=runs.c.attempt + 1).returning(runs))).first()
        if run is None:
            return None
        # A call that its worker left half-played would count among the agent's test calls.
        await _erase_calls(database, run, ~exists().where(results.c.call_id == calls.c.id))
        return cls(database, run)

    async def is_wanted(self) -> bool:
        async with self._database.transaction() as connection:
            status: str | None = await connection.scalar(select(runs.c.status).where(self._is_ours))
        return status == "running"

    async def record(self, slot: Slot, result: CallResult) -> None:
        async with self._database.transaction() as connection:
            tally = await connection.scalar(select(runs.c.tally).where(self._is_ours).with_for_update())
            if tally is None or str(slot) in tally:
                return
            tally[str(slot)] = result.outcome
            await connection.execute(update(runs).where(self._is_ours).values(tally=tally))
            if result.call_id is None or not await is_erased(connection, result.call_id):
                row = {"call_id": result.call_id, "result": result.model_dump(mode="json"), **slot._asdict()}
                await connection.execute(insert(results).values(run_id=self.run.id, **row))

    async def finish(self, error: str | None) -> None:
        this = update(runs).where(self._is_ours)
        async with self._database.transaction() as connection:
            await connection.execute(this.where(runs.c.status == "running").values(status="finished"))
            await connection.execute(this.values(plan=None, error=error, finished_at=func.clock_timestamp()))

    async def is_latest(self) -> bool:
        async with self._database.transaction() as connection:
            return bool(await connection.scalar(select(exists().where(self._is_ours))))


async def _erase_calls(database: Database, run: Run, *which: ColumnElement[bool]) -> None:
    query = select(calls.c.id).where(
        calls.c.agent_id == run.agent_id,
        calls.c.is_test,
        calls.c.provider_call_id.startswith(_prefix(run)),
        *which,
    )
    async with database.transaction() as connection:
        call_ids = list(await connection.scalars(query))
    await erase_calls(database, run.account_id, call_ids)
