"""Erasing a caller, and exporting the account. The number is only ever in the body of a request."""

from fastapi import APIRouter, Response

from console.frame.page import PageDep
from control_plane.erasure.routes import ErasureWish, caller_in
from control_plane.web.bodies import JsonRoute
from control_plane.web.dependencies import AccountId, NodeDep

router = APIRouter(route_class=JsonRoute)


@router.get("/data")
async def show_data(page: PageDep) -> Response:
    return await page.show("settings/data.html")


@router.post("/data/preview")
async def review_erasure(page: PageDep, node: NodeDep, account_id: AccountId, wish: ErasureWish) -> Response:
    caller = await caller_in(node, account_id, wish)
    return await page.show(
        "settings/data_review.html", wish=wish, number=caller.number.e164, erasure=await caller.preview()
    )
