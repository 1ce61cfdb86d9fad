import asyncio
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Annotated, NamedTuple
from uuid import UUID

from fastapi import APIRouter, Query, Response

from console.frame.page import PageDep
from console.frame.query import Day, Filters, RosterDep
from console.frame.scales import round_top
from control_plane.agents.agent import Agent
from control_plane.node import Node
from control_plane.usage.caps import Spent, daily_cap_reached, spent_today
from control_plane.usage.report import Readings, Sums, read_usage
from control_plane.usage.routes import period
from control_plane.web.dependencies import AccountId, NodeDep
from control_plane.web.problems import Problem

router = APIRouter()

_MOST_AGENTS = 50


class Wanted(Filters):
    agent: UUID | None = None
    since: Day | None = None
    until: Day | None = None
    test: bool = False


@dataclass(frozen=True)
class Breakdown:
    """`days` is the whole period in order, with None where nothing was used. The dearest agent is first."""

    total: Sums
    days: list[tuple[date, Sums | None]]
    agents: list[tuple[UUID, Sums]]


class Allowance(NamedTuple):
    agent: Agent
    spent: Spent
    is_reached: bool


@router.get("/usage")
async def show_usage(
    page: PageDep, node: NodeDep, account_id: AccountId, roster: RosterDep, wanted: Annotated[Wanted, Query()]
) -> Response:
    chosen = roster.chosen(wanted.agent)
    try:
        (since, until), refusal = period(wanted.since, wanted.until), None
    except Problem as problem:
        (since, until), refusal = period(None, None), problem.detail.removeprefix("since: ")
        if wanted.since is not None and wanted.since > (wanted.until or until):
            refusal = "the first day is after the last"
    readings = await read_usage(node.database, account_id, wanted.agent, since, until, is_test=wanted.test)
    return await page.show(
        "settings/usage.html",
        wanted=wanted,
        since=since,
        until=until,
        refusal=refusal,
        roster=roster,
        usage=await asyncio.to_thread(_break_down, readings),
        allowances=await _allowances(node, [chosen] if chosen else list(roster.agents.values())),
        most_agents=_MOST_AGENTS,
        round_top=round_top,
    )


def _break_down(readings: Readings) -> Breakdown:
    by_day = readings.by("day")
    days = (readings.since + timedelta(n) for n in range((readings.until - readings.since).days + 1))
    agents = [(agent_id, sums) for (agent_id,), sums in readings.by("agent_id").items()]
    agents.sort(key=lambda each: (each[1].known_cost, each[1].supervised_seconds), reverse=True)
    return Breakdown(readings.total(), [(day, by_day.get((day,))) for day in days], agents)


async def _allowances(node: Node, agents: list[Agent]) -> list[Allowance]:
    """Those that have reached a cap come first, and then those that have spent most."""
    spent = await spent_today(node.database, (agent.id for agent in agents))
    allowances = [
        Allowance(
            agent, spent[agent.id], daily_cap_reached(agent.definition.caps, spent[agent.id]) is not None
        )
        for agent in agents
    ]
    return sorted(allowances, key=lambda each: (each.is_reached, each.spent), reverse=True)
