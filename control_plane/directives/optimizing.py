"""An optimizer step: asking for one, and running it on a worker."""

from datetime import timedelta
from functools import partial
from typing import Any, Literal
from uuid import UUID, uuid4

from sqlalchemy import func, insert, select, update

from control_plane.agents.agent import Agent
from control_plane.directives import briefing
from control_plane.directives.lifecycle import Lifecycle, NotNow, changing
from control_plane.directives.store import DirectiveStore
from control_plane.directives.tables import directives, step_reports, steps
from control_plane.factory.talker import shown_cause
from control_plane.node import Node
from control_plane.storage.tables import calls
from control_plane.usage.caps import cap_reached
from control_plane.usage.meter import meter
from control_plane.work.errands import new_errand
from inference.models import ModelFailure
from optimizer import attention
from optimizer.brief import Reading
from optimizer.critic import Critic, Outcome
from optimizer.prompt import PROMPT_VERSION
from reducer.state import CallState

OPTIMIZE = "optimize"

Trigger = Literal["request", "schedule"]
StepStatus = Literal["pending", "proposed", "unchanged", "refused", "skipped", "failed"]

_RETRY_SECONDS = (1.0, 30.0)
_MOST_ATTEMPTS = len(_RETRY_SECONDS) + 1
_HINT = "`sidecar doctor` checks its endpoint"
_NO_REPORTS = "the agent has no graded production call to learn from"


async def request_step(node: Node, agent: Agent) -> UUID:
    """The id of a new step, or of the one that is under way. Raises `NotNow`."""
    if not await briefing.count_reports(node, agent, None, 1):
        raise NotNow(_NO_REPORTS)
    async with changing(node, agent) as lifecycle:
        query = select(steps.c.id).where(steps.c.agent_id == agent.id, steps.c.status == "pending")
        if (pending := await lifecycle.connection.scalar(query)) is not None:
            return UUID(str(pending))
        if cause := await _obstacle(lifecycle):
            raise NotNow(cause)
        step_id = await _begin(lifecycle, "request")
    node.broker.wake(OPTIMIZE, step_id)
    return step_id


async def obstacle_to_a_step(node: Node, agent: Agent) -> str | None:
    """Why `request_step` would be refused, as things stand."""
    async with node.database.transaction() as connection:
        cause = await _obstacle(Lifecycle(connection, agent))
    return cause or (None if await briefing.count_reports(node, agent, None, 1) else _NO_REPORTS)


async def schedule_step(node: Node, agent: Agent, every: timedelta) -> None:
    """Begin a step unless there has been one within `every`, or this is no time for one."""
    last = await DirectiveStore(node.database, agent).latest(steps, steps.c.reports_read > 0)
    wanted = agent.definition.directive.min_new_reports
    if await briefing.count_reports(node, agent, last.created_at if last else None, wanted) < wanted:
        return
    async with changing(node, agent) as lifecycle:
        is_recent = (steps.c.status == "pending") | (steps.c.created_at > func.now() - every)
        recent = select(steps.c.id).where(steps.c.agent_id == agent.id, is_recent).limit(1)
        if not await lifecycle.connection.scalar(recent) and not await _obstacle(lifecycle):
            await _begin(lifecycle, "schedule")


async def run(node: Node, step_id: UUID, attempt: int) -> float | None:
    """The errand of a pending step."""
    async with node.database.transaction() as connection:
        step = (await connection.execute(select(steps).where(steps.c.id == step_id))).one()
    if step.status != "pending":
        return None
    agent = await node.directory.latest(step.agent_id)
    try:
        await _optimize(node, agent, step_id, attempt)
    except ModelFailure as failure:
        if attempt < _MOST_ATTEMPTS:
            return _RETRY_SECONDS[attempt - 1]
        # The cause of an unreadable reply may quote it, and the reply may quote a caller.
        cause = "its reply could not be read" if failure.kind == "garbage" else shown_cause(failure)
        await _end(node, agent, step_id, "failed", f"the critic failed: {cause}. {_HINT}")
    return None


async def _optimize(node: Node, agent: Agent, step_id: UUID, attempt: int) -> None:
    if attempt > _MOST_ATTEMPTS:
        return await _end(node, agent, step_id, "failed", "the step was interrupted each time that it ran")
    if cause := _cannot_optimize(agent) or await cap_reached(node.database, agent, CallState()):
        return await _end(node, agent, step_id, "skipped", cause)
    recent = await briefing.recent_grades(node, agent)
    if not (readings := await briefing.readings_of(node, agent, attention.chosen(recent))):
        return await _end(node, agent, step_id, "skipped", _NO_REPORTS)
    critic = Critic(
        node.models,
        partial(meter, node.database, agent),
        briefing.brief_of(agent),
        await briefing.earlier_directives(node, agent),
        attention.bands(recent),
        list(readings.values()),
    )
    return await _store(node, agent, step_id, await critic.step(), readings)


def _cannot_optimize(agent: Agent) -> str | None:
    if agent.deleted:
        return "the agent was deleted"
    if "critic" not in agent.model_roles:
        return "the optimizer needs a model: set SIDECAR_MODEL or SIDECAR_CRITIC_MODEL"
    return None


async def _obstacle(lifecycle: Lifecycle) -> str | None:
    """No step runs beside a trial, so the critic never sees the calls that decide on its proposal."""
    if cause := _cannot_optimize(lifecycle.agent) or lifecycle.obstacle_to_a_proposal():
        return cause
    waiting = await lifecycle.connection.scalar(
        select(directives.c.version).where(
            directives.c.agent_id == lifecycle.agent.id,
            directives.c.status == "proposed",
            directives.c.origin == "critic",
        )
    )
    return f"version {waiting} is waiting to be approved or rejected" if waiting else None


async def _overtaken(lifecycle: Lifecycle, briefed: Agent) -> str | None:
    """Why a proposal made for the agent as it was cannot stand now."""
    if lifecycle.agent.definition.guardrails != briefed.definition.guardrails:
        return "the guardrails changed during the step"
    return await _obstacle(lifecycle)


async def _begin(lifecycle: Lifecycle, trigger: Trigger) -> UUID:
    step_id = uuid4()
    await lifecycle.connection.execute(
        insert(steps).values(id=step_id, agent_id=lifecycle.agent.id, trigger=trigger, status="pending")
    )
    await lifecycle.connection.execute(new_errand(OPTIMIZE, step_id))
    return step_id


async def _end(node: Node, agent: Agent, step_id: UUID, status: StepStatus, cause: str) -> None:
    async with changing(node, agent) as lifecycle:
        await _close(lifecycle, step_id, status=status, detail=_sentence(cause))


async def _close(lifecycle: Lifecycle, step_id: UUID, **columns: Any) -> bool:
    """False if another run of the step got there first."""
    closing = update(steps).where(steps.c.id == step_id, steps.c.status == "pending")
    return bool((await lifecycle.connection.execute(closing.values(ended_at=func.now(), **columns))).rowcount)


async def _store(
    node: Node, agent: Agent, step_id: UUID, outcome: Outcome, readings: dict[UUID, Reading]
) -> None:
    async with changing(node, agent) as lifecycle:
        cause = await _overtaken(lifecycle, agent) if outcome.status == "proposed" else None
        if not await _close(
            lifecycle,
            step_id,
            status="skipped" if cause else outcome.status,
            detail=_sentence(cause) if cause else outcome.detail,
            model=node.models.endpoints["critic"].model,
            prompt_version=PROMPT_VERSION,
            reports_read=len(readings),
        ):
            return
        await _record_readings(lifecycle, step_id, readings)
        if outcome.status == "proposed" and not cause:
            version = await lifecycle.propose(outcome.text, outcome.detail, step_id=step_id)
            await lifecycle.connection.execute(
                update(steps).where(steps.c.id == step_id).values(version=version)
            )
            is_automatic = lifecycle.agent.definition.directive.approval == "automatic"
            if is_automatic and not lifecycle.obstacle_to_a_trial():
                await lifecycle.approve(version, "critic", "Approval is automatic.")


async def _record_readings(lifecycle: Lifecycle, step_id: UUID, readings: dict[UUID, Reading]) -> None:
    """A call that was erased while the critic read it leaves no row."""
    kept = select(calls.c.id).where(calls.c.id.in_(readings), calls.c.status != "erased")
    for call_id in await lifecycle.connection.scalars(kept.order_by(calls.c.id).with_for_update(read=True)):
        reading = readings[call_id]
        await lifecycle.connection.execute(
            insert(step_reports).values(
                step_id=step_id,
                call_id=call_id,
                through_seq=reading.state.seq,
                score=reading.score,
                score_source=reading.source,
            )
        )


def _sentence(cause: str) -> str:
    return f"{cause[0].upper()}{cause[1:].rstrip('.')}."
