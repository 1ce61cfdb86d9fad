"""The list of agents, and connecting a new one."""

from fastapi import APIRouter, Response
from fastapi.responses import RedirectResponse

from adapters.registry import ADAPTERS
from console.agents import connection, history, settings
from console.agents.platforms import abilities_of, option_fields
from console.frame.page import PageDep
from control_plane.agents.activity import activity_of
from control_plane.paging import Position
from control_plane.web.dependencies import AccountId, NodeDep, OwnAgent, Paging, PagingDep, found

router = APIRouter(prefix="/console/agents")

_AGENTS_A_PAGE = 50
_TO_CONNECT = {name: each for name, each in ADAPTERS.items() if not each.capabilities.runs_conversation}


@router.get("")
async def list_agents(page: PageDep, node: NodeDep, account_id: AccountId, paging: PagingDep) -> Response:
    fetched = await node.agents.page(account_id, paging.after, _AGENTS_A_PAGE + 1)
    listed = Paging(paging.after, _AGENTS_A_PAGE).page(fetched, Position.of, lambda agent: agent)
    activity = await activity_of(node.database, [agent.id for agent in listed.data])
    return await page.show("agents/list.html", listed=listed, activity=activity)


@router.get("/new")
async def connect_platform(page: PageDep, platform: str = "") -> Response:
    if not platform:
        choices = [(adapter, abilities_of(adapter)) for adapter in _TO_CONNECT.values()]
        return await page.show("agents/choose.html", choices=choices)
    adapter = found(_TO_CONNECT.get(platform), "platform")
    return await page.show(
        "agents/new.html", adapter=adapter, abilities=abilities_of(adapter), options=option_fields(adapter)
    )


@router.get("/{agent_id}")
async def open_agent(agent: OwnAgent) -> Response:
    tab = "stages" if agent.adapter.capabilities.runs_conversation else "connection"
    return RedirectResponse(f"/console/agents/{agent.id}/{tab}", 303)


for _tab in (connection, settings, history):
    router.include_router(_tab.router, prefix="/{agent_id}")
