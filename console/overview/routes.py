"""/console"""

import asyncio
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Annotated, Any, Literal
from uuid import UUID

from fastapi import APIRouter, Depends, Query, Request, Response

from console.calls.following import with_newcomers
from console.frame import live
from console.frame.page import PageDep
from console.frame.query import Filters, RosterDep, end_of, start_of
from console.overview.switched_off import lacks_of
from control_plane.calls.filters import CallFilter
from control_plane.calls.listing import ListedCall
from control_plane.calls.pulse import pulse
from control_plane.calls.routes import Store
from control_plane.overview.figures import figures_of
from control_plane.paging import Position
from control_plane.usage.report import read_usage
from control_plane.web.dependencies import AccountId, NodeDep

router = APIRouter(prefix="/console")

_PERIODS = {
    "1": "Today",
    "7": "Last 7 days",
    "14": "Last 14 days",
    "30": "Last 30 days",
    "90": "Last 90 days",
}
_CALL_BACKS_SHOWN = 10
_UNDO_FOR = timedelta(minutes=30)
# Each change has every call of the period counted again.
_PAUSE = 2.0


class OverviewFilters(Filters):
    days: Literal["1", "7", "14", "30", "90"] = "14"
    agent: UUID | None = None


class Overview:
    def __init__(
        self,
        page: PageDep,
        node: NodeDep,
        account_id: AccountId,
        store: Store,
        roster: RosterDep,
        chosen: Annotated[OverviewFilters, Query()],
    ) -> None:
        self._zone = page.zone
        self._node = node
        self._account_id = account_id
        self._store = store
        self._roster = roster
        self._chosen = chosen
        self._agent = roster.chosen(chosen.agent)

    async def values(self) -> dict[str, Any]:
        database, agent_id, now = self._node.database, self._chosen.agent, datetime.now(UTC)
        today = now.astimezone(self._zone).date()
        days = [today - timedelta(days=ago) for ago in reversed(range(int(self._chosen.days)))]
        edges = [*(start_of(day, self._zone) for day in days), end_of(today, self._zone)]
        usage = await read_usage(
            database, self._account_id, agent_id, edges[0].date(), now.date(), is_test=False
        )
        agents = [self._agent] if self._agent else list(self._roster.agents.values())
        call_backs = await self._call_backs(now)
        return {
            "chosen": self._chosen,
            "periods": _PERIODS,
            "roster": await with_newcomers(self._node, self._roster, call_backs),
            "days": days,
            "figures": await figures_of(database, self._account_id, agent_id, edges),
            "spent": await asyncio.to_thread(usage.total),
            "spent_since": usage.since,
            "call_backs": call_backs,
            "lacks": await lacks_of(self._node, self._account_id, agents),
        }

    async def _call_backs(self, now: datetime) -> list[ListedCall]:
        """One that was just marked done keeps its place for a while, so that the mark can be undone."""
        agent_id = self._chosen.agent
        waiting = await self._store.page(
            CallFilter(agent=agent_id, call_back="open"), None, _CALL_BACKS_SHOWN
        )
        done = await self._store.called_back_since(now - _UNDO_FOR, agent_id, _CALL_BACKS_SHOWN // 2)
        rows = {row.id: row for row in (*waiting, *done)}.values()
        return [ListedCall.model_validate(row) for row in sorted(rows, key=Position.of, reverse=True)]


OverviewDep = Annotated[Overview, Depends()]


@router.get("")
async def show_overview(page: PageDep, overview: OverviewDep) -> Response:
    return await page.show("overview/page.html", **await overview.values())


@router.get("/live")
async def follow_overview(
    request: Request, page: PageDep, node: NodeDep, account_id: AccountId, overview: OverviewDep
) -> Response:
    async def regions() -> list[str]:
        return [await page.render("overview/body.html", **await overview.values())]

    subject = live.Subject(("overview", account_id), partial(pulse, node.database, account_id), _PAUSE)
    return live.stream(request, subject, regions)
