"""Reading one agent's directives, trials and optimizer steps."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from sqlalchemy import ColumnElement, Executable, Row, Table, func, select

from control_plane.agents.agent import Agent
from control_plane.directives.standing import Wording
from control_plane.directives.tables import directives, step_reports
from control_plane.paging import Position, newest_first
from control_plane.storage.database import Database
from control_plane.storage.tables import calls
from optimizer.brief import Measured

MOST_VERSIONS = 2**31 - 1


class DirectiveStore:
    def __init__(self, database: Database, agent: Agent) -> None:
        self._database = database
        self._agent = agent

    async def page(
        self, table: Table, after: Position | None, limit: int, *conditions: ColumnElement[bool]
    ) -> Sequence[Row[Any]]:
        query = select(table).where(table.c.agent_id == self._agent.id, *conditions)
        return await self._rows(newest_first(query, table, after).limit(limit))

    async def latest(self, table: Table, *conditions: ColumnElement[bool]) -> Row[Any] | None:
        return next(iter(await self.page(table, None, 1, *conditions)), None)

    async def version(self, version: int) -> Row[Any] | None:
        if not 0 < version <= MOST_VERSIONS:
            return None
        return await self.latest(directives, directives.c.version == version)

    async def wording(self, version: int) -> Wording | None:
        row = await self.version(version)
        return None if row is None else Wording(version=row.version, text=row.text)

    async def reports_read(self, step_id: UUID) -> Sequence[Row[Any]]:
        query = select(step_reports).where(step_reports.c.step_id == step_id)
        return await self._rows(query.order_by(step_reports.c.score, step_reports.c.call_id))

    async def measured(self) -> dict[int | None, Measured]:
        """How supervised production calls have gone under each version, and under none."""
        is_judged = calls.c.score_source == "judged"
        query = select(
            calls.c.directive_version,
            func.count(),
            func.avg(calls.c.deterministic_score),
            func.count().filter(func.array_position(calls.c.finding_kinds, "unbacked_claim").is_not(None)),
            func.count().filter(calls.c.completed),
            func.count().filter(is_judged),
            func.avg(calls.c.score).filter(is_judged),
        ).where(
            calls.c.agent_id == self._agent.id,
            calls.c.arm == "supervised",
            ~calls.c.is_test,
            calls.c.deterministic_score.is_not(None),
        )
        return {
            version: Measured(
                calls=count,
                deterministic_score=round(mean, 4),
                false_claim_rate=round(false_claims / count, 4),
                completion_rate=round(completed / count, 4),
                judged_calls=judged,
                judged_score=judged_mean and round(judged_mean, 4),
            )
            for version, count, mean, false_claims, completed, judged, judged_mean in await self._rows(
                query.group_by(calls.c.directive_version)
            )
        }

    async def _rows(self, query: Executable) -> Sequence[Any]:
        async with self._database.transaction() as connection:
            return (await connection.execute(query)).all()
