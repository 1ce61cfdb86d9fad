"""An agent's tools, and the appointments and messages that they have left."""

from collections import defaultdict
from datetime import UTC, datetime
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response

from agent_factory.script import Script
from agent_factory.templates import template
from agent_factory.tools import specs
from agent_factory.tools.diary import Diary
from agent_factory.tools.settings import Sms
from console.builder.arguments import KINDS, plain_arguments
from console.builder.shared import AGENT, Built, Rows, parts_of, time_zones
from console.frame.page import PageDep
from console.frame.query import Day, Filters, start_of
from control_plane.factory_tools.book import Book
from control_plane.factory_tools.routes import list_appointments, list_messages
from control_plane.web.dependencies import NodeDep

router = APIRouter(prefix=AGENT + "/toolbox")


class Wanted(Filters):
    since: Day | None = None
    status: Literal["booked", "cancelled"] | None = None


@router.get("")
async def show_tools(page: PageDep, agent: Built) -> Response:
    script, toolbox = parts_of(agent)
    usual_diary = template("receptionist")["toolbox"]["appointments"] | {"timezone": str(page.zone)}
    return await page.show(
        "builder/toolbox.html",
        agent=agent,
        toolbox=toolbox,
        diary=toolbox.appointments or Diary.model_validate(usual_diary),
        sms=toolbox.sms or Sms(),
        enabled=list(specs(toolbox)),
        shared=script.shared_tools(specs(toolbox)),
        stages_of=_stages_by_tool(script),
        plain_arguments=plain_arguments,
        kinds=KINDS,
        zones=time_zones(),
    )


@router.get("/appointments")
async def show_appointments(
    page: PageDep, node: NodeDep, agent: Built, rows: Rows, wanted: Annotated[Wanted, Query()]
) -> Response:
    diary = parts_of(agent)[1].appointments
    if diary is None:
        return await page.show("builder/appointments.html", agent=agent, diary=None)
    since = wanted.since or datetime.now(UTC).astimezone(diary.zone).date()
    book = Book(node.database, agent, diary)
    listed = await list_appointments(book, diary, rows, start_of(since, diary.zone), None, wanted.status)
    return await page.show(
        "builder/appointments.html",
        agent=agent,
        diary=diary,
        listed=listed,
        since=since,
        status=wanted.status,
        services=[(each.name, each.name) for each in diary.services],
    )


@router.get("/messages")
async def show_messages(page: PageDep, node: NodeDep, agent: Built, rows: Rows) -> Response:
    listed = await list_messages(node, agent.account_id, rows, agent.id)
    return await page.show("builder/messages.html", agent=agent, listed=listed)


def _stages_by_tool(script: Script) -> dict[str, list[str]]:
    offering = defaultdict(list)
    for stage in script.stages:
        for tool in stage.tools:
            offering[tool].append(stage.name)
    return dict(offering)
