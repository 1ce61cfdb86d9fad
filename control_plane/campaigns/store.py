"""An account's campaigns. Whatever changes a campaign or its contacts locks the campaign's row first."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from typing import Any, Literal
from uuid import UUID, uuid4

from sqlalchemy import Row, delete, exists, func, insert, select, update
from sqlalchemy.ext.asyncio import AsyncConnection

from control_plane.campaigns.contacts import Contact
from control_plane.campaigns.do_not_call import listed
from control_plane.campaigns.plan import Plan
from control_plane.campaigns.sheets import MAX_ROWS
from control_plane.campaigns.tables import campaigns, contacts
from control_plane.limits import TooLarge
from control_plane.paging import Position, newest_first
from control_plane.storage.database import Database
from control_plane.web.dependencies import found
from control_plane.web.problems import Problem

Status = Literal["draft", "running", "paused", "finished", "cancelled"]
ContactStatus = Literal["waiting", "calling", "done"]
Outcome = Literal[
    "answered",
    "opted_out",
    "machine",
    "busy",
    "no_answer",
    "failed",
    "unconfirmed",
    "do_not_call",
    "cancelled",
]
# Contacts, by status and last outcome.
Tally = Counter[tuple[ContactStatus, Outcome | None]]

AGENT_DELETED = "the agent has been deleted"
# An erased contact leaves a gap, so a position may be more than the count.
LAST_POSITION = 2**31 - 1

_OPEN = ("draft", "running", "paused")
_ROWS_AT_ONCE = 1000


@dataclass(frozen=True)
class Added:
    new: int
    known: list[Contact]
    not_to_be_called: list[Contact]


async def finish_if_done(connection: AsyncConnection, campaign_id: UUID) -> None:
    is_left = exists().where(
        contacts.c.campaign_id == campaign_id, contacts.c.status.in_(("waiting", "calling"))
    )
    await connection.execute(
        update(campaigns)
        .where(campaigns.c.id == campaign_id, campaigns.c.status == "running", ~is_left)
        .values(status="finished", detail=None)
    )


class CampaignStore:
    def __init__(self, database: Database, account_id: UUID) -> None:
        self._database = database
        self._account_id = account_id
        self._own = select(campaigns).where(campaigns.c.account_id == account_id)

    async def create(self, agent_id: UUID, plan: Plan) -> Row[Any]:
        row = {"account_id": self._account_id, "agent_id": agent_id, "plan": plan.model_dump(mode="json")}
        async with self._database.transaction() as connection:
            created = insert(campaigns).values(id=uuid4(), status="draft", **row).returning(campaigns)
            return (await connection.execute(created)).one()

    async def get(self, campaign_id: UUID) -> Row[Any]:
        async with self._database.transaction() as connection:
            rows = await connection.execute(self._own.where(campaigns.c.id == campaign_id))
        return found(rows.first(), "campaign")

    async def page(self, after: Position | None, limit: int, agent_id: UUID | None = None) -> list[Row[Any]]:
        query = self._own if agent_id is None else self._own.where(campaigns.c.agent_id == agent_id)
        async with self._database.transaction() as connection:
            return list(await connection.execute(newest_first(query, campaigns, after).limit(limit)))

    async def tallies(self, rows: Sequence[Row[Any]]) -> Mapping[UUID, Tally]:
        groups = (contacts.c.campaign_id, contacts.c.status, contacts.c.outcome)
        query = select(*groups, func.count()).where(contacts.c.campaign_id.in_([row.id for row in rows]))
        tallies: dict[UUID, Tally] = defaultdict(Counter)
        async with self._database.transaction() as connection:
            for campaign_id, status, outcome, count in await connection.execute(query.group_by(*groups)):
                tallies[campaign_id][status, outcome] = count
        return tallies

    async def contacts(
        self, campaign: Row[Any], after: int, limit: int, **wanted: str | None
    ) -> list[Row[Any]]:
        """In the order of the list. `wanted` holds values that columns must have."""
        query = select(contacts).where(contacts.c.campaign_id == campaign.id, contacts.c.position > after)
        query = query.filter_by(**{name: value for name, value in wanted.items() if value})
        async with self._database.transaction() as connection:
            return list(await connection.execute(query.order_by(contacts.c.position).limit(limit)))

    async def add(self, campaign_id: UUID, offered: Sequence[Contact], refused: Set[str]) -> Added:
        """Those of the `refused` numbers that an earlier list brought in are called no more."""
        held = contacts.c.campaign_id == campaign_id
        async with self._database.transaction() as connection:
            await self._lock(connection, campaign_id, _OPEN, "take more contacts")
            known = set(await connection.scalars(select(contacts.c.number).where(held)))
            if withdrawn := known & refused:
                await connection.execute(
                    update(contacts)
                    .where(held, contacts.c.status != "done", contacts.c.number.in_(withdrawn))
                    .values(status="done", outcome="cancelled", detail="a later list said not to call")
                )
            last = await connection.scalar(select(func.max(contacts.c.position)).where(held)) or 0
            new = [contact for contact in offered if contact.number not in known]
            if len(known) + len(new) > MAX_ROWS:
                raise TooLarge(f"a campaign may have at most {MAX_ROWS:,} contacts")
            for start in range(0, len(new), _ROWS_AT_ONCE):
                batch = enumerate(new[start : start + _ROWS_AT_ONCE], last + start + 1)
                await connection.execute(insert(contacts), [_row(campaign_id, *each) for each in batch])
            is_listed = listed(self._account_id, contacts.c.number)
            barred = set(
                await connection.scalars(
                    update(contacts)
                    .where(held, contacts.c.position > last, is_listed)
                    .values(status="done", outcome="do_not_call")
                    .returning(contacts.c.number)
                )
            )
            await finish_if_done(connection, campaign_id)
        return Added(
            new=len(new) - len(barred),
            known=[contact for contact in offered if contact.number in known],
            not_to_be_called=[contact for contact in new if contact.number in barred],
        )

    async def change(self, campaign_id: UUID, settings: Mapping[str, Any]) -> None:
        async with self._database.transaction() as connection:
            campaign = await self._lock(connection, campaign_id, _OPEN, "be changed")
            await set_campaign(connection, campaign_id, plan=campaign.plan | settings)

    async def run(self, campaign_id: UUID) -> None:
        async with self._database.transaction() as connection:
            await self._lock(connection, campaign_id, _OPEN, "be started")
            if not await connection.scalar(select(exists().where(contacts.c.campaign_id == campaign_id))):
                raise Problem(409, "the campaign has no contacts yet")
            await set_campaign(connection, campaign_id, status="running", detail=None)
            await finish_if_done(connection, campaign_id)

    async def pause(self, campaign_id: UUID) -> None:
        async with self._database.transaction() as connection:
            await self._lock(connection, campaign_id, ("running", "paused"), "be paused")
            await set_campaign(connection, campaign_id, status="paused")

    async def cancel(self, campaign_id: UUID) -> None:
        async with self._database.transaction() as connection:
            await self._lock(connection, campaign_id, (*_OPEN, "cancelled"), "be cancelled")
            await _cancel(connection, campaign_id, None)

    async def cancel_all_of(self, agent_id: UUID) -> None:
        """For an agent that is being deleted."""
        unfinished = self._own.where(campaigns.c.agent_id == agent_id, campaigns.c.status.in_(_OPEN))
        async with self._database.transaction() as connection:
            for campaign in await connection.execute(unfinished.order_by(campaigns.c.id).with_for_update()):
                await _cancel(connection, campaign.id, AGENT_DELETED)

    async def delete(self, campaign_id: UUID) -> None:
        async with self._database.transaction() as connection:
            await self._lock(
                connection, campaign_id, ("draft", "paused", "finished", "cancelled"), "be deleted"
            )
            await connection.execute(delete(campaigns).where(campaigns.c.id == campaign_id))

    async def _lock(
        self, connection: AsyncConnection, campaign_id: UUID, statuses: Sequence[str], action: str
    ) -> Row[Any]:
        rows = await connection.execute(self._own.where(campaigns.c.id == campaign_id).with_for_update())
        campaign = found(rows.first(), "campaign")
        if campaign.status not in statuses:
            raise Problem(409, f"a {campaign.status} campaign cannot {action}")
        return campaign


async def set_campaign(connection: AsyncConnection, campaign_id: UUID, **values: Any) -> None:
    await connection.execute(update(campaigns).where(campaigns.c.id == campaign_id).values(values))


async def _cancel(connection: AsyncConnection, campaign_id: UUID, cause: str | None) -> None:
    await set_campaign(connection, campaign_id, status="cancelled", detail=cause)
    await connection.execute(
        update(contacts)
        .where(contacts.c.campaign_id == campaign_id, contacts.c.status == "waiting")
        .values(status="done", outcome=func.coalesce(contacts.c.outcome, "cancelled"))
    )


def _row(campaign_id: UUID, position: int, contact: Contact) -> dict[str, Any]:
    return {
        "id": uuid4(),
        "campaign_id": campaign_id,
        "position": position,
        "number": contact.number,
        "time_zones": list(contact.time_zones),
        "variables": contact.variables,
        "consent": contact.consent.what,
        "consent_at": contact.consent.when,
        "status": "waiting",
    }
