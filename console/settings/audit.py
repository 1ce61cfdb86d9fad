from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Query, Response

from console.frame.page import PageDep
from console.frame.query import Day, Filters, end_of, start_of
from control_plane.accounts.routes import OwnKeys
from control_plane.audit_trail.entries import Kind, Outcome
from control_plane.audit_trail.recent import REPEAT_SECONDS
from control_plane.audit_trail.routes import conditions, list_audit_entries
from control_plane.web.dependencies import AccountId, NodeDep, PagingDep

router = APIRouter()

_MOST_KEYS = 200


class Choice(Filters):
    key: UUID | None = None
    target: UUID | None = None
    kind: Kind | None = None
    outcome: Outcome | None = None
    since: Day | None = None
    until: Day | None = None


@router.get("/audit")
async def show_audit_record(
    page: PageDep,
    node: NodeDep,
    account_id: AccountId,
    keys: OwnKeys,
    paging: PagingDep,
    chosen: Annotated[Choice, Query()],
) -> Response:
    wanted = await conditions(
        **chosen.model_dump(exclude={"since", "until"}),
        since=start_of(chosen.since, page.zone) if chosen.since else None,
        until=end_of(chosen.until, page.zone) if chosen.until else None,
    )
    return await page.show(
        "settings/audit.html",
        entries=await list_audit_entries(node, account_id, wanted, paging),
        chosen=chosen,
        is_filtered=bool(wanted),
        keys=[(key.id, f"{key.name} (…{key.last_four})") for key in await keys.page(None, _MOST_KEYS)],
        days_kept=node.settings.audit_days,
        repeat_minutes=REPEAT_SECONDS // 60,
    )
