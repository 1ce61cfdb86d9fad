"""Phone calls as the network sees them: who was rung, whether they answered, and how it ended."""

from dataclasses import dataclass, field, fields
from datetime import datetime
from typing import Any, Literal, Self
from uuid import UUID, uuid4

from sqlalchemy import ColumnElement, Row, delete, func, insert, null, select, update
from sqlalchemy.ext.asyncio import AsyncConnection

from control_plane.agents.agent import Agent
from control_plane.log.ref import CallRef
from control_plane.node import Node
from control_plane.paging import Position, newest_first
from control_plane.telephony.accounts import PhoneAccount, lock_account
from control_plane.telephony.errors import TryLater
from control_plane.telephony.once import after
from control_plane.telephony.tables import phone_calls

Outcome = Literal["answered", "machine", "busy", "no_answer", "failed"]

POLL_SECONDS = 30
# Time for the node that holds the socket to end the conversation itself.
_GRACE_SECONDS = 10
_STEPS = ("unconfirmed", "queued", "ringing", "in-progress")
_ENDINGS = ("completed", "busy", "no-answer", "failed", "canceled")


@dataclass(frozen=True)
class PhoneCall:
    """`caller_number` is the person's, whoever dialled. `status` is Twilio's, or `unconfirmed`."""

    id: UUID
    account_id: UUID
    agent_id: UUID
    sid: str | None
    direction: Literal["inbound", "outbound"]
    agent_number: str
    caller_number: str
    variables: dict[str, str] | None = field(repr=False)
    notice: str | None
    status: str
    answered_by: str | None
    connected_at: datetime | None
    ended_at: datetime | None
    created_at: datetime

    @classmethod
    def of(cls, row: Row[Any]) -> Self:
        return cls(**{each.name: getattr(row, each.name) for each in fields(cls)})

    @property
    def call_id(self) -> UUID | None:
        """The call in the log. There is none unless the agent was connected."""
        if self.sid is None or self.connected_at is None:
            return None
        return CallRef.of(self.account_id, self.agent_id, self.sid).id

    @property
    def is_machine(self) -> bool:
        return (self.answered_by or "").startswith(("machine", "fax"))

    @property
    def outcome(self) -> Outcome | None:
        """None until the call is over."""
        if self.ended_at is None:
            return None
        if self.connected_at is not None:
            return "answered"
        if self.is_machine:
            return "machine"
        if self.status == "busy":
            return "busy"
        return "no_answer" if self.status == "no-answer" else "failed"


async def read_call(node: Node, account_id: UUID, phone_call_id: UUID) -> PhoneCall | None:
    """None once the call has been erased."""
    return await _find(node, account_id, phone_calls.c.id == phone_call_id)


async def call_with_sid(node: Node, account_id: UUID, sid: str) -> PhoneCall | None:
    return await _find(node, account_id, phone_calls.c.sid == sid)


async def page(
    node: Node, account_id: UUID, position: Position | None, limit: int, agent_id: UUID | None = None
) -> list[PhoneCall]:
    query = select(phone_calls).where(phone_calls.c.account_id == account_id)
    if agent_id is not None:
        query = query.where(phone_calls.c.agent_id == agent_id)
    async with node.database.transaction() as connection:
        rows = await connection.execute(newest_first(query, phone_calls, position).limit(limit))
    return [PhoneCall.of(row) for row in rows]


async def add_call(connection: AsyncConnection, account: PhoneAccount, **values: Any) -> PhoneCall:
    """The account must be locked."""
    live = select(func.count()).where(
        phone_calls.c.account_id == account.id, phone_calls.c.ended_at.is_(None)
    )
    if (await connection.scalar(live) or 0) >= (limit := account.limits.concurrent_calls):
        raise TryLater(f"this account has reached its limit of {limit} concurrent calls")
    statement = insert(phone_calls).values(account_id=account.id, check_at=after(POLL_SECONDS), **values)
    return PhoneCall.of((await connection.execute(statement.returning(phone_calls))).one())


async def take_call(
    node: Node, account: PhoneAccount, agent: Agent, sid: str, caller_number: str, agent_number: str
) -> PhoneCall:
    async with node.database.transaction() as connection:
        await lock_account(connection, account.id)
        known = select(phone_calls).where(phone_calls.c.account_id == account.id, phone_calls.c.sid == sid)
        if row := (await connection.execute(known)).first():
            return PhoneCall.of(row)
        return await add_call(
            connection,
            account,
            id=uuid4(),
            agent_id=agent.id,
            sid=sid,
            direction="inbound",
            agent_number=agent_number,
            caller_number=caller_number,
            status="in-progress",
        )


async def note_status(
    node: Node, call: PhoneCall, sid: str | None, status: str, answered_by: str | None = None
) -> PhoneCall | None:
    """Reports repeat and overtake each other, so a call only ever moves forward."""
    this = phone_calls.c.id == call.id
    async with node.database.transaction() as connection:
        row = (await connection.execute(select(phone_calls).where(this).with_for_update())).first()
        if row is None or row.sid not in (None, sid):
            return None
        values: dict[str, Any] = {"sid": sid, "answered_by": row.answered_by or answered_by}
        if _rank(status) > _rank(row.status):
            values["status"] = status
            if status in _ENDINGS:
                check_at = after(_GRACE_SECONDS) if row.connected_at else None
                values |= {"ended_at": func.now(), "variables": null(), "check_at": check_at}
                values["call_id"] = PhoneCall.of(row).call_id
        changed = await connection.execute(
            update(phone_calls).where(this).values(values).returning(phone_calls)
        )
        return PhoneCall.of(changed.one())


def relay_token(node: Node, account_id: UUID, sid: str) -> str:
    return node.vault.digest(f"relay {account_id} {sid}".encode())


async def connect(node: Node, account_id: UUID, sid: str) -> PhoneCall | None:
    """Spend the call's token. None if it is spent already, or the call is over."""
    statement = update(phone_calls).values(connected_at=func.now())
    waiting = statement.where(
        phone_calls.c.account_id == account_id,
        phone_calls.c.sid == sid,
        phone_calls.c.connected_at.is_(None),
        phone_calls.c.ended_at.is_(None),
    )
    async with node.database.transaction() as connection:
        row = (await connection.execute(waiting.returning(phone_calls))).first()
    return PhoneCall.of(row) if row else None


async def check_in(node: Node, phone_call_id: UUID, seconds: float | None) -> None:
    statement = update(phone_calls).where(phone_calls.c.id == phone_call_id)
    async with node.database.transaction() as connection:
        await connection.execute(statement.values(check_at=None if seconds is None else after(seconds)))


async def close(node: Node, call: PhoneCall) -> None:
    """End the log if no node has, and finish an erasure that was made while the call lasted."""
    if call.sid is not None and call.call_id is not None:
        if await is_erased(node, call.call_id):
            async with node.database.transaction() as connection:
                await connection.execute(delete(phone_calls).where(phone_calls.c.id == call.id))
            return
        agent = await node.directory.get(call.agent_id)
        await node.supervisor.end(agent, agent.call(call.sid), "hung_up")
    await check_in(node, call.id, None)


async def is_erased(node: Node, call_id: UUID) -> bool:
    query = "SELECT true FROM calls WHERE id = %(id)s AND status = 'erased'"
    return bool(await node.database.run(query, {"id": call_id}))


def _rank(status: str) -> int:
    if status in _ENDINGS:
        return len(_STEPS)
    return _STEPS.index(status) if status in _STEPS else -1


async def _find(node: Node, account_id: UUID, which: ColumnElement[bool]) -> PhoneCall | None:
    query = select(phone_calls).where(phone_calls.c.account_id == account_id, which)
    async with node.database.transaction() as connection:
        row = (await connection.execute(query)).first()
    return PhoneCall.of(row) if row else None
