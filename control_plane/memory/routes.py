"""/v1/calls/{id}/prompts"""

from typing import Annotated

from fastapi import APIRouter, Query

from control_plane.calls.routes import After, OwnCall
from control_plane.log.reader import read_events
from control_plane.memory.views import PromptView, prompt_view
from control_plane.web.bodies import JsonRoute
from control_plane.web.dependencies import NodeDep, Page
from reducer.events import PromptSent

router = APIRouter(prefix="/v1/calls", tags=["memory"], route_class=JsonRoute)


@router.get("/{call_id}/prompts")
async def list_prompts(
    node: NodeDep, call: OwnCall, cursor: After = 0, limit: Annotated[int, Query(ge=1, le=1000)] = 100
) -> Page[PromptView]:
    """What the proxy sent to the talking model for each request, oldest first."""
    sent: list[tuple[int, PromptSent]] = []
    while len(sent) <= limit and (page := await read_events(node.database, call.id, cursor)):
        sent += [(stored.seq, stored.event) for stored in page if isinstance(stored.event, PromptSent)]
        cursor = page[-1].seq
    ledger = (await node.log.state(call.id, at_least=max(cursor if sent else 0, call.last_seq))).ledger
    return Page(
        data=[prompt_view(seq, event.record, ledger) for seq, event in sent[:limit]],
        next_cursor=str(sent[limit - 1][0]) if len(sent) > limit else None,
    )
