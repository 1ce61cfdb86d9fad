"""An agent's Connection tab: how to connect it, and whether that has worked."""

from dataclasses import dataclass

from fastapi import APIRouter, Request, Response

from console.agents import steps
from console.frame import live
from console.frame.page import PageDep
from control_plane.agents.activity import Activity, activity_of
from control_plane.agents.agent import Agent
from control_plane.node import Node
from control_plane.refusals.store import Refusal, refusals_of
from control_plane.web.dependencies import NodeDep, OwnAgent, found

router = APIRouter(prefix="/connection")

_PAUSE_SECONDS = 0.5


@dataclass(frozen=True)
class Health:
    activity: Activity
    refusals: list[Refusal]
    unrecognised: dict[str, int]


@router.get("")
async def show_connection(page: PageDep, node: NodeDep, agent: OwnAgent, way: str = "") -> Response:
    guide, public_url = agent.adapter.guide, node.public_url
    chosen = found(next((each for each in guide.ways if way in ("", each.id)), None), "way to connect")
    return await page.show(
        "agents/connection.html",
        agent=agent,
        way=chosen,
        steps=[(step.text, steps.to_copy(agent, step, public_url)) for step in chosen.steps],
        lacking=steps.lacking(agent, chosen),
        command=guide.command and chosen is guide.ways[0] and steps.filled(agent, guide.command, public_url),
        urls={use: steps.url_of(agent, use, public_url) for use in steps.URL_NAMES},
        url_names=steps.URL_NAMES,
        public_url=public_url,
        address_fault=steps.address_fault(public_url),
        health=await _health(node, agent),
    )


@router.get("/live")
async def follow_connection(request: Request, page: PageDep, node: NodeDep, agent: OwnAgent) -> Response:
    async def latest() -> Agent:
        return found(await node.agents.get(agent.account_id, agent.id), "agent")

    async def probe() -> object:
        health = await _health(node, agent)
        # The state depends on the time too.
        return health, health.activity.state, (await latest()).version

    async def regions() -> list[str]:
        values = {"agent": await latest(), "health": await _health(node, agent), "url_names": steps.URL_NAMES}
        return [await page.render("agents/health.html", **values)]

    return live.stream(request, live.Subject(("connection", agent.id), probe, _PAUSE_SECONDS), regions)


async def _health(node: Node, agent: Agent) -> Health:
    return Health(
        (await activity_of(node.database, [agent.id]))[agent.id],
        await refusals_of(node.database, agent.id),
        await node.agents.unrecognised(agent),
    )
