"""Reading one agent's directives, trials and optimizer steps."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from sqlalchemy import ColumnElement, Executable, Row, Table, func, select

from control_plane.agents.agent import Agent
from control_plane.calls.filters import BEGAN_AT
from control_plane.directives.standing import Wording
from control_plane.directives.tables import directives, history, step_reports, steps, trials
from control_plane.paging import Position, newest_first
from control_plane.storage.database import Database
from control_plane.storage.tables import agents, calls
from optimizer.brief import Measured

MOST_VERSIONS = 2**31 - 1
MOST_SHOWN = 100

_NEVER_DEALT = ("proposed", "rejected")


async def count_waiting(database: Database, agent_ids: Sequence[UUID]) -> dict[UUID, int]:
    """How many versions wait for approval, for those of the agents that have any."""
    query = select(directives.c.agent_id, func.count()).where(
        directives.c.agent_id.in_(agent_ids), directives.c.status == "proposed"
    )
    async with database.transaction() as connection:
        return dict((await connection.execute(query.group_by(directives.c.agent_id))).tuples().all())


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

    async def versions(self, status: str | None = None) -> Sequence[Row[Any]]:
        """The newest, of one status or of any."""
        wanted = [directives.c.status == status] if status else []
        return await self.page(directives, None, MOST_SHOWN, *wanted)

    async def running_trial(self) -> Row[Any] | None:
        return await self.latest(trials, trials.c.status == "running")

    async def trials_of(self, version: int) -> Sequence[Row[Any]]:
        return await self.page(trials, None, MOST_SHOWN, trials.c.version == version)

    async def step(self, step_id: UUID) -> Row[Any] | None:
        return await self.latest(steps, steps.c.id == step_id)

    async def authors(self, versions: Sequence[int]) -> dict[int, str]:
        """The model that wrote each of these that the critic proposed."""
        rows = await self.page(steps, None, len(versions), steps.c.version.in_(versions))
        return {row.version: row.model for row in rows}

    async def pulse(self) -> tuple[object, ...]:
        """Differs after any change to the agent, its versions, its trial or its steps. It reads no call."""
        newest = (
            newest_first(select(column).where(column.table.c.agent_id == self._agent.id), column.table, None)
            for column in (history.c.id, trials.c.counted_through, steps.c.id, steps.c.status)
        )
        query = select(agents.c.version, *(each.limit(1).scalar_subquery() for each in newest))
        return tuple((await self._rows(query.where(agents.c.id == self._agent.id)))[0])

    async def reports_read(self, step_id: UUID) -> Sequence[Row[Any]]:
        query = (
            select(step_reports, calls.c.provider_call_id, BEGAN_AT, calls.c.finding_kinds)
            .join(calls, calls.c.id == step_reports.c.call_id)
            .where(step_reports.c.step_id == step_id)
        )
        return await self._rows(query.order_by(step_reports.c.score, step_reports.c.call_id))

    async def measured(self, only: Sequence[Row[Any]] | None = None) -> dict[int | None, Measured]:
        """How supervised production calls have gone under each version and under none, or under `only` these.

        It goes through the agent's calls, unless none of `only` was ever given to one.
        """
        dealt = None if only is None else [row.version for row in only if row.status not in _NEVER_DEALT]
        if dealt == []:
            return {}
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
        if dealt:
            query = query.where(calls.c.directive_version.in_(dealt))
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
