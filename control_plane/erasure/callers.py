"""Erasing all that an account holds about a phone number."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, Self
from uuid import UUID

from pydantic import BaseModel
from sqlalchemy import ARRAY, Column, ColumnElement, Table, Uuid, any_, delete, func, literal, select, update

from control_plane.campaigns.do_not_call import listed
from control_plane.campaigns.store import finish_if_done, set_campaign
from control_plane.campaigns.tables import campaigns, contacts, do_not_call
from control_plane.erasure.calls import NOBODYS_PHONE_CALL, erase_calls
from control_plane.erasure.finding import calls_mentioning, calls_with
from control_plane.erasure.spellings import Number
from control_plane.factory_tools.tables import appointment_books, appointments, caller_messages, is_to_come
from control_plane.memory_evaluations.store import EvaluationStore
from control_plane.memory_evaluations.unquoting import ERASED
from control_plane.node import Node
from control_plane.storage.tables import calls
from control_plane.telephony.tables import phone_calls, recordings, text_messages

Mentions = Literal["list", "erase", "skip"]

_MOST_LISTED = 100


class Counts(BaseModel):
    """`live_calls` are among `calls`. `phone_calls` are the phone's own records, unanswered dials too."""

    calls: int
    live_calls: int
    recordings: int
    phone_calls: int
    texts: int
    messages: int
    appointments: int
    contacts: int


class Erasure(BaseModel):
    """`erased` is what went, or in a preview what would. It never holds the number.

    `mentions` counts other calls that hold the number, and is null if they were not searched. They are among
    the erased only if that was asked for. `mentioned_in` names the newest hundred.
    """

    erased: Counts
    appointments_to_come: int
    mentions: int | None
    mentioned_in: list[UUID]
    on_do_not_call_list: bool


@dataclass(frozen=True)
class Caller:
    """A number, and the calls that are to go with it."""

    node: Node
    account_id: UUID
    number: Number
    call_ids: list[UUID]
    mentioned_in: list[UUID] | None
    keeps_appointments: bool

    @classmethod
    async def find(
        cls, node: Node, account_id: UUID, number: Number, mentions: Mentions, *, keeps_appointments: bool
    ) -> Self:
        own = await calls_with(node.database, account_id, number)
        others = (
            None if mentions == "skip" else await calls_mentioning(node.database, account_id, number, own)
        )
        call_ids = own + others if others and mentions == "erase" else own
        return cls(node, account_id, number, call_ids, others, keeps_appointments)

    async def preview(self) -> Erasure:
        is_live = self._is_theirs(calls.c.id) & (calls.c.status == "live")
        texts, messages = await self._texts(), await self._messages()
        counted = {
            "live_calls": (calls, is_live),
            "recordings": (recordings, self._is_theirs(recordings.c.call_id)),
            "phone_calls": (phone_calls, await self._phone_calls() | self._is_theirs(phone_calls.c.call_id)),
            "texts": (text_messages, texts | self._is_theirs(text_messages.c.call_id)),
            "messages": (caller_messages, messages | self._is_theirs(caller_messages.c.call_id)),
            "appointments": (appointments, self._appointments_that_go),
            "contacts": (contacts, self._contacts),
            "to_come": (appointments, self._appointments & is_to_come),
        }
        query = select(
            listed(self.account_id, self.number.e164).label("is_listed"),
            *(
                select(func.count()).select_from(table).where(which).scalar_subquery().label(name)
                for name, (table, which) in counted.items()
            ),
        )
        async with self.node.database.transaction() as connection:
            found = (await connection.execute(query)).one()
        return Erasure(
            erased=Counts(calls=len(self.call_ids), **found._asdict()),
            appointments_to_come=found.to_come,
            mentions=None if self.mentioned_in is None else len(self.mentioned_in),
            mentioned_in=(self.mentioned_in or [])[:_MOST_LISTED],
            on_do_not_call_list=found.is_listed,
        )

    async def erase(self) -> Erasure:
        """Contacts go first, so that nobody is dialled meanwhile. Calls lead to the rest, so they go last."""
        erasure, database = await self.preview(), self.node.database
        await self._erase_contacts()
        await self._erase_records()
        await EvaluationStore(database, self.account_id).unquote_where(
            self.number.pattern, self.number.is_written_in
        )
        await erase_calls(database, self.account_id, self.call_ids)
        for call_id in self.call_ids:
            self.node.log.forget(call_id)
        return erasure

    async def _erase_contacts(self) -> None:
        """A campaign that failures have paused quotes Twilio's last refusal, which may name the number."""
        detail = func.regexp_replace(campaigns.c.detail, rf"\+?{self.number.e164[1:]}\M", ERASED, "g")
        async with self.node.database.transaction() as connection:
            holding = list(await connection.scalars(select(contacts.c.campaign_id).where(self._contacts)))
        for campaign_id in holding:
            async with self.node.database.transaction() as connection:
                await connection.execute(select(campaigns).filter_by(id=campaign_id).with_for_update())
                await connection.execute(
                    delete(contacts).filter_by(campaign_id=campaign_id).where(self._contacts)
                )
                await set_campaign(connection, campaign_id, detail=detail)
                await finish_if_done(connection, campaign_id)

    async def _erase_records(self) -> None:
        """The do-not-call entry stays, since without it the next list would ring them again."""
        dialled = await self._phone_calls()
        is_talking = phone_calls.c.connected_at.is_not(None) & phone_calls.c.ended_at.is_(None)
        entry = {"account_id": self.account_id, "number": self.number.e164}
        statements = (
            delete(phone_calls).where(dialled, ~is_talking),
            update(phone_calls).where(dialled).values(NOBODYS_PHONE_CALL),
            delete(text_messages).where(await self._texts()),
            delete(caller_messages).where(await self._messages()),
            delete(appointments).where(self._appointments_that_go),
            update(appointments).where(self._appointments).values(erase_when_over=True),
            update(do_not_call).filter_by(**entry).values(note=None),
        )
        for statement in statements:
            async with self.node.database.transaction() as connection:
                await connection.execute(statement)

    def _is_theirs(self, call_id: Column[UUID]) -> ColumnElement[bool]:
        return _is_among(call_id, self.call_ids)

    @property
    def _contacts(self) -> ColumnElement[bool]:
        own = select(campaigns.c.id).where(campaigns.c.account_id == self.account_id)
        return contacts.c.campaign_id.in_(own) & (contacts.c.number == self.number.e164)

    @property
    def _appointments(self) -> ColumnElement[bool]:
        own = select(appointment_books.c.id).where(appointment_books.c.account_id == self.account_id)
        return appointments.c.book_id.in_(own) & (
            (appointments.c.phone == self.number.e164) | self._is_theirs(appointments.c.booked_in_call)
        )

    @property
    def _appointments_that_go(self) -> ColumnElement[bool]:
        return self._appointments & ~is_to_come if self.keeps_appointments else self._appointments

    async def _phone_calls(self) -> ColumnElement[bool]:
        return await self._holding(phone_calls, "caller_number")

    async def _texts(self) -> ColumnElement[bool]:
        return await self._holding(text_messages, "recipient")

    async def _messages(self) -> ColumnElement[bool]:
        called_from = await self._holding(caller_messages, "caller_number")
        return called_from | await self._holding(caller_messages, "callback_number")

    async def _holding(self, table: Table, column: str) -> ColumnElement[bool]:
        """The account's rows whose `column` is the number, however it is spelt there."""
        query = select(table.c.id, table.c[column]).where(
            table.c.account_id == self.account_id, table.c[column].regexp_match(self.number.pattern)
        )
        async with self.node.database.transaction() as connection:
            rows = await connection.execute(query)
        return _is_among(table.c.id, (row_id for row_id, spelt in rows if self.number.is_exactly(spelt)))


def _is_among(column: Column[UUID], ids: Iterable[UUID]) -> ColumnElement[bool]:
    """One parameter, however many ids there are."""
    return column == any_(literal(list(ids), ARRAY(Uuid)))
