"""Placing calls, and finding out what became of those that Twilio has not reported on."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from sqlalchemy import select

from adapters.payload import storable_text
from control_plane.agents.agent import Agent
from control_plane.campaigns.do_not_call import is_on_do_not_call_list
from control_plane.node import Node
from control_plane.telephony import calls
from control_plane.telephony.accounts import PhoneAccount, lock_account, phone_account
from control_plane.telephony.addresses import callback_url, check_reachable
from control_plane.telephony.calls import PhoneCall, read_call
from control_plane.telephony.errors import (
    Conflict,
    NotAtTwilio,
    OnDoNotCallList,
    PhoneError,
    Refused,
    Unconfirmed,
)
from control_plane.telephony.numbers import sending_number
from control_plane.telephony.once import GIVE_UP_SECONDS, Once, age_seconds
from control_plane.telephony.regions import country_of
from control_plane.telephony.tables import phone_calls, phone_requests
from control_plane.telephony.twilio_api import Twilio
from reducer.redaction import redact_text

_DIAL = "dial"
_LOOK_AGAIN_SECONDS = 5
_CLOCK_SKEW = timedelta(seconds=5)


@dataclass(frozen=True)
class ErasedDial:
    dialled_at: datetime


async def dial(
    node: Node,
    agent: Agent,
    to: str,
    *,
    idempotency_key: str,
    variables: Mapping[str, str] | None = None,
    from_number: str | None = None,
    notice: str | None = None,
) -> PhoneCall:
    """Ring `to`, at most once for each key. Follow the call with `read_call` until it has an `outcome`.

    A `PhoneError` means that this request rang nobody. If Twilio does not answer, the call is returned as
    `unconfirmed`, and a worker finds out whether it was placed.
    """
    check_can_talk(agent)
    account = await phone_account(node, agent.account_id)
    once = Once.of(node, account.id, _DIAL, idempotency_key, agent.id, to, from_number, dict(variables or {}))
    async with node.database.transaction() as connection:
        is_repeat = await once.is_repeat(connection)
    if not is_repeat:
        twilio = account.twilio
        check_reachable(node.settings)
        ours = await sending_number(node, agent, from_number)
        theirs = account.allowed_number(to, country_of(ours))
        if await is_on_do_not_call_list(node.database, account.id, theirs):
            raise OnDoNotCallList(f"{theirs} is on this account's do-not-call list")
        masked = {name: redact_text(storable_text(value)) for name, value in (variables or {}).items()}
        details = {"agent_number": ours, "caller_number": theirs, "variables": masked, "notice": notice}
        if call := await _reserve(node, account, agent, once, details):
            await _place(node, twilio, agent, once, call)
    if (current := await read_call(node, account.id, once.id)) is None:
        raise Conflict("the call that was made with this Idempotency-Key has been erased")
    return current


async def find_dial(node: Node, account_id: UUID, idempotency_key: str) -> PhoneCall | ErasedDial | None:
    """None if nobody has been rung under this key."""
    request_id = Once.of(node, account_id, _DIAL, idempotency_key).id
    # One statement, so that a dial which is being reserved cannot pass for an erased one.
    query = (
        select(phone_requests.c.created_at.label("dialled_at"), phone_calls)
        .outerjoin_from(phone_requests, phone_calls, phone_calls.c.id == phone_requests.c.id)
        .where(phone_requests.c.id == request_id)
    )
    async with node.database.transaction() as connection:
        row = (await connection.execute(query)).first()
    if row is None:
        return None
    return PhoneCall.of(row) if row.id else ErasedDial(row.dialled_at)


def check_can_talk(agent: Agent) -> None:
    if not agent.adapter.capabilities.runs_conversation:
        raise Refused("only an agent whose provider is factory can use the phone")


async def hang_up(node: Node, call: PhoneCall) -> None:
    if call.ended_at is not None:
        return
    if call.sid is None:
        raise Conflict("Twilio has not confirmed this call yet")
    twilio = (await phone_account(node, call.account_id)).twilio
    await twilio.ask(lambda client: client.calls(call.sid).update(status="completed"))
    await calls.check_in(node, call.id, 1)


async def follow_up(node: Node, call: PhoneCall) -> None:
    """Make up for a lost answer, a lost callback, or a node that died holding the socket."""
    if call.ended_at is not None:
        await calls.close(node, call)
        return
    twilio = (await phone_account(node, call.account_id)).twilio
    try:
        found = await (_fetch(twilio, call.sid) if call.sid else _look_for(node, twilio, call))
    except NotAtTwilio:
        found = None
    if found is not None:
        await calls.note_status(node, call, found.sid, found.status, found.answered_by)
    elif age_seconds(call.created_at) > GIVE_UP_SECONDS:
        await calls.note_status(node, call, call.sid, "failed")
    else:
        await calls.check_in(node, call.id, _LOOK_AGAIN_SECONDS)


async def _reserve(
    node: Node, account: PhoneAccount, agent: Agent, once: Once, details: dict[str, Any]
) -> PhoneCall | None:
    async with node.database.transaction() as connection:
        await lock_account(connection, account.id)
        if not await once.claim(connection):
            return None
        details = details | {"direction": "outbound", "status": "unconfirmed"}
        return await calls.add_call(connection, account, id=once.id, agent_id=agent.id, **details)


async def _place(node: Node, twilio: Twilio, agent: Agent, once: Once, call: PhoneCall) -> None:
    phone = agent.definition.phone
    detection = {"machine_detection": "DetectMessageEnd" if phone.voicemail else "Enable"}
    try:
        placed = await twilio.ask(
            lambda client: client.calls.create(
                to=call.caller_number,
                from_=call.agent_number,
                url=callback_url(node, call.account_id, "dials", call.id, "answer"),
                status_callback=callback_url(node, call.account_id, "dials", call.id, "status"),
                status_callback_event=["ringing", "answered", "completed"],
                **(detection if phone.detect_machines else {}),
            )
        )
    except Unconfirmed:
        await calls.check_in(node, call.id, 0)
    except PhoneError:
        await once.forget(node, phone_calls)
        raise
    else:
        await calls.note_status(node, call, placed.sid, placed.status)


async def _fetch(twilio: Twilio, sid: str) -> Any:
    return await twilio.ask(lambda client: client.calls(sid).fetch())


async def _look_for(node: Node, twilio: Twilio, call: PhoneCall) -> Any:
    """The one call between these numbers that is no older than ours and that no other row accounts for."""
    listed = await twilio.ask(
        lambda client: client.calls.list(to=call.caller_number, from_=call.agent_number, limit=20)
    )
    recent = {each.sid: each for each in listed if each.date_created >= call.created_at - _CLOCK_SKEW}
    async with node.database.transaction() as connection:
        known = set(await connection.scalars(select(phone_calls.c.sid).where(phone_calls.c.sid.in_(recent))))
    strays = [each for sid, each in recent.items() if sid not in known]
    return strays[0] if len(strays) == 1 else None
