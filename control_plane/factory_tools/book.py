"""One appointment book in Postgres."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Literal
from uuid import UUID, uuid4

from psycopg.errors import ExclusionViolation
from sqlalchemy import ColumnElement, Row, delete, select, tuple_, update
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.exc import IntegrityError
from sqlalchemy.ext.asyncio import AsyncConnection

from agent_factory.tools.diary import Diary, Span
from agent_factory.tools.results import Declined
from control_plane.agents.agent import Agent
from control_plane.erasure.tombstones import is_erased
from control_plane.factory_tools.tables import appointment_books, appointments
from control_plane.storage.database import Database
from reducer.redaction import redact_text

Appointment = Row[Any]
Status = Literal["booked", "cancelled"]

_LONGER_THAN_ANY = timedelta(days=1)
_LETTERS = "BCDFGHJKLMNPQRSTVWXZ"
_IS_BOOKED = appointments.c.status == "booked"


class Taken(Declined):
    def __init__(self) -> None:
        super().__init__("that time is already taken")


@dataclass(frozen=True)
class Caller:
    """Owns what was booked in this call, and what was booked under this number."""

    call_id: UUID
    number: str | None

    def owns(self) -> ColumnElement[bool]:
        in_this_call = appointments.c.booked_in_call == self.call_id
        return in_this_call | (appointments.c.phone == self.number) if self.number else in_this_call


def reference(appointment_id: UUID) -> str:
    """Short enough to say. It only has to tell one caller's appointments apart."""
    return "".join(_LETTERS[byte % len(_LETTERS)] for byte in appointment_id.bytes[-6:])


def with_reference(held: list[Appointment], code: str) -> Appointment:
    for each in held:
        if reference(each.id) == code.strip().upper():
            return each
    raise Declined("appointment not found among this caller's; list_appointments shows them")


class Book:
    def __init__(self, database: Database, agent: Agent, diary: Diary) -> None:
        self._database = database
        self._diary = diary
        self._key = {"account_id": agent.account_id, "name": diary.book or str(agent.id)}
        book_id = select(appointment_books.c.id).filter_by(**self._key).scalar_subquery()
        self._within = appointments.c.book_id == book_id

    async def taken(self, since: datetime, until: datetime) -> list[Span]:
        query = select(appointments.c.starts_at, appointments.c.ends_at).where(
            self._within, _IS_BOOKED, appointments.c.starts_at.between(since - _LONGER_THAN_ANY, until)
        )
        async with self._database.transaction() as connection:
            return [(start, end) for start, end in await connection.execute(query)]

    async def coming(self, caller: Caller, now: datetime) -> list[Appointment]:
        async with self._database.transaction() as connection:
            return await self._coming(connection, caller.owns() & _IS_BOOKED, now)

    async def page(
        self,
        since: datetime | None,
        until: datetime | None,
        status: Status | None,
        after: tuple[datetime, UUID] | None,
        limit: int,
    ) -> list[Appointment]:
        order = (appointments.c.starts_at, appointments.c.id)
        query = select(appointments).where(self._within).order_by(*order).limit(limit)
        if since is not None:
            query = query.where(appointments.c.starts_at >= since)
        if until is not None:
            query = query.where(appointments.c.starts_at < until)
        if status is not None:
            query = query.where(appointments.c.status == status)
        if after is not None:
            query = query.where(tuple_(*order) > tuple(after))
        async with self._database.transaction() as connection:
            return list(await connection.execute(query))

    async def add(
        self,
        span: Span,
        service: str,
        name: str,
        notes: str | None,
        owner: Caller | str | None,
        now: datetime,
    ) -> Appointment:
        """`owner` is the caller who books, or the number under which the operator does."""
        name = redact_text(" ".join(name.split()))
        async with self._locked() as (connection, book_id):
            if isinstance(owner, Caller):
                held = await self._coming(connection, owner.owns() & _IS_BOOKED, now)
                if (same := self._repeated(held, span, service, name)) is not None:
                    return same
            statement = insert(appointments).values(
                id=uuid4(),
                book_id=book_id,
                service=service,
                starts_at=span[0],
                ends_at=span[1],
                status="booked",
                name=name,
                notes=notes and redact_text(notes),
                phone=owner.number if isinstance(owner, Caller) else owner,
                booked_in_call=owner.call_id if isinstance(owner, Caller) else None,
                erase_when_over=isinstance(owner, Caller) and await is_erased(connection, owner.call_id),
            )
            return (await connection.execute(statement.returning(appointments))).one()

    async def move(self, caller: Caller, code: str, start: datetime, now: datetime) -> Appointment:
        async with self._locked() as (connection, _):
            held = await self._own(connection, caller, code, now)
            start, end = self._moved(held, start, now)
            return (await self._set(connection, held.id, starts_at=start, ends_at=end))[0]

    async def cancel_own(self, caller: Caller, code: str, now: datetime) -> Appointment:
        async with self._locked() as (connection, _):
            held = await self._own(connection, caller, code, now)
            return (await self._set(connection, held.id, status="cancelled"))[0]

    async def cancel(self, appointment_id: UUID) -> Appointment | None:
        async with self._locked() as (connection, _):
            return next(iter(await self._set(connection, appointment_id, status="cancelled")), None)

    async def erase(self, appointment_id: UUID) -> UUID | None:
        statement = delete(appointments).where(self._within, appointments.c.id == appointment_id)
        async with self._locked() as (connection, _):
            erased: UUID | None = await connection.scalar(statement.returning(appointments.c.id))
        return erased

    @asynccontextmanager
    async def _locked(self) -> AsyncIterator[tuple[AsyncConnection, int]]:
        """The constraint forbids overlaps. Taking turns keeps rivals from deadlocking on it."""
        lock = (
            insert(appointment_books)
            .values(self._key)
            .on_conflict_do_update(index_elements=list(self._key), set_={"name": self._key["name"]})
            .returning(appointment_books.c.id)
        )
        try:
            async with self._database.transaction() as connection:
                yield connection, (await connection.execute(lock)).scalar_one()
        except IntegrityError as error:
            if isinstance(error.orig, ExclusionViolation):
                raise Taken from None
            raise

    async def _coming(
        self, connection: AsyncConnection, which: ColumnElement[bool], now: datetime
    ) -> list[Appointment]:
        query = select(appointments).where(self._within, which, appointments.c.starts_at > now)
        return list(await connection.execute(query.order_by(appointments.c.starts_at)))

    async def _own(
        self, connection: AsyncConnection, caller: Caller, code: str, now: datetime
    ) -> Appointment:
        return with_reference(await self._coming(connection, caller.owns(), now), code)

    def _repeated(self, held: list[Appointment], span: Span, service: str, name: str) -> Appointment | None:
        """The same booking, if the caller holds it. Raises `Declined` if they may make no other."""
        for each in held:
            if (each.starts_at, each.service, each.name.casefold()) == (span[0], service, name.casefold()):
                return each
        if len(held) >= self._diary.most_per_caller:
            raise Declined(f"one caller can hold at most {self._diary.most_per_caller} appointments")
        return None

    def _moved(self, held: Appointment, start: datetime, now: datetime) -> Span:
        if held.status != "booked":
            raise Declined("that appointment was cancelled; book a new one")
        return self._diary.bookable(start, (held.ends_at - held.starts_at) // timedelta(minutes=1), now)

    async def _set(
        self, connection: AsyncConnection, appointment_id: UUID, **values: Any
    ) -> list[Appointment]:
        statement = update(appointments).where(self._within, appointments.c.id == appointment_id)
        return list(await connection.execute(statement.values(values).returning(appointments)))
