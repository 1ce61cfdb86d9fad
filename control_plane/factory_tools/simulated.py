"""A test chat's tools. They read the real book and knowledge, and change nothing outside the chat."""

from dataclasses import replace
from datetime import datetime
from types import SimpleNamespace
from typing import Any
from uuid import uuid4

from agent_factory.tools.diary import Diary, Span
from agent_factory.tools.results import Declined, ToolResult
from control_plane.agents.agent import Agent
from control_plane.factory_tools.book import Appointment, Book, Caller, Taken, with_reference
from control_plane.factory_tools.toolbox import Toolbox
from control_plane.storage.database import Database

SIMULATED = "simulated"

_PRETENDED = {"send_sms": "queued", "take_message": "saved for the staff"}
_ONLY_IN_MEMORY = ("book_appointment", "reschedule_appointment", "cancel_appointment", "transfer_call")


class _PencilledBook(Book):
    """What one caller books is kept in memory, over the times that are really taken."""

    def __init__(self, database: Database, agent: Agent, diary: Diary) -> None:
        super().__init__(database, agent, diary)
        self._pencilled: list[Appointment] = []

    async def taken(self, since: datetime, until: datetime) -> list[Span]:
        own = [(each.starts_at, each.ends_at) for each in self._booked()]
        return [*await super().taken(since, until), *own]

    async def coming(self, caller: Caller, now: datetime) -> list[Appointment]:
        return self._booked()

    async def add(
        self,
        span: Span,
        service: str,
        name: str,
        notes: str | None,
        owner: Caller | str | None,
        now: datetime,
    ) -> Appointment:
        if (same := self._repeated(self._booked(), span, service, name)) is not None:
            return same
        await self._check_free(span)
        made: Any = SimpleNamespace(id=uuid4(), status="booked", service=service, name=name)
        self._pencilled.append(made)
        return _changed(made, starts_at=span[0], ends_at=span[1])

    async def move(self, caller: Caller, code: str, start: datetime, now: datetime) -> Appointment:
        held = with_reference(self._pencilled, code)
        span = self._moved(held, start, now)
        await self._check_free(span, but_for=(held.starts_at, held.ends_at))
        return _changed(held, starts_at=span[0], ends_at=span[1])

    async def cancel_own(self, caller: Caller, code: str, now: datetime) -> Appointment:
        return _changed(with_reference(self._pencilled, code), status="cancelled")

    def _booked(self) -> list[Appointment]:
        booked = (each for each in self._pencilled if each.status == "booked")
        return sorted(booked, key=lambda each: each.starts_at)

    async def _check_free(self, span: Span, but_for: Span | None = None) -> None:
        if any(
            each != but_for and each[0] < span[1] and span[0] < each[1] for each in await self.taken(*span)
        ):
            raise Taken


def _changed(held: Appointment, **values: Any) -> Appointment:
    vars(held).update(values)
    return held


class SimulatedToolbox(Toolbox):
    """A result that would have changed something says that it is `simulated`."""

    _book_type = _PencilledBook

    async def _dispatch(self, tool_call_id: str, name: str, arguments: dict[str, Any]) -> ToolResult:
        if not self._is_built_in(name):
            raise Declined("your own tools are not called in a test chat, unless it uses real tools")
        if name in _PRETENDED:
            return ToolResult({"success": True, "status": _PRETENDED[name], SIMULATED: True})
        done = await super()._dispatch(tool_call_id, name, arguments)
        return replace(done, result=done.result | {SIMULATED: True}) if name in _ONLY_IN_MEMORY else done
