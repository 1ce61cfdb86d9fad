"""/console/calls/{id}"""

from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response
from pydantic import Field

from console.call.event_names import name_of
from console.call.heading import HeadingDep
from console.call.history import history_of
from console.call.view import Viewpoint, view_of
from console.call.watching import Watching
from console.frame import live
from console.frame.page import PageDep
from console.frame.policy import content_policy
from console.frame.query import Filters
from control_plane.calls.routes import OwnCall, Store, list_raw_input
from control_plane.calls.views import event_view
from control_plane.log.reader import read_events
from control_plane.test_calls.authoring import suite_from_call
from control_plane.web.dependencies import NodeDep

router = APIRouter(prefix="/console/calls/{call_id}")

_EVENTS_IN_A_PAGE = 100
_MESSAGES_IN_A_PAGE = 25


class LogPage(Filters):
    show: Literal["log", "input"] = "log"
    cursor: Annotated[int, Field(ge=0, lt=2**62)] = 0


@router.get("")
async def show_call(
    node: NodeDep, page: PageDep, heading: HeadingDep, viewpoint: Annotated[Viewpoint, Query()]
) -> Response:
    view = await view_of(heading, history_of(node.database, heading.call.id), viewpoint)
    response = await page.show("call/page.html", heading=heading, view=view)
    if view.recording is not None:
        response.headers["Content-Security-Policy"] = content_policy(view.recording.origin)
    return response


@router.get("/live")
async def watch_call(
    request: Request,
    node: NodeDep,
    page: PageDep,
    heading: HeadingDep,
    viewpoint: Annotated[Viewpoint, Query()],
) -> Response:
    watching = Watching(node, page, heading, viewpoint.around)
    return live.stream(request, watching.subject, watching.regions)


@router.get("/events")
async def show_events(
    node: NodeDep, page: PageDep, store: Store, heading: HeadingDep, wanted: Annotated[LogPage, Query()]
) -> Response:
    if wanted.show == "input":
        messages = await list_raw_input(store, heading.call, wanted.cursor, _MESSAGES_IN_A_PAGE)
        return await page.show("call/input.html", heading=heading, messages=messages)
    stored = await read_events(node.database, heading.call.id, wanted.cursor, _EVENTS_IN_A_PAGE)
    return await page.show(
        "call/log.html",
        heading=heading,
        events=((event_view(each), name_of(each.event)) for each in stored),
        next_cursor=stored[-1].seq if stored and stored[-1].seq < heading.state.seq else None,
    )


@router.get("/scenario")
async def download_scenario(node: NodeDep, call: OwnCall) -> Response:
    """The API gives the file as one field of its answer."""
    written = await suite_from_call(node, call)
    headers = {"Content-Disposition": f'attachment; filename="scenario-{call.id.hex[:8]}.yaml"'}
    return Response(written.yaml, media_type="application/yaml", headers=headers)
