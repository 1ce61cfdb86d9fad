"""The list of agents, and each one's directive: where it stands, its history, its critic and its settings."""

from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Query, Request, Response

from console.directives import versions
from console.directives.standing import now_of
from console.frame import live
from console.frame.page import PageDep
from console.frame.query import RosterDep
from control_plane.directives import routes as api
from control_plane.directives.optimizing import obstacle_to_a_step
from control_plane.directives.settings import MAX_DIRECTIVE_CHARACTERS
from control_plane.directives.store import count_waiting
from control_plane.web.dependencies import NodeDep, OwnAgent, PagingDep, found

router = APIRouter(prefix="/console/directives")
router.include_router(versions.router)

_AGENTS_A_PAGE = 100


@router.get("")
async def show_agents(
    node: NodeDep, page: PageDep, roster: RosterDep, cursor: Annotated[int, Query(ge=0)] = 0
) -> Response:
    end = cursor + _AGENTS_A_PAGE
    agents = list(roster.agents.values())[cursor:end]
    return await page.show(
        "directives/agents.html",
        agents=agents,
        waiting=await count_waiting(node.database, [agent.id for agent in agents]),
        next_cursor=end if end < len(roster.agents) else None,
    )


@router.get("/{agent_id}")
async def show_now(node: NodeDep, page: PageDep, agent: OwnAgent) -> Response:
    return await page.show("directives/now.html", agent=agent, now=await now_of(node, agent))


@router.get("/{agent_id}/live")
async def follow_now(
    request: Request, node: NodeDep, page: PageDep, agent: OwnAgent, store: api.Store
) -> Response:
    async def regions() -> list[str]:
        latest = found(await node.agents.get(agent.account_id, agent.id), "agent")
        return [await page.render("directives/now_region.html", agent=latest, now=await now_of(node, latest))]

    return live.stream(request, live.Subject(("directive", agent.id), store.pulse, 0.5), regions)


@router.get("/{agent_id}/history")
async def show_history(page: PageDep, agent: OwnAgent, store: api.Store, paging: PagingDep) -> Response:
    changes = await api.list_history(store, paging)
    return await page.show("directives/history.html", agent=agent, changes=changes)


@router.get("/{agent_id}/steps")
async def show_steps(
    node: NodeDep, page: PageDep, agent: OwnAgent, store: api.Store, paging: PagingDep
) -> Response:
    return await page.show(
        "directives/steps.html",
        agent=agent,
        steps=await api.list_steps(store, paging),
        obstacle=await obstacle_to_a_step(node, agent),
    )


@router.get("/{agent_id}/steps/{step_id}")
async def show_step(page: PageDep, agent: OwnAgent, store: api.Store, step_id: UUID) -> Response:
    step = found(await store.step(step_id), "step")
    reports = await store.reports_read(step_id)
    return await page.show("directives/step.html", agent=agent, step=step, reports=reports)


@router.get("/{agent_id}/settings")
async def show_settings(page: PageDep, agent: OwnAgent) -> Response:
    return await page.show("directives/settings.html", agent=agent, most_characters=MAX_DIRECTIVE_CHARACTERS)
