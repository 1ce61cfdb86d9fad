from typing import Annotated

from fastapi import APIRouter, Query, Response

from console.frame.page import PageDep
from console.frame.query import Filters
from control_plane.retention.policy import MOST_DAYS, Days
from control_plane.retention.routes import Store

router = APIRouter()


class Choice(Filters):
    days: Days | None = None


@router.get("/retention")
async def show_retention(page: PageDep, store: Store, choice: Annotated[Choice, Query()]) -> Response:
    return await page.show(
        "settings/retention.html",
        rule=await store.get(),
        preview=None if choice.days is None else await store.preview(choice.days),
        most_days=MOST_DAYS,
    )
