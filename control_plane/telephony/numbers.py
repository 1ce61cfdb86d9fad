"""An account's phone numbers. Accounts may share one Twilio account, so our table decides whose is whose."""

from contextlib import suppress
from typing import Any
from uuid import UUID

from sqlalchemy import ColumnElement, Row, func, select, update
from sqlalchemy.dialects.postgresql import insert

from control_plane.agents.agent import Agent
from control_plane.node import Node
from control_plane.paging import Position, newest_first
from control_plane.telephony.accounts import HELD, PhoneAccount, lock_account, phone_account
from control_plane.telephony.addresses import callback_url, check_reachable
from control_plane.telephony.errors import (
    Conflict,
    NotAllowed,
    NotAtTwilio,
    NotSetUp,
    PhoneError,
    Refused,
    TryLater,
    Unconfirmed,
)
from control_plane.telephony.once import GIVE_UP_SECONDS, Once, after, age_seconds
from control_plane.telephony.tables import phone_numbers
from control_plane.telephony.twilio_api import Twilio

NumberRow = Row[Any]

_ACTIVE = phone_numbers.c.status == "active"
_BUYING = phone_numbers.c.status == "buying"
_LOOK_AGAIN_SECONDS = 5


async def search(
    account: PhoneAccount, country: str, area_code: int | None, contains: str | None, limit: int
) -> list[Any]:
    twilio = account.twilio
    account.check_country(country)
    filters = {"area_code": area_code, "contains": contains}
    given = {name: value for name, value in filters.items() if value is not None}
    return await twilio.ask(
        lambda client: list(
            client.available_phone_numbers(country).local.list(voice_enabled=True, limit=limit, **given)
        )
    )


async def buy(
    node: Node, account_id: UUID, wanted: str, agent_id: UUID | None, papers: dict[str, str], key: str
) -> NumberRow:
    """`papers` are the `address_sid` and `bundle_sid` that some countries ask for."""
    account = await phone_account(node, account_id)
    twilio = account.twilio
    check_reachable(node.settings)
    if papers and not account.has_own_credentials:
        raise NotAllowed("address_sid and bundle_sid need the account's own Twilio credentials")
    number = account.allowed_number(wanted)
    once = Once.of(node, account_id, "buy", key, number, agent_id, papers)
    if await _reserve(node, account, once, number, agent_id):
        try:
            await _check_not_held(twilio, number)
            bought = await twilio.ask(
                lambda client: client.incoming_phone_numbers.create(
                    phone_number=number, friendly_name=_label(once.id), **_urls(node, account_id), **papers
                )
            )
        except Unconfirmed:
            await _set(node, once.id, _BUYING, check_at=after(0))
        except PhoneError:
            await once.forget(node, phone_numbers)
            raise
        else:
            await _set(node, once.id, _BUYING, status="active", sid=bought.sid, check_at=None)
    if (row := await get(node, account_id, once.id)) is None:
        raise TryLater("an earlier request with this Idempotency-Key has just failed; send it again")
    return row


async def confirm_purchase(node: Node, row: NumberRow) -> None:
    """Look for a number whose purchase Twilio never answered."""
    twilio = (await phone_account(node, row.account_id)).twilio
    ours = [each for each in await _held(twilio, row.number) if each.friendly_name == _label(row.id)]
    if ours:
        await _set(node, row.id, _BUYING, status="active", sid=ours[0].sid, check_at=None)
    elif age_seconds(row.created_at) > GIVE_UP_SECONDS:
        await _set(node, row.id, _BUYING, status="failed", check_at=None)
    else:
        await _set(node, row.id, _BUYING, check_at=after(_LOOK_AGAIN_SECONDS))


async def assign(node: Node, row: NumberRow, agent_id: UUID | None) -> NumberRow:
    """Also points the number at today's public URL."""
    if row.status == "active" and agent_id is not None:
        twilio, urls = (await phone_account(node, row.account_id)).twilio, _urls(node, row.account_id)
        check_reachable(node.settings)
        await twilio.ask(lambda client: client.incoming_phone_numbers(row.sid).update(**urls))
    if (assigned := await _set(node, row.id, HELD, agent_id=agent_id)) is None:
        raise Conflict(f"{row.number} is not held by this account any more")
    return assigned


async def unassign_all_of(node: Node, agent: Agent) -> None:
    """The account keeps the numbers, since one that is released cannot be had back."""
    statement = update(phone_numbers).where(
        phone_numbers.c.account_id == agent.account_id, phone_numbers.c.agent_id == agent.id
    )
    async with node.database.transaction() as connection:
        await connection.execute(statement.values(agent_id=None))


async def release(node: Node, row: NumberRow) -> None:
    if row.status == "buying":
        raise Conflict(f"the purchase of {row.number} is not confirmed yet")
    if row.status == "active":
        twilio = (await phone_account(node, row.account_id)).twilio
        with suppress(NotAtTwilio):
            await twilio.ask(lambda client: client.incoming_phone_numbers(row.sid).delete())
        await _set(node, row.id, _ACTIVE, status="released", agent_id=None)


async def get(node: Node, account_id: UUID, number_id: UUID) -> NumberRow | None:
    return await _first(node, account_id, phone_numbers.c.id == number_id)


async def page(node: Node, account_id: UUID, position: Position | None, limit: int) -> list[NumberRow]:
    query = select(phone_numbers).where(phone_numbers.c.account_id == account_id, HELD)
    async with node.database.transaction() as connection:
        return list(await connection.execute(newest_first(query, phone_numbers, position).limit(limit)))


async def answering_agent(node: Node, account_id: UUID, number: str) -> Agent | None:
    row = await _first(node, account_id, HELD, phone_numbers.c.number == number)
    return await node.agents.get(account_id, row.agent_id) if row and row.agent_id else None


async def sending_number(node: Node, agent: Agent, wanted: str | None = None) -> str:
    """`wanted`, if it is the account's; with none, the agent's oldest number."""
    which = phone_numbers.c.number == wanted if wanted else phone_numbers.c.agent_id == agent.id
    if (row := await _first(node, agent.account_id, _ACTIVE, which)) is None:
        raise NotSetUp(
            f"{wanted} is not one of this account's numbers"
            if wanted
            else "this agent has no phone number: buy one for it with POST /v1/phone/numbers"
        )
    return str(row.number)


async def _reserve(node: Node, account: PhoneAccount, once: Once, number: str, agent_id: UUID | None) -> bool:
    async with node.database.transaction() as connection:
        await lock_account(connection, account.id)
        if not await once.claim(connection):
            return False
        held = select(func.count()).where(phone_numbers.c.account_id == account.id, HELD)
        if (await connection.scalar(held) or 0) >= account.limits.numbers:
            raise NotAllowed(f"this account has reached its limit of {account.limits.numbers} numbers")
        statement = insert(phone_numbers).values(
            id=once.id,
            account_id=account.id,
            agent_id=agent_id,
            number=number,
            status="buying",
            check_at=after(60),
        )
        if await connection.scalar(statement.on_conflict_do_nothing().returning(phone_numbers.c.id)) is None:
            raise _not_available(number)
    return True


async def _check_not_held(twilio: Twilio, number: str) -> None:
    """A number that the Twilio account holds for some other use must not be taken over."""
    try:
        if await _held(twilio, number):
            raise _not_available(number)
    except Unconfirmed as error:
        raise TryLater(f"{error.detail}; nothing was bought") from None


async def _held(twilio: Twilio, number: str) -> list[Any]:
    found = await twilio.ask(lambda client: client.incoming_phone_numbers.list(phone_number=number, limit=20))
    return [each for each in found if each.phone_number == number]


def _not_available(number: str) -> Refused:
    return Refused(f"{number} is not available; search again")


def _urls(node: Node, account_id: UUID) -> dict[str, str]:
    return {
        "voice_url": callback_url(node, account_id, "voice"),
        "status_callback": callback_url(node, account_id, "status"),
    }


def _label(number_id: UUID) -> str:
    return f"Sidecar Oracle {number_id}"


async def _first(node: Node, account_id: UUID, *conditions: ColumnElement[bool]) -> NumberRow | None:
    query = select(phone_numbers).where(phone_numbers.c.account_id == account_id, *conditions)
    async with node.database.transaction() as connection:
        return (await connection.execute(query.order_by(phone_numbers.c.created_at).limit(1))).first()


async def _set(node: Node, number_id: UUID, only_if: ColumnElement[bool], **values: Any) -> NumberRow | None:
    statement = update(phone_numbers).where(phone_numbers.c.id == number_id, only_if).values(values)
    async with node.database.transaction() as connection:
        return (await connection.execute(statement.returning(phone_numbers))).first()
