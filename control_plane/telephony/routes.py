"""/v1/phone, and a call's recording, transcript and text messages."""

from datetime import datetime
from typing import Annotated, Literal
from uuid import UUID

from fastapi import APIRouter, Depends, Header, Query, Response
from fastapi.responses import PlainTextResponse
from pydantic import BaseModel, Field, StringConstraints

from agent_factory.fields import Name, Secret, Strict
from control_plane.agents.agent import Agent
from control_plane.calls.routes import OwnCall
from control_plane.calls.views import View
from control_plane.node import Node
from control_plane.paging import Position
from control_plane.telephony import accounts, callbacks, calls, dialling, numbers, recordings, relay, sms
from control_plane.telephony.accounts import ChosenLimits, Country, Limits, phone_account
from control_plane.telephony.calls import Outcome, PhoneCall
from control_plane.telephony.numbers import NumberRow
from control_plane.telephony.settings import Number
from control_plane.web.bodies import JsonRoute
from control_plane.web.dependencies import AccountId, NodeDep, Page, PagingDep, found
from reducer.timeline import timeline, transcript

_api = APIRouter(prefix="/v1", tags=["phone"], route_class=JsonRoute)

IdempotencyKey = Annotated[str, Header(alias="Idempotency-Key", min_length=1, max_length=255)]
Sid = Annotated[str, StringConstraints(pattern=r"^[A-Z]{2}[0-9a-fA-F]{32}$")]


class Credentials(Strict):
    account_sid: Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^AC[0-9a-fA-F]{32}$")]
    auth_token: Secret = Field(pattern=r"^[!-~]+$")


class NumberSearch(BaseModel):
    country: Country = "US"
    area_code: int | None = Field(default=None, ge=200, le=999)
    contains: str | None = Field(default=None, pattern=r"^[0-9A-Za-z*]{2,16}$")
    limit: int = Field(default=10, ge=1, le=30)


class Purchase(Strict):
    number: Name
    agent_id: UUID | None = None
    address_sid: Sid | None = None
    bundle_sid: Sid | None = None


class Assignment(Strict):
    agent_id: UUID | None


class DialRequest(Strict):
    agent_id: UUID
    to: Name
    from_number: Number | None = None
    variables: dict[Name, Annotated[str, Field(max_length=2000)]] = Field(default={}, max_length=50)


class AccountView(BaseModel):
    credentials: Literal["own", "deployment"] | None
    limits: Limits


class Offer(BaseModel):
    number: str
    locality: str | None
    region: str | None
    address_requirements: str | None
    sms: bool


class NumberView(View):
    id: UUID
    number: str
    agent_id: UUID | None
    status: Literal["buying", "active", "failed", "released"]
    created_at: datetime


class PhoneCallView(View):
    id: UUID
    agent_id: UUID
    call_id: UUID | None
    direction: Literal["inbound", "outbound"]
    agent_number: str
    caller_number: str
    status: str
    outcome: Outcome | None
    created_at: datetime
    ended_at: datetime | None


class TextView(View):
    tool_call_id: str
    recipient: str
    status: str
    error_code: int | None
    created_at: datetime


async def _own_number(node: NodeDep, account_id: AccountId, number_id: UUID) -> NumberRow:
    return found(await numbers.get(node, account_id, number_id), "number")


async def _own_phone_call(node: NodeDep, account_id: AccountId, phone_call_id: UUID) -> PhoneCall:
    return found(await calls.read_call(node, account_id, phone_call_id), "phone call")


OwnNumber = Annotated[NumberRow, Depends(_own_number)]
OwnPhoneCall = Annotated[PhoneCall, Depends(_own_phone_call)]


async def _talking_agent(node: Node, account_id: UUID, agent_id: UUID) -> Agent:
    agent = found(await node.agents.get(account_id, agent_id), "agent")
    dialling.check_can_talk(agent)
    return agent


@_api.get("/phone")
async def get_phone_account(node: NodeDep, account_id: AccountId) -> AccountView:
    """Whose Twilio credentials this account uses, and its limits."""
    account = await phone_account(node, account_id)
    if account.credentials is None:
        return AccountView(credentials=None, limits=account.limits)
    return AccountView(
        credentials="own" if account.has_own_credentials else "deployment", limits=account.limits
    )


@_api.put("/phone/credentials")
async def set_credentials(node: NodeDep, account_id: AccountId, given: Credentials) -> AccountView:
    await accounts.set_credentials(node, account_id, (given.account_sid, given.auth_token))
    return await get_phone_account(node, account_id)


@_api.delete("/phone/credentials", status_code=204)
async def remove_credentials(node: NodeDep, account_id: AccountId) -> None:
    await accounts.set_credentials(node, account_id, None)


@_api.put("/phone/limits")
async def set_limits(node: NodeDep, account_id: AccountId, chosen: ChosenLimits) -> AccountView:
    await accounts.choose_limits(node, account_id, chosen)
    return await get_phone_account(node, account_id)


@_api.get("/phone/available-numbers")
async def search_numbers(
    node: NodeDep, account_id: AccountId, wanted: Annotated[NumberSearch, Query()]
) -> Page[Offer]:
    account = await phone_account(node, account_id)
    offers = [
        Offer(
            number=each.phone_number,
            locality=each.locality,
            region=each.region,
            address_requirements=each.address_requirements,
            sms=any(name.lower() == "sms" and able for name, able in (each.capabilities or {}).items()),
        )
        for each in await numbers.search(
            account, wanted.country, wanted.area_code, wanted.contains, wanted.limit
        )
    ]
    return Page(data=offers, next_cursor=None)


@_api.post("/phone/numbers", status_code=201)
async def buy_number(
    node: NodeDep, account_id: AccountId, purchase: Purchase, key: IdempotencyKey, response: Response
) -> NumberView:
    """202 with the status `buying` if Twilio has not confirmed it yet."""
    if purchase.agent_id is not None:
        await _talking_agent(node, account_id, purchase.agent_id)
    papers = purchase.model_dump(include={"address_sid", "bundle_sid"}, exclude_none=True)
    row = await numbers.buy(node, account_id, purchase.number, purchase.agent_id, papers, key)
    response.status_code = {"buying": 202, "active": 201}.get(row.status, 200)
    return NumberView.model_validate(row)


@_api.get("/phone/numbers")
async def list_numbers(node: NodeDep, account_id: AccountId, paging: PagingDep) -> Page[NumberView]:
    rows = await numbers.page(node, account_id, paging.after, paging.limit + 1)
    return paging.page(rows, Position.of, NumberView.model_validate)


@_api.get("/phone/numbers/{number_id}")
async def get_number(number: OwnNumber) -> NumberView:
    return NumberView.model_validate(number)


@_api.patch("/phone/numbers/{number_id}")
async def assign_number(node: NodeDep, number: OwnNumber, assignment: Assignment) -> NumberView:
    if assignment.agent_id is not None:
        await _talking_agent(node, number.account_id, assignment.agent_id)
    return NumberView.model_validate(await numbers.assign(node, number, assignment.agent_id))


@_api.delete("/phone/numbers/{number_id}", status_code=204)
async def release_number(node: NodeDep, number: OwnNumber) -> None:
    await numbers.release(node, number)


@_api.post("/phone/calls", status_code=201)
async def place_call(
    node: NodeDep, account_id: AccountId, wanted: DialRequest, key: IdempotencyKey, response: Response
) -> PhoneCallView:
    """202 with the status `unconfirmed` if Twilio has not confirmed it yet."""
    agent = await _talking_agent(node, account_id, wanted.agent_id)
    call = await dialling.dial(
        node,
        agent,
        wanted.to,
        idempotency_key=key,
        variables=wanted.variables,
        from_number=wanted.from_number,
    )
    response.status_code = 202 if call.status == "unconfirmed" else 201
    return PhoneCallView.model_validate(call)


@_api.get("/phone/calls")
async def list_phone_calls(
    node: NodeDep, account_id: AccountId, paging: PagingDep, agent: UUID | None = None
) -> Page[PhoneCallView]:
    listed = await calls.page(node, account_id, paging.after, paging.limit + 1, agent)
    return paging.page(listed, Position.of, PhoneCallView.model_validate)


@_api.get("/phone/calls/{phone_call_id}")
async def get_phone_call(call: OwnPhoneCall) -> PhoneCallView:
    return PhoneCallView.model_validate(call)


@_api.post("/phone/calls/{phone_call_id}/hang-up", status_code=204)
async def hang_up(node: NodeDep, call: OwnPhoneCall) -> None:
    await dialling.hang_up(node, call)


@_api.get("/calls/{call_id}/recording", response_class=Response)
async def get_recording(node: NodeDep, call: OwnCall) -> Response:
    audio = found(await recordings.audio_of(node, call.id), "recording")
    return Response(audio, media_type="audio/mpeg", headers={"Cache-Control": "no-store"})


@_api.get("/calls/{call_id}/transcript", response_class=PlainTextResponse)
async def get_transcript(node: NodeDep, call: OwnCall) -> PlainTextResponse:
    """One line for each turn."""
    turns = transcript(timeline(await node.log.state(call.id, at_least=call.last_seq)))
    lines = "".join(f"{turn.role.title()}: {' '.join(turn.text.split())}\n" for turn in turns)
    return PlainTextResponse(lines, headers={"X-Content-Type-Options": "nosniff"})


@_api.get("/calls/{call_id}/texts")
async def list_texts(node: NodeDep, call: OwnCall) -> Page[TextView]:
    rows = await sms.messages_of(node, call.id)
    return Page(data=[TextView.model_validate(row) for row in rows], next_cursor=None)


router = APIRouter()
for _part in (_api, callbacks.instructions, callbacks.reports, relay.router):
    router.include_router(_part)
