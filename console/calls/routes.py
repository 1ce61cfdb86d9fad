"""/console/calls"""

from dataclasses import replace
from typing import Annotated
from urllib.parse import urlencode
from uuid import UUID

from fastapi import APIRouter, Query, Request, Response

from console.calls.filters import ListFilters, in_the_api
from console.calls.following import FirstPage, with_newcomers
from console.frame import live
from console.frame.page import PageDep
from console.frame.query import Filters, RosterDep
from console.frame.words import FINDINGS
from control_plane.calls.listing import page_of
from control_plane.calls.routes import Store
from control_plane.grading.routes import check_agent
from control_plane.limits import MAX_IMPORT_BYTES
from control_plane.web.dependencies import AccountId, NodeDep, Paging, PagingDep

router = APIRouter(prefix="/console/calls")

_PAGE_SIZE = 50
_OTHER_FINDINGS = sorted({*FINDINGS, "wrong_availability", "wrong_price"} - {"unbacked_claim"})

Chosen = Annotated[ListFilters, Query()]


class UploadFilters(Filters):
    agent: UUID | None = None


@router.get("")
async def list_calls(
    page: PageDep,
    node: NodeDep,
    account_id: AccountId,
    store: Store,
    roster: RosterDep,
    paging: PagingDep,
    chosen: Chosen,
) -> Response:
    if chosen.agent not in roster.agents:
        await check_agent(node, account_id, chosen.agent)
    wanted = chosen.wanted(page.zone)
    return await page.show(
        "calls/list.html",
        calls=await page_of(store, wanted, replace(paging, limit=_PAGE_SIZE)),
        chosen=chosen,
        roster=roster,
        is_first_page=paging.after is None,
        export_query=urlencode(in_the_api(wanted)),
        finding_kinds=_OTHER_FINDINGS,
    )


@router.get("/live")
async def follow_calls(
    request: Request,
    page: PageDep,
    node: NodeDep,
    account_id: AccountId,
    store: Store,
    roster: RosterDep,
    chosen: Chosen,
) -> Response:
    wanted = chosen.wanted(page.zone)
    first_page = FirstPage(node.database, account_id, wanted, _PAGE_SIZE + 1)

    async def regions() -> list[str]:
        calls = await page_of(store, wanted, Paging(None, _PAGE_SIZE), await first_page.rows())
        known = await with_newcomers(node, roster, calls.data)
        return [
            await page.render(
                "calls/results.html", calls=calls, chosen=chosen, roster=known, is_first_page=True
            )
        ]

    return live.stream(request, await first_page.start(), regions)


@router.get("/upload")
async def upload_form(
    page: PageDep, roster: RosterDep, chosen: Annotated[UploadFilters, Query()]
) -> Response:
    return await page.show(
        "calls/upload.html", roster=roster, agent=roster.chosen(chosen.agent), most_bytes=MAX_IMPORT_BYTES
    )
