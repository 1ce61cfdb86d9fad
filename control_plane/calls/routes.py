"""/v1/calls"""

from datetime import datetime
from typing import Annotated, Any, Literal
from uuid import UUID

from fastapi import APIRouter, Depends, Query
from pydantic import BaseModel

from control_plane.calls.store import CallFilter, CallRow, CallStore
from control_plane.calls.views import CallDetail, CallSummary, EventView, call_detail, event_view
from control_plane.log.reader import read_events
from control_plane.paging import Position
from control_plane.web.bodies import JsonRoute
from control_plane.web.dependencies import AccountId, NodeDep, Page, PagingDep, found

router = APIRouter(prefix="/v1/calls", tags=["calls"], route_class=JsonRoute)

Text = Annotated[str | None, Query(pattern=r"^[^\x00]*$")]
After = Annotated[int, Query(ge=0, lt=2**62)]


async def _store(node: NodeDep, account_id: AccountId) -> CallStore:
    return CallStore(node.database, account_id)


Store = Annotated[CallStore, Depends(_store)]


async def _own_call(store: Store, call_id: UUID) -> CallRow:
    return found(await store.get(call_id), "call")


OwnCall = Annotated[CallRow, Depends(_own_call)]


class RawView(BaseModel):
    received_at: datetime
    after_seq: int
    channel: str
    direction: str
    message: Any


@router.get("")
async def list_calls(
    store: Store,
    paging: PagingDep,
    agent: UUID | None = None,
    provider_call_id: Text = None,
    status: Literal["live", "ended"] | None = None,
    finding: Text = None,
    needs_call_back: bool | None = None,
    test: bool = False,
) -> Page[CallSummary]:
    wanted = CallFilter(agent, provider_call_id, status, finding, needs_call_back, test)
    rows = await store.page(wanted, paging.after, paging.limit + 1)
    return paging.page(rows, lambda row: Position(row.created_at, row.id), CallSummary.model_validate)


@router.get("/{call_id}")
async def get_call(node: NodeDep, call: OwnCall) -> CallDetail:
    return call_detail(call, await node.log.state(call.id, at_least=call.last_seq))


@router.get("/{call_id}/events")
async def list_events(
    node: NodeDep, call: OwnCall, cursor: After = 0, limit: Annotated[int, Query(ge=1, le=1000)] = 1000
) -> Page[EventView]:
    """The log, oldest first."""
    stored = await read_events(node.database, call.id, cursor, limit + 1)
    next_cursor = str(stored[limit - 1].seq) if len(stored) > limit else None
    return Page(data=[event_view(each) for each in stored[:limit]], next_cursor=next_cursor)


@router.get("/{call_id}/raw")
async def list_raw_input(
    store: Store, call: OwnCall, cursor: After = 0, limit: Annotated[int, Query(ge=1, le=100)] = 50
) -> Page[RawView]:
    """The messages as they came, less credentials, audio and card numbers."""
    inputs = await store.raw_input(call, cursor, limit + 1)
    return Page(
        data=[
            RawView(
                received_at=each.received_at,
                after_seq=each.after_seq,
                channel=each.message.channel,
                direction=each.message.direction,
                message=each.message.body,
            )
            for each in inputs[:limit]
        ],
        next_cursor=str(inputs[limit - 1].id) if len(inputs) > limit else None,
    )


@router.delete("/{call_id}", status_code=204)
async def erase_call(node: NodeDep, store: Store, call: OwnCall) -> None:
    """Erase the call's events, raw input and report for good."""
    await store.erase(call.id)
    node.log.forget(call.id)
