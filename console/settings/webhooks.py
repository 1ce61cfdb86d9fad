from dataclasses import replace
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response

from console.frame import live
from console.frame.page import PageDep
from console.frame.query import Filters, RosterDep
from control_plane.notifications.endpoint import Options
from control_plane.notifications.endpoint_store import MOST_ENDPOINTS
from control_plane.notifications.message import DELIVERIES_KEPT, MessageType
from control_plane.notifications.outbox import Status
from control_plane.notifications.routes import OwnEndpoint, Store, list_deliveries
from control_plane.notifications.views import webhook_view
from control_plane.web.dependencies import NodeDep, PagingDep, found

router = APIRouter(prefix="/webhooks")

_MOST_DELIVERIES = 25
_PAUSE_SECONDS = 1.0


class Wanted(Filters):
    status: Status | None = None
    type: MessageType | None = None


@router.get("")
async def show_webhooks(page: PageDep, store: Store, roster: RosterDep) -> Response:
    return await page.show(
        "settings/webhooks.html",
        webhooks=[webhook_view(endpoint) for endpoint in await store.page(None, MOST_ENDPOINTS)],
        most=MOST_ENDPOINTS,
        defaults=Options(),
        roster=roster,
    )


@router.get("/{webhook_id}")
async def show_webhook(
    page: PageDep,
    node: NodeDep,
    store: Store,
    endpoint: OwnEndpoint,
    roster: RosterDep,
    paging: PagingDep,
    wanted: Annotated[Wanted, Query()],
) -> Response:
    """The page follows its own address, so that the links in what is sent again keep its filters."""
    paging = replace(paging, limit=min(paging.limit, _MOST_DELIVERIES))

    async def current() -> dict[str, Any]:
        now = found(await store.get(endpoint.id), "webhook")
        return {
            "webhook": webhook_view(now),
            "deliveries": await list_deliveries(node, now, paging, wanted.status, wanted.type),
            "wanted": wanted,
            "days_kept": DELIVERIES_KEPT.days,
        }

    async def regions() -> list[str]:
        values = await current()
        return [
            await page.render(f"settings/webhook_{part}.html", **values) for part in ("health", "deliveries")
        ]

    if page.request.headers.get("accept") == "text/event-stream":
        key = ("webhook", endpoint.id, paging, wanted.status, wanted.type)
        return live.stream(page.request, live.Subject(key, current, _PAUSE_SECONDS), regions)
    return await page.show("settings/webhook.html", roster=roster, **await current())
