"""An agent's numbers and phone calls, and the Twilio account behind them."""

from dataclasses import dataclass
from typing import Annotated
from uuid import uuid4

from fastapi import APIRouter, Query, Request, Response
from pydantic import ValidationError

from console.builder.shared import AGENT, Built, talking_model
from console.frame import live
from console.frame.page import PageDep
from console.frame.query import Filters, RosterDep
from control_plane.agents.agent import Agent
from control_plane.node import Node
from control_plane.telephony import routes as api
from control_plane.telephony.addresses import check_reachable
from control_plane.telephony.errors import NotSetUp, PhoneError
from control_plane.web.dependencies import NodeDep, Paging

router = APIRouter(prefix=AGENT + "/phone")

_MOST_NUMBERS = 200
_RECENT_CALLS = Paging(None, 10)
_PAUSE_SECONDS = 1.0
_RULES = {
    "country": "the country is two letters, such as US",
    "area_code": "an area code is three digits, from 200 to 999",
    "contains": "give 2 to 16 digits or letters to look for, with * for any one",
}


class Search(Filters):
    country: str | None = None
    area_code: str | None = None
    contains: str | None = None


@dataclass(frozen=True)
class Found:
    offers: list[api.Offer]
    refusal: str | None = None


@router.get("")
async def show_phone(
    page: PageDep, node: NodeDep, agent: Built, roster: RosterDep, search: Annotated[Search, Query()]
) -> Response:
    return await page.show(
        "builder/phone.html",
        agent=agent,
        roster=roster,
        account=await api.get_phone_account(node, agent.account_id),
        numbers=await api.list_numbers(node, agent.account_id, Paging(None, _MOST_NUMBERS)),
        search=search,
        found=await _found(node, agent, search) if search.country else None,
        recent=await _recent(node, agent),
        is_reachable=_is_reachable(node),
        talker=talking_model(node, agent),
        new_key=uuid4,
    )


@router.get("/live")
async def follow_calls(request: Request, page: PageDep, node: NodeDep, agent: Built) -> Response:
    async def regions() -> list[str]:
        return [await page.render("builder/phone_calls.html", agent=agent, recent=await _recent(node, agent))]

    subject = live.Subject(("phone calls", agent.id), lambda: _recent(node, agent), _PAUSE_SECONDS)
    return live.stream(request, subject, regions)


async def _recent(node: Node, agent: Agent) -> list[api.PhoneCallView]:
    return (await api.list_phone_calls(node, agent.account_id, _RECENT_CALLS, agent.id)).data


async def _found(node: Node, agent: Agent, search: Search) -> Found:
    try:
        wanted = api.NumberSearch.model_validate(search.model_dump(exclude_none=True))
    except ValidationError as error:
        return Found([], _RULES[str(error.errors()[0]["loc"][0])])
    try:
        return Found((await api.search_numbers(node, agent.account_id, wanted)).data)
    except PhoneError as error:
        return Found([], error.detail)


def _is_reachable(node: Node) -> bool:
    try:
        check_reachable(node.settings)
    except NotSetUp:
        return False
    return True
