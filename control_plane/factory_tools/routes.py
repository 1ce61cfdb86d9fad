"""/v1/agents/{id}/appointments and /v1/messages"""

from datetime import UTC, datetime
from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Depends
from pydantic import BaseModel

from agent_factory.fields import Name, Sentence, Strict
from agent_factory.tools.diary import Diary
from agent_factory.tools.numbers import PhoneNumber
from agent_factory.tools.results import Declined
from control_plane.agents.agent import Agent
from control_plane.factory_tools.book import Appointment, Book, Status, Taken, reference
from control_plane.factory_tools.messages import page_of_messages
from control_plane.paging import Position
from control_plane.web.bodies import JsonRoute
from control_plane.web.dependencies import AccountId, NodeDep, OwnAgent, Page, PagingDep, found
from control_plane.web.problems import Problem

router = APIRouter(prefix="/v1", tags=["factory tools"], route_class=JsonRoute)


class NewAppointment(Strict):
    """A time without an offset is in the book's time zone."""

    starts_at: datetime
    name: Name
    service: Name | None = None
    phone: PhoneNumber | None = None
    notes: Sentence | None = None


class AppointmentView(BaseModel):
    id: UUID
    reference: str
    status: Status
    service: str
    starts_at: datetime
    ends_at: datetime
    name: str
    phone: str | None
    notes: str | None
    booked_in_call: UUID | None
    created_at: datetime


class MessageView(BaseModel):
    id: UUID
    agent_id: UUID
    call_id: UUID
    message: str
    name: str | None
    callback_number: str | None
    caller_number: str | None
    created_at: datetime


async def _keeper(node: NodeDep, account_id: AccountId, agent_id: UUID) -> Agent:
    """A deleted agent too: people still expect their appointments, and may ask to have them erased."""
    own = (agent for agent in await node.agents.load([agent_id]) if agent.account_id == account_id)
    return found(next(own, None), "agent")


Keeper = Annotated[Agent, Depends(_keeper)]


async def _diary(agent: Keeper) -> Diary:
    toolbox = agent.definition.toolbox
    if toolbox is None or toolbox.appointments is None:
        raise Problem(409, "this agent has no appointment book: set toolbox.appointments")
    return toolbox.appointments


DiaryDep = Annotated[Diary, Depends(_diary)]


async def _book(node: NodeDep, agent: Keeper, diary: DiaryDep) -> Book:
    return Book(node.database, agent, diary)


BookDep = Annotated[Book, Depends(_book)]


@router.get("/agents/{agent_id}/appointments")
async def list_appointments(
    book: BookDep,
    diary: DiaryDep,
    paging: PagingDep,
    since: datetime | None = None,
    until: datetime | None = None,
    status: Status | None = None,
) -> Page[AppointmentView]:
    """Those that start from `since` and before `until`, earliest first."""
    since, until = (each and each.replace(tzinfo=each.tzinfo or diary.zone) for each in (since, until))
    rows = await book.page(since, until, status, paging.after, paging.limit + 1)
    return paging.page(rows, lambda row: Position(row.starts_at, row.id), lambda row: _view(row, diary))


@router.post("/agents/{agent_id}/appointments", status_code=201)
async def add_appointment(
    agent: OwnAgent, book: BookDep, diary: DiaryDep, wanted: NewAppointment
) -> AppointmentView:
    """Under the rules that callers have, but for the notice and their limit."""
    now = datetime.now(UTC)
    try:
        service = diary.service(wanted.service)
        rules = diary.model_copy(update={"notice_minutes": 0})
        span = rules.bookable(diary.instant(wanted.starts_at), service.minutes, now)
        return _view(await book.add(span, service.name, wanted.name, wanted.notes, wanted.phone, now), diary)
    except Declined as error:
        raise Problem(409 if isinstance(error, Taken) else 422, str(error)) from None


@router.post("/agents/{agent_id}/appointments/{appointment_id}/cancel")
async def cancel_appointment(book: BookDep, diary: DiaryDep, appointment_id: UUID) -> AppointmentView:
    return _view(found(await book.cancel(appointment_id), "appointment"), diary)


@router.delete("/agents/{agent_id}/appointments/{appointment_id}", status_code=204)
async def erase_appointment(book: BookDep, appointment_id: UUID) -> None:
    """Free its time, and keep no record of it."""
    found(await book.erase(appointment_id), "appointment")


@router.get("/messages")
async def list_messages(
    node: NodeDep, account_id: AccountId, paging: PagingDep, agent: UUID | None = None
) -> Page[MessageView]:
    """What callers left for the staff, newest first."""
    rows = await page_of_messages(node.database, account_id, agent, paging.after, paging.limit + 1)
    return paging.page(rows, Position.of, lambda row: MessageView(**row._asdict()))


def _view(row: Appointment, diary: Diary) -> AppointmentView:
    local = {"starts_at": row.starts_at.astimezone(diary.zone), "ends_at": row.ends_at.astimezone(diary.zone)}
    return AppointmentView(**(row._asdict() | local), reference=reference(row.id))
