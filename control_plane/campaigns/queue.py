"""Whose turn it is. Each step holds the campaign's row lock, so pace and limits hold across workers."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Self
from uuid import UUID

from sqlalchemy import ColumnElement, Row, and_, exists, func, select, update
from sqlalchemy.ext.asyncio import AsyncConnection

from control_plane.campaigns.do_not_call import listed
from control_plane.campaigns.hours import NO_COMMON_HOURS
from control_plane.campaigns.plan import Plan
from control_plane.campaigns.store import Outcome, finish_if_done, set_campaign
from control_plane.campaigns.tables import campaigns, contacts, do_not_call
from control_plane.storage.database import Database

FAILURES_IN_A_ROW = 5

_LEASE_SECONDS = 30
_LOOK_AGAIN_SECONDS = 0.5
_BACK_OFF_SECONDS = 5
_BATCH = 200
_MOST_PASSED_OVER = 50


@dataclass(frozen=True)
class Claim:
    """One worker's turn at one contact. `serial` shuts out a worker whose turn has been taken over."""

    contact_id: UUID
    campaign_id: UUID
    account_id: UUID
    agent_id: UUID
    number: str
    variables: dict[str, str]
    attempt: int
    serial: int

    @classmethod
    def of(cls, contact: Row[Any], account_id: UUID, agent_id: UUID) -> Self:
        return cls(
            contact_id=contact.id,
            campaign_id=contact.campaign_id,
            account_id=account_id,
            agent_id=agent_id,
            number=contact.number,
            variables=contact.variables,
            attempt=contact.attempts + 1,
            serial=contact.claims,
        )

    @property
    def idempotency_key(self) -> str:
        """It changes only once an attempt's outcome is known, so taking over cannot ring anybody twice."""
        return f"campaign {self.contact_id} {self.attempt}"

    @property
    def is_current(self) -> ColumnElement[bool]:
        return (
            (contacts.c.id == self.contact_id)
            & (contacts.c.status == "calling")
            & (contacts.c.claims == self.serial)
        )


class Queue:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def campaigns_due(self, within_seconds: float) -> list[UUID]:
        has_work = exists().where(_is_due(campaigns.c.id, func.now()))
        has_room = _calling(campaigns.c.id) < campaigns.c.plan["max_concurrent_calls"].as_integer()
        query = select(campaigns.c.id).where(
            campaigns.c.status == "running",
            campaigns.c.next_dial_at <= _in(within_seconds),
            has_work,
            has_room,
        )
        async with self._database.transaction() as connection:
            return list(await connection.scalars(query.order_by(campaigns.c.next_dial_at).limit(_BATCH)))

    async def take(self, campaign_id: UUID) -> Claim | float | None:
        """The next contact to dial, or the seconds until the pace allows one, or None if there is none."""
        running = select(campaigns).where(campaigns.c.id == campaign_id, campaigns.c.status == "running")
        async with self._database.transaction() as connection:
            campaign = (await connection.execute(running.with_for_update(skip_locked=True))).first()
            if campaign is None:
                return None
            plan = Plan.model_validate(campaign.plan)
            now, calling = (
                await connection.execute(select(func.clock_timestamp(), _calling(campaign_id)))
            ).one()
            if calling >= plan.max_concurrent_calls:
                return None
            if campaign.next_dial_at > now:
                return float((campaign.next_dial_at - now).total_seconds())
            contact_id = await _next_contact(connection, campaign, plan, now)
            if contact_id is None:
                await finish_if_done(connection, campaign_id)
                return None
            await set_campaign(connection, campaign_id, next_dial_at=_in(60 / plan.calls_per_minute))
            taken = await connection.execute(
                update(contacts)
                .where(contacts.c.id == contact_id)
                .values(status="calling", claims=contacts.c.claims + 1, due_at=_in(_LEASE_SECONDS))
                .returning(contacts)
            )
            return Claim.of(taken.one(), campaign.account_id, campaign.agent_id)

    async def under_way(self) -> list[Claim]:
        """Calls to look in on, and claims whose worker has gone quiet."""
        due = (
            select(contacts.c.id)
            .where(contacts.c.status == "calling", contacts.c.due_at <= func.now())
            .order_by(contacts.c.due_at)
            .limit(_BATCH)
            .with_for_update(skip_locked=True)
        )
        async with self._database.transaction() as connection:
            rows = await connection.execute(
                update(contacts)
                .where(contacts.c.id.in_(due.correlate(None)), contacts.c.campaign_id == campaigns.c.id)
                .values(due_at=_in(_LOOK_AGAIN_SECONDS))
                .returning(contacts, campaigns.c.account_id, campaigns.c.agent_id)
            )
        return [Claim.of(row, row.account_id, row.agent_id) for row in rows]

    async def placed(self, claim: Claim, at: datetime) -> None:
        async with self._database.transaction() as connection:
            campaign = await _lock(connection, claim)
            await connection.execute(
                update(contacts).where(claim.is_current).values(due_at=func.now(), last_dialled_at=at)
            )
            if campaign is not None and campaign.status == "running" and campaign.detail:
                await set_campaign(connection, campaign.id, detail=None)

    async def put_back(self, claim: Claim, hindrance: str | None = None, *, must_pause: bool = False) -> None:
        """Nobody was rung, so no attempt is counted."""
        async with self._database.transaction() as connection:
            if (campaign := await _lock(connection, claim)) is None:
                return
            values: dict[str, Any] = {"status": "waiting", "due_at": func.now()}
            if campaign.status == "cancelled":
                values = {"status": "done", "outcome": func.coalesce(contacts.c.outcome, "cancelled")}
            await connection.execute(update(contacts).where(claim.is_current).values(values))
            if campaign.status != "running" or hindrance is None:
                return
            if must_pause:
                await set_campaign(connection, campaign.id, status="paused", detail=hindrance)
            else:
                later = func.greatest(campaigns.c.next_dial_at, _in(_BACK_OFF_SECONDS))
                await set_campaign(connection, campaign.id, next_dial_at=later, detail=hindrance)

    async def settle(
        self,
        claim: Claim,
        outcome: Outcome,
        detail: str | None = None,
        *,
        dialled_at: datetime | None = None,
        call_id: UUID | None = None,
    ) -> None:
        """Without `dialled_at`, the contact was turned down before any attempt."""
        async with self._database.transaction() as connection:
            if (campaign := await _lock(connection, claim)) is None:
                return
            has_asked = listed(claim.account_id, claim.number).where(
                do_not_call.c.spoken_in_call.is_not(None)
            )
            if outcome == "answered" and await connection.scalar(select(has_asked)):
                outcome = "opted_out"
            values: dict[str, Any] = {"status": "done", "outcome": outcome, "detail": detail}
            if dialled_at is not None:
                values |= {"attempts": claim.attempt, "last_dialled_at": dialled_at, "last_call": call_id}
            delay = Plan.model_validate(campaign.plan).retries.delay(outcome, claim.attempt)
            if delay is not None and campaign.status != "cancelled":
                values |= {"status": "waiting", "due_at": _in(delay)}
            settled = await connection.execute(update(contacts).where(claim.is_current).values(values))
            await finish_if_done(connection, campaign.id)
            if settled.rowcount and dialled_at is not None and outcome in ("failed", "unconfirmed"):
                await _pause_if_all_fail(connection, campaign.id, detail)


async def _next_contact(
    connection: AsyncConnection, campaign: Row[Any], plan: Plan, now: datetime
) -> UUID | None:
    """Those who may not be called now are moved out of the way, and use up none of the pace."""
    is_due = _is_due(campaign.id, now)
    is_listed = listed(campaign.account_id, contacts.c.number)
    # In the order of the list, so that a retry need not wait for its end.
    first = select(contacts.c.id, contacts.c.time_zones, is_listed.label("is_listed")).where(is_due)
    first = first.order_by(contacts.c.position).limit(1)
    for _ in range(_MOST_PASSED_OVER):
        if (contact := (await connection.execute(first)).first()) is None:
            break
        alike = update(contacts).where(is_due, contacts.c.time_zones == contact.time_zones)
        if contact.is_listed:
            passed = update(contacts).where(is_due, is_listed).values(status="done", outcome="do_not_call")
        elif (opening := plan.calling_hours.next_opening(now, contact.time_zones)) is None:
            passed = alike.values(status="done", outcome="failed", detail=NO_COMMON_HOURS)
        elif opening > now:
            passed = alike.values(due_at=opening)
        else:
            contact_id: UUID = contact.id
            return contact_id
        await connection.execute(passed)
    return None


async def _pause_if_all_fail(connection: AsyncConnection, campaign_id: UUID, cause: str | None) -> None:
    """A fault that is not the contacts' must not use up the whole list."""
    latest = await connection.scalars(
        select(contacts.c.outcome)
        .where(contacts.c.campaign_id == campaign_id, contacts.c.attempts > 0)
        .order_by(contacts.c.last_dialled_at.desc())
        .limit(FAILURES_IN_A_ROW)
    )
    if sum(outcome in ("failed", "unconfirmed") for outcome in latest) == FAILURES_IN_A_ROW:
        await connection.execute(
            update(campaigns)
            .where(campaigns.c.id == campaign_id, campaigns.c.status == "running")
            .values(status="paused", detail=f"{FAILURES_IN_A_ROW} calls in a row failed: {cause}")
        )


async def _lock(connection: AsyncConnection, claim: Claim) -> Row[Any] | None:
    campaign = select(campaigns).where(campaigns.c.id == claim.campaign_id)
    return (await connection.execute(campaign.with_for_update())).first()


def _in(seconds: float) -> ColumnElement[datetime]:
    return func.clock_timestamp() + timedelta(seconds=seconds)


def _is_due(campaign_id: Any, now: Any) -> ColumnElement[bool]:
    return and_(
        contacts.c.campaign_id == campaign_id, contacts.c.status == "waiting", contacts.c.due_at <= now
    )


def _calling(campaign_id: Any) -> ColumnElement[int]:
    calling = select(func.count()).where(
        contacts.c.campaign_id == campaign_id, contacts.c.status == "calling"
    )
    return calling.scalar_subquery()
