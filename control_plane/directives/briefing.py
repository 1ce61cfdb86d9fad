"""Gathering what the critic is to read."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from uuid import UUID

from sqlalchemy import ColumnElement, func, select

from control_plane.agents.agent import Agent
from control_plane.agents.model_view import model_view
from control_plane.directives.store import DirectiveStore
from control_plane.directives.tables import directives, trials
from control_plane.grading.standing_grade import grade_of
from control_plane.log.call_log import Erased
from control_plane.node import Node
from control_plane.paging import newest_first
from control_plane.storage.tables import calls
from optimizer.attention import Graded
from optimizer.brief import Brief, Earlier, Reading

_RECENT_CALLS = 500
_RECENT_VERSIONS = 200


def brief_of(agent: Agent) -> Brief:
    definition = agent.definition
    script = definition.conversation
    prompts = [script.prompt, *(stage.prompt for stage in script.stages)] if script else []
    return Brief(
        name=definition.name,
        max_characters=definition.directive.max_characters,
        metric=definition.directive.metric,
        objective=definition.objective,
        criteria=tuple(
            ": ".join(filter(None, (each.name, each.description))) for each in definition.named_criteria()
        ),
        guardrails=tuple(definition.guardrails),
        instructions="\n".join(filter(None, (definition.preamble, *prompts))),
    )


async def earlier_directives(node: Node, agent: Agent) -> list[Earlier]:
    """Newest first."""
    store = DirectiveStore(node.database, agent)
    measured = await store.measured()
    tried = await store.page(trials, None, _RECENT_VERSIONS)
    verdicts = {trial.version: trial.reason for trial in reversed(tried)}
    found = [
        Earlier(row.version, row.text, row.status, measured.get(row.version), verdicts.get(row.version))
        for row in await store.page(directives, None, _RECENT_VERSIONS)
    ]
    return [*found, Earlier(None, "", "retired" if agent.standing.active else "active", measured.get(None))]


async def recent_grades(node: Node, agent: Agent) -> list[Graded]:
    query = select(calls.c.id, calls.c.score, calls.c.score_source).where(*_readable(agent))
    async with node.database.transaction() as connection:
        rows = await connection.execute(newest_first(query, calls, None).limit(_RECENT_CALLS))
    return [Graded(row.id, row.score, row.score_source) for row in rows]


async def count_reports(node: Node, agent: Agent, since: datetime | None, most: int) -> int:
    query = select(calls.c.id).where(*_readable(agent))
    if since is not None:
        query = query.where(calls.c.created_at > since)
    async with node.database.transaction() as connection:
        return await connection.scalar(select(func.count()).select_from(query.limit(most).subquery())) or 0


async def readings_of(node: Node, agent: Agent, chosen: Sequence[Graded]) -> dict[UUID, Reading]:
    """Without any call that has since been erased, or sent back to the judge."""
    readings = {}
    for call in chosen:
        with suppress(Erased):
            state = await node.log.state(call.call_id)
            if (grade := grade_of(state)) is None:
                continue
            judgement = state.judging.judgement if grade.source == "judged" else None
            verdicts = {"overall": judgement.overall, **judgement.criteria} if judgement else {}
            view = await model_view(agent, call.call_id, state, node.vault)
            readings[call.call_id] = Reading(
                view.state,
                grade.score,
                grade.source,
                remarks=tuple(
                    f"{name}: {each.label}. {view.text(each.reason)}" for name, each in verdicts.items()
                ),
                cited=frozenset(turn for each in verdicts.values() for turn in each.turn_ids),
            )
    return readings


def _readable(agent: Agent) -> tuple[ColumnElement[bool], ...]:
    """A held-out call says nothing of how a directive does."""
    return (
        calls.c.agent_id == agent.id,
        calls.c.score.is_not(None),
        ~calls.c.is_test,
        calls.c.arm.is_distinct_from("holdout"),
    )
