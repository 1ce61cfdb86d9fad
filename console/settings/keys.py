from datetime import UTC, datetime, timedelta

from fastapi import APIRouter, Response

from console.frame.page import PageDep
from control_plane.accounts.keys import last_admin_key
from control_plane.accounts.routes import OwnKeys, list_keys
from control_plane.accounts.scopes import POWERS
from control_plane.web.dependencies import Holder, PagingDep

router = APIRouter()

_LIFETIMES = {"In a day": 1, "In a week": 7, "In 30 days": 30, "In 90 days": 90, "In a year": 365}


@router.get("")
async def show_keys(page: PageDep, keys: OwnKeys, holder: Holder, paging: PagingDep) -> Response:
    if not holder.may("admin"):
        return await page.show("settings/own_key.html", powers=POWERS)
    ends = {datetime.now(UTC) + timedelta(days=days): label for label, days in _LIFETIMES.items()}
    return await page.show(
        "settings/keys.html",
        keys=await list_keys(keys, holder, paging),
        last_admin_key=last_admin_key(await keys.active()),
        powers=POWERS,
        expiries=[
            (end.isoformat(), label) for end, label in ends.items() if end <= (holder.expires_at or end)
        ],
    )
