"""/v1/calls"""

from datetime import datetime
from typing import Annotated, Any
from uuid import UUID

from fastapi import APIRouter, Depends, Query
from fastapi.responses import StreamingResponse
from pydantic import BaseModel

from control_plane.calls.downloads import csv_of, download
from control_plane.calls.filters import CallBack, CallFilter, FalseClaim, Status
from control_plane.calls.listing import CountedCall, ListedCall, all_of, page_of
from control_plane.calls.search.query import Search
from control_plane.calls.store import CallRow, CallStore, ref_of
from control_plane.calls.views import CallDetail, EventView, call_detail, event_view
from control_plane.erasure.calls import erase_calls
from control_plane.log.change import Change
from control_plane.log.reader import read_events
from control_plane.node import Node
from control_plane.web.bodies import JsonRoute
from control_plane.web.dependencies import AccountId, Moment, NodeDep, Page, PagingDep, found
from control_plane.web.problems import Problem
from reducer.events import CallBackMarked
from reducer.judgement import Label

router = APIRouter(prefix="/v1/calls", tags=["calls"], route_class=JsonRoute)

Text = Annotated[str | None, Query(pattern=r"^[^\x00]*$")]
After = Annotated[int, Query(ge=0, lt=2**62)]
Score = Annotated[float | None, Query(ge=0, le=1)]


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


class CallBackView(BaseModel):
    call_id: UUID
    called_back_at: datetime | None


async def _wanted(
    q: Annotated[str | None, Query(description='Words, "phrases", an id or a caller\'s number.')] = None,
    agent: UUID | None = None,
    provider: Text = None,
    provider_call_id: Text = None,
    status: Status | None = None,
    finding: Text = None,
    false_claim: FalseClaim | None = None,
    needs_call_back: bool | None = None,
    call_back: CallBack | None = None,
    score_from: Score = None,
    score_to: Score = None,
    label: Label | None = None,
    directive_version: Annotated[int | None, Query(ge=0, lt=2**31)] = None,
    since: Moment | None = None,
    until: Moment | None = None,
    test: bool = False,
) -> CallFilter:
    return CallFilter(
        search=Search.of(q),
        agent=agent,
        provider=provider,
        provider_call_id=provider_call_id,
        status=status,
        finding=finding,
        false_claim=false_claim,
        needs_call_back=needs_call_back,
        call_back=call_back,
        score_from=score_from,
        score_to=score_to,
        label=label,
        directive_version=directive_version,
        since=since,
        until=until,
        is_test=test,
    )


Wanted = Annotated[CallFilter, Depends(_wanted)]


@router.get("")
async def list_calls(store: Store, wanted: Wanted, paging: PagingDep) -> Page[ListedCall]:
    """The last that we heard of first. `since` and `until` bound `began_at`, and `until` is not included."""
    return await page_of(store, wanted, paging)


# Before the route that would take "export" for an id.
@router.get("/export")
async def export_calls(store: Store, wanted: Wanted) -> StreamingResponse:
    """All the calls that the same filters list, as CSV."""
    return await download(csv_of(CountedCall, all_of(store, wanted)), "calls.csv", "text/csv")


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


@router.put("/{call_id}/call-back")
async def mark_called_back(node: NodeDep, call: OwnCall) -> CallBackView:
    """Say that a person has called the caller back. Saying it again keeps the first time."""
    return await _mark(node, call, is_done=True)


@router.delete("/{call_id}/call-back")
async def unmark_called_back(node: NodeDep, call: OwnCall) -> CallBackView:
    """Take that back."""
    return await _mark(node, call, is_done=False)


async def _mark(node: Node, call: CallRow, *, is_done: bool) -> CallBackView:
    def build(change: Change) -> None:
        if (change.state.called_back_at is not None) == is_done:
            return
        if is_done and not change.state.ended:
            raise Problem(409, "the call has not ended")
        change.add(CallBackMarked(is_done=is_done))

    change = await node.log.append(ref_of(call), build, at_least=call.last_seq)
    return CallBackView.model_validate({"call_id": call.id, "called_back_at": change.state.called_back_at})


@router.delete("/{call_id}", status_code=204)
async def erase_call(node: NodeDep, call: OwnCall) -> None:
    """Erase the call for good, with all that quotes it. An appointment to come goes once it is over."""
    await erase_calls(node.database, call.account_id, [call.id])
    node.log.forget(call.id)
