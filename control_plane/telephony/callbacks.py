"""What Twilio posts to us. Wherever a caller is waiting on the answer, a fault gives an apology."""

import logging
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from typing import Annotated, Any
from urllib.parse import parse_qsl
from uuid import UUID

from fastapi import APIRouter, Depends, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute

from adapters.base import Malformed, Unauthentic
from adapters.payload import storable_text
from control_plane.agents.agent import Agent
from control_plane.limits import TooLarge
from control_plane.node import Node
from control_plane.telephony import calls, numbers, recordings, sms, twiml
from control_plane.telephony.accounts import PhoneAccount
from control_plane.telephony.addresses import PREFIX
from control_plane.telephony.errors import PhoneError, TryLater
from control_plane.telephony.handoff import Handoff
from control_plane.telephony.settings import PhoneSettings
from control_plane.telephony.signatures import Form, signing_account
from control_plane.web.bodies import read_body
from control_plane.web.dependencies import NodeDep, found
from control_plane.web.problems import Problem

logger = logging.getLogger(__name__)

_MOST_BYTES = 2**20
_MOST_FIELDS = 200
_NOT_IN_SERVICE = "I'm sorry, this number is not taking calls."


class _CallerWaits(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_or_apologise(request: Request) -> Response:
            try:
                return await handle(request)
            except (Unauthentic, Malformed, TooLarge, Problem, RequestValidationError):
                raise
            except Exception:
                logger.exception("a caller is given an apology")
                return twiml.hang_up(PhoneSettings().apology)

        return handle_or_apologise


instructions = APIRouter(prefix=PREFIX + "/{account_id}", route_class=_CallerWaits, include_in_schema=False)
reports = APIRouter(prefix=PREFIX + "/{account_id}", include_in_schema=False)


@dataclass(frozen=True)
class Callback:
    account: PhoneAccount
    form: Form

    def get(self, name: str) -> str | None:
        return storable_text(self.form.get(name, ""))[:1000] or None

    def __getitem__(self, name: str) -> str:
        if (value := self.get(name)) is None:
            raise Malformed(f"the field {name} is missing")
        return value


async def _callback(request: Request, account_id: UUID) -> Callback:
    body = (await read_body(request, _MOST_BYTES)).decode(errors="replace")
    try:
        form = Form(parse_qsl(body, keep_blank_values=True, max_num_fields=_MOST_FIELDS))
    except ValueError:
        raise Malformed(f"a callback may have at most {_MOST_FIELDS} fields") from None
    return Callback(await signing_account(request, account_id, form), form)


Signed = Annotated[Callback, Depends(_callback)]


async def _agent(node: NodeDep, callback: Signed, agent_id: UUID) -> Agent:
    try:
        agent = await node.directory.get(agent_id)
    except KeyError:
        agent = None
    return found(agent if agent and agent.account_id == callback.account.id else None, "agent")


ItsAgent = Annotated[Agent, Depends(_agent)]


@instructions.post("/voice")
async def answer_inbound(node: NodeDep, callback: Signed) -> Response:
    sid, ours = callback["CallSid"], callback["To"]
    agent = await numbers.answering_agent(node, callback.account.id, ours)
    if agent is None:
        return twiml.hang_up(_NOT_IN_SERVICE)
    try:
        await calls.take_call(node, callback.account, agent, sid, callback.get("From") or "", ours)
    except TryLater as error:
        logger.warning("a call to agent %s is turned away: %s", agent.id, error)
        return twiml.hang_up(agent.definition.phone.apology, agent.definition.phone)
    return await _converse(node, agent, sid)


@instructions.post("/dials/{phone_call_id}/answer")
async def answer_outbound(node: NodeDep, callback: Signed, phone_call_id: UUID) -> Response:
    sid = callback["CallSid"]
    call = await calls.read_call(node, callback.account.id, phone_call_id)
    call = call and await calls.note_status(node, call, sid, "in-progress", callback.get("AnsweredBy"))
    if call is None or call.ended_at is not None:
        return twiml.hang_up(PhoneSettings().apology)
    agent = await node.directory.get(call.agent_id)
    phone = agent.definition.phone
    if agent.deleted:
        return twiml.hang_up(None if call.is_machine else phone.apology, phone)
    if call.is_machine:
        return twiml.hang_up(None if call.answered_by == "fax" else phone.voicemail, phone)
    return await _converse(node, agent, sid)


@instructions.post("/agents/{agent_id}/after")
async def after_conversation(node: NodeDep, callback: Signed, agent: ItsAgent) -> Response:
    """The socket has closed. Unless we asked for that, something has failed and the caller is waiting."""
    phone = agent.definition.phone
    handoff = Handoff.read(callback.get("HandoffData"))
    if handoff.action == "hang_up" or callback.get("CallStatus") == "completed":
        return twiml.hang_up()
    if handoff.action == "transfer" and (number := _allowed(callback.account, handoff.number)):
        return twiml.transfer(node, agent, number)
    for rescuer in agent.definition.rescuers():
        if number := _allowed(callback.account, rescuer.number):
            return twiml.transfer(node, agent, number, phone.transfer_apology)
    return twiml.hang_up(phone.apology, phone)


@instructions.post("/agents/{agent_id}/transferred")
async def after_transfer(callback: Signed, agent: ItsAgent) -> Response:
    phone = agent.definition.phone
    was_answered = callback.get("DialCallStatus") in ("completed", "answered")
    return twiml.hang_up(None if was_answered else phone.transfer_unanswered, phone)


@reports.post("/status", status_code=204)
async def inbound_status(node: NodeDep, callback: Signed) -> None:
    if call := await calls.call_with_sid(node, callback.account.id, callback["CallSid"]):
        await calls.note_status(node, call, call.sid, callback["CallStatus"])


@reports.post("/dials/{phone_call_id}/status", status_code=204)
async def outbound_status(node: NodeDep, callback: Signed, phone_call_id: UUID) -> None:
    if call := await calls.read_call(node, callback.account.id, phone_call_id):
        sid, status = callback["CallSid"], callback["CallStatus"]
        await calls.note_status(node, call, sid, status, callback.get("AnsweredBy"))


@reports.post("/agents/{agent_id}/recorded", status_code=204)
async def recorded(node: NodeDep, callback: Signed, agent: ItsAgent) -> None:
    await recordings.expect(node, agent.account_id, agent.id, callback["CallSid"], 0)


@reports.post("/texts/{message_id}", status_code=204)
async def text_status(node: NodeDep, callback: Signed, message_id: UUID) -> None:
    code = callback.get("ErrorCode") or ""
    error_code = int(code) if code.isdecimal() and len(code) < 10 else None
    sid, status = callback["MessageSid"], callback["MessageStatus"]
    await sms.note_delivery(node, callback.account.id, message_id, sid, status, error_code)


async def _converse(node: Node, agent: Agent, sid: str) -> Response:
    if agent.definition.phone.record:
        await recordings.expect_later(node, agent, sid)
    return twiml.converse(node, agent, sid)


def _allowed(account: PhoneAccount, number: str | None) -> str | None:
    try:
        return account.allowed_number(number) if number else None
    except PhoneError as error:
        logger.warning("a transfer is refused: %s", error)
        return None
