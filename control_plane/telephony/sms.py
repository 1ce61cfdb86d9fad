"""Text messages sent during a call, and what their delivery means for the tool call that sent them."""

from contextlib import suppress
from typing import Any
from uuid import UUID, uuid5

from sqlalchemy import Row, delete, select, update
from sqlalchemy.dialects.postgresql import insert

from control_plane.agents.agent import Agent
from control_plane.log.call_log import Erased
from control_plane.log.change import Change
from control_plane.log.ref import CallRef
from control_plane.node import Node
from control_plane.supervision import steps
from control_plane.telephony.accounts import phone_account
from control_plane.telephony.addresses import callback_url
from control_plane.telephony.calls import is_erased
from control_plane.telephony.errors import PhoneError, Refused, Unconfirmed
from control_plane.telephony.numbers import sending_number
from control_plane.telephony.once import after, age_seconds
from control_plane.telephony.regions import country_of
from control_plane.telephony.tables import text_messages
from reducer.events import ToolReturned
from reducer.redaction import redact_text

MessageRow = Row[Any]

LONGEST_TEXT = 1600
_FAILURES = ("undelivered", "failed", "canceled")
_SETTLED = ("delivered", *_FAILURES)
_STEPS = ("unconfirmed", "accepted", "queued", "sending", "sent")
_FIRST_POLL_SECONDS = 15
# Some carriers never report delivery.
_STOP_ASKING_SECONDS = 3600


async def send_sms(
    node: Node,
    agent: Agent,
    call: CallRef,
    tool_call_id: str,
    *,
    to: str,
    body: str,
    from_number: str | None = None,
) -> dict[str, Any]:
    """Send once for each tool call, and give that call's result. Raises `PhoneError`.

    Twilio's acceptance is a success. What becomes of the message is logged later under `tool_call_id`.
    """
    account = await phone_account(node, agent.account_id)
    twilio = account.twilio
    if not body.strip() or len(body) > LONGEST_TEXT:
        raise Refused(f"a text message must have 1 to {LONGEST_TEXT:,} characters")
    sender = await sending_number(node, agent, from_number)
    recipient = account.allowed_number(to, country_of(sender))
    message_id = uuid5(call.id, tool_call_id)
    if await _reserve(node, call, message_id, tool_call_id, recipient):
        report_to = callback_url(node, account.id, "texts", message_id)
        try:
            sent = await twilio.ask(
                lambda client: client.messages.create(
                    to=recipient, from_=sender, body=redact_text(body), status_callback=report_to
                )
            )
        except PhoneError as error:
            if not isinstance(error, Unconfirmed):
                await _forget(node, message_id)
            raise
        await note_delivery(node, account.id, message_id, sent.sid, sent.status, sent.error_code)
    row = next((each for each in await messages_of(node, call.id) if each.id == message_id), None)
    if row is None or row.status == "unconfirmed":
        raise Unconfirmed("Twilio has not confirmed this text message")
    return _result(row)


async def messages_of(node: Node, call_id: UUID) -> list[MessageRow]:
    query = select(text_messages).where(text_messages.c.call_id == call_id)
    async with node.database.transaction() as connection:
        return list(await connection.execute(query.order_by(text_messages.c.created_at)))


async def note_delivery(
    node: Node, account_id: UUID, message_id: UUID, sid: str, status: str, error_code: int | None
) -> None:
    """Reports repeat and overtake each other, so a message only ever moves forward."""
    if status not in (*_STEPS, *_SETTLED):
        return
    earlier = _STEPS if status in _SETTLED else _STEPS[: _STEPS.index(status)]
    statement = update(text_messages).where(
        text_messages.c.id == message_id,
        text_messages.c.account_id == account_id,
        text_messages.c.status.in_(earlier),
    )
    check_at = after(1 if status in _SETTLED else _FIRST_POLL_SECONDS)
    statement = statement.values(sid=sid, status=status, error_code=error_code, check_at=check_at)
    async with node.database.transaction() as connection:
        row = (await connection.execute(statement.returning(text_messages))).first()
    if row is not None and row.status in _SETTLED:
        with suppress(Erased):
            await _log_delivery(node, row)


async def follow_up(node: Node, row: MessageRow) -> None:
    """Make up for a lost callback, or for one that came before the tool's own result was logged."""
    age = age_seconds(row.created_at)
    if await is_erased(node, row.call_id):
        await _forget(node, row.id)
    elif row.status in _SETTLED:
        await _log_delivery(node, row)
    elif row.sid is not None and age < _STOP_ASKING_SECONDS:
        await _check_in(node, row, max(age, _FIRST_POLL_SECONDS))
        twilio = (await phone_account(node, row.account_id)).twilio
        found = await twilio.ask(lambda client: client.messages(row.sid).fetch())
        await note_delivery(node, row.account_id, row.id, row.sid, found.status, found.error_code)
    else:
        await _check_in(node, row, None)


async def _reserve(node: Node, call: CallRef, message_id: UUID, tool_call_id: str, recipient: str) -> bool:
    statement = insert(text_messages).values(
        id=message_id,
        account_id=call.account_id,
        agent_id=call.agent_id,
        call_id=call.id,
        provider_call_id=call.provider_call_id,
        tool_call_id=tool_call_id,
        recipient=recipient,
        status="unconfirmed",
        check_at=after(_FIRST_POLL_SECONDS),
    )
    async with node.database.transaction() as connection:
        made = await connection.scalar(statement.on_conflict_do_nothing().returning(text_messages.c.id))
    return made is not None


async def _forget(node: Node, message_id: UUID) -> None:
    async with node.database.transaction() as connection:
        await connection.execute(delete(text_messages).where(text_messages.c.id == message_id))


async def _log_delivery(node: Node, row: MessageRow) -> None:
    agent = await node.directory.get(row.agent_id)
    call = agent.call(row.provider_call_id)
    run = (await node.log.state(call.id)).runs.get(row.tool_call_id)
    if run is None or run.returned is None:
        # The later of two results stands, so this one must wait for the tool's own.
        age = age_seconds(row.created_at)
        await _check_in(node, row, max(0.2, age / 4) if age < _STOP_ASKING_SECONDS else None)
        return
    result = _result(row)

    def build(change: Change) -> None:
        if change.is_new_input(f"text message {row.id}"):
            event = ToolReturned(
                tool_call_id=row.tool_call_id,
                result=result,
                status="ok" if result["success"] else "error",
                at=change.now,
            )
            steps.record(change, agent, [event], node.vault)

    await node.supervisor.apply(agent, call, build)
    await _check_in(node, row, None)


def _result(row: MessageRow) -> dict[str, Any]:
    if row.status in _FAILURES:
        code = f" (code {row.error_code})" if row.error_code else ""
        return {"success": False, "to": row.recipient, "error": f"the text message was not delivered{code}"}
    return {
        "success": True,
        "to": row.recipient,
        "status": "delivered" if row.status == "delivered" else "sent",
    }


async def _check_in(node: Node, row: MessageRow, seconds: float | None) -> None:
    statement = update(text_messages).where(
        text_messages.c.id == row.id, text_messages.c.status == row.status
    )
    async with node.database.transaction() as connection:
        await connection.execute(statement.values(check_at=None if seconds is None else after(seconds)))
