"""/v1/campaigns and /v1/do-not-call"""

import asyncio
from collections import Counter
from datetime import datetime
from typing import Annotated, Any
from uuid import UUID

from fastapi import APIRouter, Body, Depends, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ValidationError

from adapters.payload import storable_text
from control_plane.campaigns.consent import DateOrder
from control_plane.campaigns.contacts import read_contacts, read_numbers
from control_plane.campaigns.do_not_call import DoNotCallList
from control_plane.campaigns.numbers import e164, read_number
from control_plane.campaigns.plan import Plan, Region
from control_plane.campaigns.sheets import MAX_LIST_BYTES, MAX_ROWS, BadRow, Row, Unreadable, read_rows
from control_plane.campaigns.store import LAST_POSITION, CampaignStore, ContactStatus, Outcome
from control_plane.campaigns.views import CampaignView, ContactView, RowNote, as_csv
from control_plane.paging import Position
from control_plane.web.bodies import JsonRoute, read_body
from control_plane.web.dependencies import AccountId, NodeDep, Page, PagingDep, found
from control_plane.web.problems import MOST_ERRORS, Problem, problem
from reducer.redaction import redact_text

router = APIRouter(prefix="/v1", tags=["campaigns"], route_class=JsonRoute)

_CHANGEABLE = ("name", "calls_per_minute", "max_concurrent_calls", "retries")


class NewCampaign(Plan):
    agent_id: UUID


class ContactsAdded(BaseModel):
    added: int
    problems: list[RowNote]
    duplicates: list[RowNote]
    do_not_call: list[RowNote]


class NumbersAdded(BaseModel):
    added: int
    already_listed: int
    problems: list[RowNote]


class ListedNumber(BaseModel):
    """`call_id` is the call in which the person asked, and is null for a number that was uploaded."""

    phone: str
    call_id: UUID | None
    note: str | None
    created_at: datetime


async def _store(node: NodeDep, account_id: AccountId) -> CampaignStore:
    return CampaignStore(node.database, account_id)


async def _do_not_call(node: NodeDep, account_id: AccountId) -> DoNotCallList:
    return DoNotCallList(node.database, account_id)


Store = Annotated[CampaignStore, Depends(_store)]
DoNotCall = Annotated[DoNotCallList, Depends(_do_not_call)]
ColumnName = Annotated[str | None, Query(max_length=200)]


@router.post("/campaigns", status_code=201)
async def create_campaign(
    node: NodeDep, account_id: AccountId, store: Store, wanted: NewCampaign
) -> CampaignView:
    agent = found(await node.agents.get(account_id, wanted.agent_id), "agent")
    if not agent.adapter.capabilities.runs_conversation:
        raise Problem(422, 'agent_id: only an agent with the provider "factory" can dial')
    plan = Plan.model_validate(wanted.model_dump(exclude={"agent_id"}))
    return CampaignView.of(await store.create(agent.id, plan), Counter())


@router.get("/campaigns")
async def list_campaigns(store: Store, paging: PagingDep, agent: UUID | None = None) -> Page[CampaignView]:
    rows = await store.page(paging.after, paging.limit + 1, agent)
    tallies = await store.tallies(rows)
    return paging.page(rows, Position.of, lambda row: CampaignView.of(row, tallies[row.id]))


@router.get("/campaigns/{campaign_id}")
async def get_campaign(store: Store, campaign_id: UUID) -> CampaignView:
    row = await store.get(campaign_id)
    return CampaignView.of(row, (await store.tallies([row]))[row.id])


@router.patch("/campaigns/{campaign_id}")
async def change_campaign(
    store: Store, campaign_id: UUID, patch: Annotated[dict[str, Any], Body()]
) -> CampaignView:
    plan = (await store.get(campaign_id)).plan
    if not patch.keys() <= set(_CHANGEABLE):
        raise Problem(422, f"only these can be changed: {', '.join(_CHANGEABLE)}")
    if isinstance(patch.get("retries"), dict):
        patch["retries"] = plan["retries"] | patch["retries"]
    try:
        changed = Plan.model_validate(plan | patch)
    except ValidationError as error:
        raise RequestValidationError(error.errors()) from None
    await store.change(campaign_id, changed.model_dump(mode="json", include=set(patch)))
    return await get_campaign(store, campaign_id)


@router.delete("/campaigns/{campaign_id}", status_code=204)
async def delete_campaign(store: Store, campaign_id: UUID) -> None:
    await store.delete(campaign_id)


@router.post("/campaigns/{campaign_id}/start")
@router.post("/campaigns/{campaign_id}/resume", name="resume_campaign")
async def start_campaign(store: Store, campaign_id: UUID) -> CampaignView:
    await store.run(campaign_id)
    return await get_campaign(store, campaign_id)


@router.post("/campaigns/{campaign_id}/pause")
async def pause_campaign(store: Store, campaign_id: UUID) -> CampaignView:
    await store.pause(campaign_id)
    return await get_campaign(store, campaign_id)


@router.post("/campaigns/{campaign_id}/cancel")
async def cancel_campaign(store: Store, campaign_id: UUID) -> CampaignView:
    await store.cancel(campaign_id)
    return await get_campaign(store, campaign_id)


@router.post("/campaigns/{campaign_id}/contacts", response_model=ContactsAdded)
async def add_contacts(
    request: Request,
    store: Store,
    campaign_id: UUID,
    region: Region | None = None,
    number_column: ColumnName = None,
    date_order: DateOrder | None = None,
) -> ContactsAdded | Response:
    """The body is a CSV or JSON file. Sending it again changes nothing."""
    plan = Plan.model_validate((await store.get(campaign_id)).plan)
    plan.region = region or plan.region
    rows = await _uploaded_rows(request, number_column)
    reading = await asyncio.to_thread(read_contacts, rows, plan, date_order)
    added = await store.add(campaign_id, reading.contacts, reading.refusals.keys())
    if not reading.contacts:
        return _none_usable(reading.problems)
    known = [BadRow(each.place, f"{each.number} is already in the campaign") for each in added.known]
    return ContactsAdded(
        added=added.new,
        problems=RowNote.all_of(reading.problems),
        duplicates=RowNote.all_of([*reading.duplicates, *known]),
        do_not_call=RowNote.all_of(
            BadRow(each.place, f"{each.number} is on the do-not-call list") for each in added.not_to_be_called
        ),
    )


@router.get("/campaigns/{campaign_id}/contacts")
async def list_contacts(
    store: Store,
    campaign_id: UUID,
    status: ContactStatus | None = None,
    outcome: Outcome | None = None,
    cursor: Annotated[int, Query(ge=0, le=LAST_POSITION)] = 0,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
) -> Page[ContactView]:
    campaign = await store.get(campaign_id)
    rows = await store.contacts(campaign, cursor, limit + 1, status=status, outcome=outcome)
    next_cursor = str(rows[limit - 1].position) if len(rows) > limit else None
    return Page(data=[ContactView.of(row) for row in rows[:limit]], next_cursor=next_cursor)


@router.get("/campaigns/{campaign_id}/contacts.csv", response_class=Response)
async def export_contacts(store: Store, campaign_id: UUID) -> Response:
    rows = await store.contacts(await store.get(campaign_id), 0, MAX_ROWS)
    saved_as = {"Content-Disposition": f'attachment; filename="campaign-{campaign_id}.csv"'}
    return Response(await asyncio.to_thread(as_csv, rows), headers=saved_as, media_type="text/csv")


@router.post("/do-not-call", response_model=NumbersAdded)
async def add_to_do_not_call_list(
    request: Request,
    listed: DoNotCall,
    region: Region | None = None,
    number_column: ColumnName = None,
    note: Annotated[str | None, Query(max_length=500)] = None,
) -> NumbersAdded | Response:
    """The body is a CSV or JSON file, as for a campaign's contacts."""
    numbers, problems = await asyncio.to_thread(
        read_numbers, await _uploaded_rows(request, number_column), region
    )
    if not numbers:
        return _none_usable(problems)
    added = await listed.add(numbers, note and redact_text(storable_text(note)))
    return NumbersAdded(added=added, already_listed=len(numbers) - added, problems=RowNote.all_of(problems))


@router.get("/do-not-call")
async def get_do_not_call_list(
    listed: DoNotCall, paging: PagingDep, phone: str | None = None
) -> Page[ListedNumber]:
    return paging.page(
        await listed.page(None if phone is None else _number(phone), paging.after, paging.limit + 1),
        Position.of,
        lambda row: ListedNumber(
            phone=row.number, call_id=row.spoken_in_call, note=row.note, created_at=row.created_at
        ),
    )


@router.delete("/do-not-call/{phone}", status_code=204)
async def remove_from_do_not_call_list(listed: DoNotCall, phone: str) -> None:
    if not await listed.remove(_number(phone)):
        raise Problem(404, "that number is not on the do-not-call list")


def _number(phone: str) -> str:
    """An unescaped + arrives in a query as a space."""
    try:
        return e164(read_number(f"+{phone[1:]}" if phone[:1] == " " else phone, None, must_exist=False))
    except ValueError:
        raise Problem(422, "phone: give a whole number, with + and the country code") from None


async def _uploaded_rows(request: Request, number_column: str | None) -> list[Row | BadRow]:
    if request.headers.get("content-type", "").startswith("multipart/"):
        raise Problem(415, "send the file itself as the body, not a form")
    try:
        return await asyncio.to_thread(read_rows, await read_body(request, MAX_LIST_BYTES), number_column)
    except Unreadable as error:
        raise Problem(422, str(error)) from None


def _none_usable(problems: list[BadRow]) -> Response:
    notes = [note.model_dump() for note in RowNote.all_of(problems)]
    causes = [f"{each.place}: {each.cause}" for each in problems[:MOST_ERRORS]]
    errors = [{"field": "", "message": cause} for cause in causes]
    return problem(422, f"no row can be used; {causes[0]}", problems=notes, errors=errors)
