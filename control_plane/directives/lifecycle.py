"""Every way in which an agent's directive changes. One change at a time, under the lock of its row."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any, Literal
from uuid import UUID, uuid4

import msgspec
from sqlalchemy import Row, func, insert, select, update
from sqlalchemy.ext.asyncio import AsyncConnection

from control_plane.agents.agent import Agent
from control_plane.directives.change import DirectiveChange
from control_plane.directives.standing import STANDING_CHANNEL, Canary, Wording
from control_plane.directives.tables import directives, history, trials
from control_plane.node import Node
from control_plane.notifications.announcing import announce_directive
from control_plane.storage.tables import agents
from control_plane.web.problems import Problem
from control_plane.work.errands import new_errand
from optimizer.conflicts import guardrail_in_conflict
from optimizer.promotion import Evidence

TRIAL = "trial"

Status = Literal["proposed", "rejected", "canary", "inconclusive", "active", "retired", "rolled_back"]
TrialStatus = Literal["running", "promoted", "rolled_back", "inconclusive", "stopped"]
Happening = Literal[
    "proposed", "rejected", "approved", "promoted", "rolled_back", "inconclusive", "pinned", "unpinned"
]
Action = Literal["approve", "reject", "activate", "pin", "rollback"]
Actor = Literal["operator", "critic", "trial"]


class NotNow(Problem):
    """The change does not fit where things stand."""

    def __init__(self, cause: str) -> None:
        super().__init__(409, cause)


class Lifecycle:
    def __init__(self, connection: AsyncConnection, agent: Agent) -> None:
        self.connection = connection
        self.standing = agent.standing
        self.agent = agent
        self._own = directives.c.agent_id == agent.id

    @property
    def active_version(self) -> int | None:
        return self.standing.active.version if self.standing.active else None

    async def propose(self, text: str, rationale: str | None, *, step_id: UUID | None = None) -> int:
        """Returns the new version's number. One with a `step_id` is the critic's."""
        origin: Actor = "critic" if step_id else "operator"
        last = await self.connection.scalar(select(func.max(directives.c.version)).where(self._own))
        version = (last or 0) + 1
        await self.connection.execute(
            insert(directives).values(
                id=uuid4(),
                agent_id=self.agent.id,
                version=version,
                text=text,
                rationale=rationale,
                origin=origin,
                parent_version=self.active_version,
                step_id=step_id,
                status="proposed",
            )
        )
        await self._note("proposed", version, origin)
        return version

    async def reject(self, version: int, reason: str | None) -> None:
        if (status := (await self._row(version)).status) == "rejected":
            return
        if status != "proposed":
            raise NotNow(f"version {version} is {status}, and only a proposed one can be rejected")
        await self._mark(version, "rejected")
        await self._note("rejected", version, "operator", reason)

    def obstacle_to_a_proposal(self) -> str | None:
        if self.standing.is_pinned:
            return "the directive is pinned"
        if self.standing.canary is not None:
            return f"version {self.standing.canary.wording.version} is still on trial"
        return None

    def obstacle_to_a_trial(self) -> str | None:
        if self.agent.definition.mode == "observe":
            return "the agent is in observe mode, so no call would get the directive"
        if self.agent.definition.holdout == 1:
            return "the agent's holdout is 1, so no call would get the directive"
        return self.obstacle_to_a_proposal()

    async def approve(self, version: int, by: Actor, reason: str | None) -> None:
        """Begin a trial of the version against the active one."""
        row = await self._row(version)
        if row.status == "canary":
            return
        if row.status == "active":
            raise NotNow(f"version {version} is already active")
        if obstacle := self.obstacle_to_a_trial():
            raise NotNow(obstacle)
        self._check_guardrails(row)
        trial_id, terms = uuid4(), self.agent.definition.directive.terms()
        await self.connection.execute(
            insert(trials).values(
                id=trial_id,
                agent_id=self.agent.id,
                version=version,
                control_version=self.active_version,
                terms=terms.model_dump(),
                status="running",
                evidence=msgspec.to_builtins(Evidence()),
            )
        )
        await self.connection.execute(new_errand(TRIAL, trial_id))
        await self._mark(version, "canary")
        self._set(canary=Canary(trial_id=trial_id, share=terms.canary_share, wording=_wording(row)))
        await self._note("approved", version, by, reason)

    async def conclude_trial(
        self, status: Literal["promoted", "rolled_back", "inconclusive"], reason: str
    ) -> None:
        wording = await self._end_trial(status, reason)
        if status == "promoted":
            await self._make_active(wording)
        else:
            await self._mark(wording.version, status)
        await self._note(status, wording.version, "trial", reason)

    async def activate(self, version: int, reason: str | None) -> None:
        """With no trial. One that is running ends, since its control is gone."""
        row = await self._row(version)
        if row.status != "active":
            self._check_guardrails(row)
            await self._stop_trial(f"the operator activated version {version}", unless_of=version)
            await self._make_active(_wording(row))
            await self._note("promoted", version, "operator", reason)

    async def roll_back(self, version: int, reason: str | None) -> None:
        """A canary leaves its trial. The active version gives way to the one before it, or to none."""
        status = (await self._row(version)).status
        if status == "rolled_back":
            return
        if status not in ("canary", "active"):
            raise NotNow(f"version {version} is {status}, so no call gets it")
        await self._stop_trial(f"the operator rolled back version {version}", unless_of=version)
        await self._mark(version, "rolled_back")
        if status == "active":
            earlier = await self.fallback()
            self._set(active=None)
            if earlier is not None:
                await self._make_active(earlier)
        await self._note("rolled_back", version, "operator", reason)

    async def fallback(self) -> Wording | None:
        """What calls get if the active version is rolled back."""
        served = select(directives).where(
            self._own, directives.c.activated_at.is_not(None), directives.c.status != "active"
        )
        rows = await self.connection.execute(served.order_by(directives.c.activated_at.desc()).limit(1))
        return next(map(_wording, rows), None)

    async def pin(self, version: int, reason: str | None) -> None:
        was_pinned = self.standing.is_pinned and self.active_version == version
        await self.activate(version, reason)
        await self._stop_trial(f"the operator pinned version {version}", unless_of=version)
        if not was_pinned:
            self._set(is_pinned=True)
            await self._note("pinned", version, "operator", reason)

    async def unpin(self) -> None:
        if self.standing.is_pinned:
            self._set(is_pinned=False)
            await self._note("unpinned", self.active_version, "operator")

    def _check_guardrails(self, row: Row[Any]) -> None:
        if number := broken_guardrail(self.agent, row.origin, row.text):
            raise NotNow(f"version {row.version} conflicts with guardrail {number}, which came after it")

    async def _stop_trial(self, reason: str, *, unless_of: int) -> None:
        """The canary is left inconclusive, unless it is the version that the operator is acting on."""
        if self.standing.canary is not None:
            version = (await self._end_trial("stopped", reason)).version
            if version != unless_of:
                await self._mark(version, "inconclusive")
                await self._note("inconclusive", version, "operator", reason)

    async def _end_trial(self, status: TrialStatus, reason: str) -> Wording:
        canary = self.standing.canary
        assert canary is not None
        ending = update(trials).where(trials.c.id == canary.trial_id)
        await self.connection.execute(ending.values(status=status, reason=reason, ended_at=func.now()))
        self._set(canary=None)
        return canary.wording

    async def _make_active(self, wording: Wording) -> None:
        if self.active_version is not None:
            await self._mark(self.active_version, "retired")
        await self._mark(wording.version, "active", activated_at=func.clock_timestamp())
        self._set(active=wording)

    async def _row(self, version: int) -> Row[Any]:
        query = select(directives).where(self._own, directives.c.version == version)
        return (await self.connection.execute(query)).one()

    async def _mark(self, version: int, status: Status, **columns: Any) -> None:
        if status == "rolled_back":
            # So that no later rollback returns to it.
            columns["activated_at"] = None
        marking = update(directives).where(self._own, directives.c.version == version)
        await self.connection.execute(marking.values(status=status, **columns))

    async def _note(self, kind: Happening, version: int | None, by: Actor, reason: str | None = None) -> None:
        agent, note_id, active = self.agent, uuid4(), self.active_version
        await self.connection.execute(
            insert(history).values(
                id=note_id,
                agent_id=agent.id,
                kind=kind,
                version=version,
                active_version=active,
                by=by,
                reason=reason,
            )
        )
        if (kind == "promoted" or kind == "rolled_back") and version is not None and by != "critic":
            said = reason or "The operator gave no reason."
            change = DirectiveChange(note_id, agent.account_id, agent.id, kind, version, active, by, said)
            await announce_directive(self.connection, change)

    def _set(self, **fields: Any) -> None:
        self.standing = self.standing.model_copy(update=fields)


@asynccontextmanager
async def changing(node: Node, agent: Agent) -> AsyncIterator[Lifecycle]:
    """All that is done inside is committed together, and every node is told of it."""
    own = agents.c.id == agent.id
    async with node.database.transaction() as connection:
        await connection.execute(select(agents.c.id).where(own).with_for_update(key_share=True))
        # The agent may have been edited since the caller read it.
        lifecycle = Lifecycle(connection, await node.directory.latest(agent.id))
        before = lifecycle.standing
        yield lifecycle
        if lifecycle.standing == before:
            return
        standing = lifecycle.standing.model_dump(mode="json") | {"revision": before.revision + 1}
        await connection.execute(update(agents).where(own).values(standing=standing))
        await connection.execute(select(func.pg_notify(STANDING_CHANNEL, str(agent.id))))
    await node.directory.reload(agent.id)


def broken_guardrail(agent: Agent, origin: str, text: str) -> int | None:
    """Its number. What a person wrote is not checked."""
    return guardrail_in_conflict(text, agent.definition.guardrails) if origin == "critic" else None


def _wording(row: Row[Any]) -> Wording:
    return Wording(version=row.version, text=row.text)
