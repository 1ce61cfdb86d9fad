"""/metrics. They cover every account, so they take the operator's token and no account's key."""

import asyncio

from fastapi import APIRouter, Depends, Request, Response

from adapters.signatures import same
from control_plane.observability.exposition import Page
from control_plane.web.dependencies import NodeDep
from control_plane.web.problems import Problem


async def _operator(request: Request, node: NodeDep) -> None:
    if (token := node.settings.metrics_token) is None:
        raise Problem(404, "metrics are off: set SIDECAR_METRICS_TOKEN on the server")
    scheme, _, given = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not same(given.strip(), token.get_secret_value()):
        raise Problem(401, "send SIDECAR_METRICS_TOKEN as a bearer token", {"WWW-Authenticate": "Bearer"})


router = APIRouter(prefix="/metrics", include_in_schema=False, dependencies=[Depends(_operator)])


@router.get("")
async def all_metrics(node: NodeDep) -> Response:
    page = Page()
    page.add_this_node()
    await page.add_shared(node.database)
    return await _reply(page)


@router.get("/node")
async def node_metrics() -> Response:
    page = Page()
    page.add_this_node()
    return await _reply(page)


@router.get("/shared")
async def shared_metrics(node: NodeDep) -> Response:
    page = Page()
    await page.add_shared(node.database)
    return await _reply(page)


async def _reply(page: Page) -> Response:
    # Thousands of lines take long enough to delay a whisper.
    return Response(await asyncio.to_thread(page.text), media_type="text/plain; version=0.0.4")
