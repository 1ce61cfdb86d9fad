"""The appointment book as one caller's tools."""

from collections.abc import Callable
from datetime import UTC, date, datetime, time, timedelta
from typing import Any

from agent_factory.tools.diary import Diary
from agent_factory.tools.results import ToolResult
from control_plane.factory_tools.book import Appointment, Book, Caller, reference

_MOST_TIMES = 48
_DAYS_SEARCHED = 60
_MOST_LISTED = 50
_REPEATED = "This was done earlier in the call, and it stands."


class Booking:
    def __init__(self, book: Book, diary: Diary, caller: Caller, clock: Callable[[], datetime]) -> None:
        self._book = book
        self._diary = diary
        self._caller = caller
        self._clock = clock
        self._reported: dict[str, dict[str, Any]] = {}

    async def find_slots(self, arguments: dict[str, Any]) -> ToolResult:
        diary, now = self._diary, self._clock()
        minutes = diary.service(arguments.get("service")).minutes
        today = now.astimezone(diary.zone).date()
        asked = date.fromisoformat(arguments["date"]) if "date" in arguments else today
        diary.check_day(asked, now)
        since = datetime.combine(asked, time(), diary.zone).astimezone(UTC)
        taken = await self._book.taken(since, since + timedelta(days=_DAYS_SEARCHED + 1))
        for day in (asked + timedelta(days=ahead) for ahead in range(_DAYS_SEARCHED)):
            if times := [_spoken(each) for each in diary.free(day, minutes, taken, now)]:
                every = -(-len(times) // _MOST_TIMES)
                found: dict[str, Any] = {**_day(day), "available_times": times[::every]}
                if every > 1:
                    found["advice"] = "There are more times between these."
                if day != asked and "date" in arguments:
                    found["advice"] = "The day asked for has nothing. This is the next day that does."
                return ToolResult(found)
        advice = f"Nothing in the {_DAYS_SEARCHED} days from that date."
        return ToolResult({"found": False, "available_times": [], "advice": advice})

    async def book(self, arguments: dict[str, Any]) -> ToolResult:
        service, now = self._diary.service(arguments.get("service")), self._clock()
        span = self._diary.bookable(self._start(arguments), service.minutes, now)
        made = await self._book.add(
            span, service.name, arguments["name"], arguments.get("notes"), self._caller, now
        )
        return self._done("booked", made)

    async def coming(self) -> ToolResult:
        held = await self._book.coming(self._caller, self._clock())
        listed: dict[str, Any] = {"appointments": [self._shown(each) for each in held[:_MOST_LISTED]]}
        if self._caller.number is None:
            listed["advice"] = "The caller's number is unknown, so only this call's bookings can be seen."
        return ToolResult(listed if held else {"found": False, **listed})

    async def reschedule(self, arguments: dict[str, Any]) -> ToolResult:
        code, start = arguments["appointment_id"], self._start(arguments)
        return self._done("rescheduled", await self._book.move(self._caller, code, start, self._clock()))

    async def cancel(self, arguments: dict[str, Any]) -> ToolResult:
        code = arguments["appointment_id"]
        return self._done("cancelled", await self._book.cancel_own(self._caller, code, self._clock()))

    def reported(self, outcome: ToolResult) -> ToolResult:
        """A change as the model is to hear of it. A second success would read as a duplicate write."""
        if outcome.status != "ok":
            return outcome
        result = outcome.result
        if self._reported.get(result["appointment_id"]) == result:
            shown = {name: value for name, value in result.items() if name != "success"}
            return ToolResult(shown | {"status": "unchanged", "advice": _REPEATED})
        self._reported[result["appointment_id"]] = result
        return outcome

    def _start(self, arguments: dict[str, Any]) -> datetime:
        written = arguments["time"].upper()
        hours, _, rest = written.partition(":")
        hour, minute = int(hours), int(rest[:2])
        if written.endswith("M"):
            hour = hour % 12 + 12 * written.endswith("PM")
        day = date.fromisoformat(arguments["date"])
        return self._diary.instant(datetime.combine(day, time(hour, minute)))

    def _done(self, status: str, appointment: Appointment) -> ToolResult:
        return ToolResult({"success": True, "status": status, **self._shown(appointment)})

    def _shown(self, appointment: Appointment) -> dict[str, Any]:
        local = appointment.starts_at.astimezone(self._diary.zone)
        return {
            **_day(local.date()),
            "time": _spoken(local),
            "service": appointment.service,
            "name": appointment.name,
            "appointment_id": reference(appointment.id),
        }


def _spoken(local: datetime) -> str:
    """The truth engine cannot tell whether a bare 10:00 is in the morning."""
    return f"{local.hour % 12 or 12}:{local:%M} {'AM' if local.hour < 12 else 'PM'}"


def _day(day: date) -> dict[str, str]:
    return {"date": day.isoformat(), "weekday": f"{day:%A}"}
