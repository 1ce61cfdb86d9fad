"""An agent's call lists, and the account's do-not-call list."""

from typing import Annotated, Any
from uuid import UUID

from fastapi import APIRouter, Depends, Query, Request, Response
from pydantic import Field

from console.builder.shared import AGENT, ROWS, Built, Rows, talking_model
from console.frame import live
from console.frame.page import PageDep
from console.frame.query import Filters
from control_plane.agents.agent import Agent
from control_plane.campaigns import routes as api
from control_plane.campaigns.plan import Plan
from control_plane.campaigns.store import LAST_POSITION, CampaignStore, ContactStatus, Outcome
from control_plane.campaigns.views import CampaignView
from control_plane.node import Node
from control_plane.telephony.errors import NotSetUp
from control_plane.telephony.numbers import sending_number
from control_plane.web.dependencies import NodeDep, found
from control_plane.web.problems import Problem

router = APIRouter(prefix=AGENT + "/lists")

_PAUSE_SECONDS = 1.0


class Contacts(Filters):
    status: ContactStatus | None = None
    outcome: Outcome | None = None
    cursor: int = Field(default=0, ge=0, le=LAST_POSITION)


class LookUp(Filters):
    phone: str | None = None


async def _own_list(agent: Built, store: api.Store, list_id: UUID) -> CampaignView:
    campaign = await api.get_campaign(store, list_id)
    return found(campaign if campaign.agent_id == agent.id else None, "call list")


OwnList = Annotated[CampaignView, Depends(_own_list)]
Wanted = Annotated[Contacts, Query()]


@router.get("")
async def show_lists(page: PageDep, agent: Built, store: api.Store, rows: Rows) -> Response:
    listed = await api.list_campaigns(store, rows, agent.id)
    return await page.show("builder/lists.html", agent=agent, listed=listed)


@router.get("/new")
async def new_list(page: PageDep, agent: Built) -> Response:
    return await page.show("builder/new_list.html", agent=agent, plan=Plan(name="New"))


@router.get("/do-not-call")
async def show_do_not_call(
    page: PageDep, agent: Built, barred: api.DoNotCall, rows: Rows, wanted: Annotated[LookUp, Query()]
) -> Response:
    try:
        listed = await api.get_do_not_call_list(barred, rows, wanted.phone)
    except Problem:
        listed = None
    return await page.show("builder/do_not_call.html", agent=agent, listed=listed, phone=wanted.phone)


@router.get("/{list_id}")
async def show_list(
    page: PageDep, node: NodeDep, agent: Built, store: api.Store, campaign: OwnList, wanted: Wanted
) -> Response:
    shown = await _progress(node, agent, store, campaign, wanted)
    return await page.show("builder/list.html", talker=talking_model(node, agent), **shown)


@router.get("/{list_id}/live")
async def follow_list(
    request: Request,
    page: PageDep,
    node: NodeDep,
    agent: Built,
    store: api.Store,
    campaign: OwnList,
    wanted: Wanted,
) -> Response:
    async def probe() -> object:
        row = await store.get(campaign.id)
        return row.status, row.detail, row.plan, await store.tallies([row])

    async def regions() -> list[str]:
        shown = await _progress(node, agent, store, await api.get_campaign(store, campaign.id), wanted)
        return [await page.render(f"builder/list_{part}.html", **shown) for part in ("progress", "contacts")]

    return live.stream(request, live.Subject(("call list", campaign.id), probe, _PAUSE_SECONDS), regions)


async def _progress(
    node: Node, agent: Agent, store: CampaignStore, campaign: CampaignView, wanted: Contacts
) -> dict[str, Any]:
    contacts = await api.list_contacts(store, campaign.id, wanted.status, wanted.outcome, wanted.cursor, ROWS)
    try:
        number = await sending_number(node, agent)
    except NotSetUp:
        number = None
    return {"agent": agent, "campaign": campaign, "contacts": contacts, "wanted": wanted, "number": number}
