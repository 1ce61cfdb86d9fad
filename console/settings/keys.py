from fastapi import APIRouter, Response

from console.frame.page import PageDep
from control_plane.accounts.routes import OwnKeys, list_keys
from control_plane.web.dependencies import Holder, PagingDep

router = APIRouter()


@router.get("")
async def show_keys(page: PageDep, keys: OwnKeys, holder: Holder, paging: PagingDep) -> Response:
    listed = await list_keys(keys, holder, paging)
    return await page.show("settings/keys.html", keys=listed, active_count=len(await keys.active_ids()))
