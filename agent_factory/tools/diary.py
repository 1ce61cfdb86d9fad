"""The appointment book's rules: when it is open, and which times can be booked."""

import re
from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime, time, timedelta
from functools import cache
from typing import Annotated, Any, Self
from zoneinfo import ZoneInfo, available_timezones

from pydantic import AfterValidator, Field, field_validator, model_validator

from agent_factory.fields import WEEKDAYS, Name, Strict, Weekday
from agent_factory.tools.results import Declined

Span = tuple[datetime, datetime]

_HOURS = re.compile(r"([0-9]{1,2}):([0-5][0-9]) ?[-–] ?([0-9]{1,2}):([0-5][0-9])")
zone_names = cache(available_timezones)


def _minutes(hours: str) -> tuple[int, int]:
    if match := _HOURS.fullmatch(hours):
        opens, closes = int(match[1]) * 60 + int(match[2]), int(match[3]) * 60 + int(match[4])
        if opens < closes <= 24 * 60:
            return opens, closes
    raise ValueError("must be like 09:00-17:00, on the 24-hour clock and within one day")


def _hours(hours: str) -> str:
    _minutes(hours)
    return hours


def _day(day: str) -> str:
    return date.fromisoformat(day).isoformat()


Hours = Annotated[str, AfterValidator(_hours)]
# Kept as text, since a definition is stored as JSON.
Day = Annotated[str, AfterValidator(_day)]


class Service(Strict):
    name: Name
    minutes: int = Field(ge=5, le=720)


class Closure(Strict):
    """The days from `first` to `last`, or only `hours` of each."""

    first: Day
    last: Day | None = None
    hours: Hours | None = None

    @model_validator(mode="before")
    @classmethod
    def _as_written(cls, value: Any) -> Any:
        fields = value if isinstance(value, dict) else {"first": value}
        return {name: each.isoformat() if isinstance(each, date) else each for name, each in fields.items()}

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.last is not None and self.last < self.first:
            raise ValueError("last is before first")
        return self


class Diary(Strict):
    """Agents of one account that give the same `book` share its appointments."""

    timezone: str
    hours: dict[Weekday, Annotated[list[Hours], Field(max_length=12)]] = Field(min_length=1)
    services: list[Service] = Field(
        default=[Service(name="appointment", minutes=30)], min_length=1, max_length=100
    )
    closures: list[Closure] = Field(default=[], max_length=500)
    step_minutes: int = Field(default=30, ge=5, le=720)
    notice_minutes: int = Field(default=0, ge=0, le=43_200)
    horizon_days: int = Field(default=180, ge=1, le=730)
    most_per_caller: int = Field(default=5, ge=1, le=50)
    book: Name | None = None

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str) -> str:
        if name not in zone_names():
            raise ValueError("must be an IANA time zone, such as America/New_York")
        return name

    @field_validator("hours", mode="before")
    @classmethod
    def _listed(cls, hours: Any) -> Any:
        if not isinstance(hours, dict):
            return hours
        return {day: [each] if isinstance(each, str) else each for day, each in hours.items()}

    @field_validator("services")
    @classmethod
    def _distinct(cls, services: list[Service]) -> list[Service]:
        if len({service.name.casefold() for service in services}) < len(services):
            raise ValueError("two have the same name")
        return services

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)

    def service(self, name: str | None) -> Service:
        if name is None and len(self.services) == 1:
            return self.services[0]
        for service in self.services:
            if name is not None and service.name.casefold() == name.casefold():
                return service
        raise Declined(f"the service must be one of: {', '.join(each.name for each in self.services)}")

    def instant(self, moment: datetime) -> datetime:
        """In UTC. A time without an offset is local; one that the clocks show twice is the first."""
        if not 2000 <= moment.year < 3000:
            raise Declined("that year is out of range")
        if moment.tzinfo is not None:
            return moment.astimezone(UTC)
        instant = moment.replace(tzinfo=self.zone).astimezone(UTC)
        if instant.astimezone(self.zone).replace(tzinfo=None) != moment:
            raise Declined("that time does not exist on that day, because the clocks go forward")
        return instant

    def bookable(self, start: datetime, minutes: int, now: datetime) -> Span:
        """The span of an appointment at the UTC time `start`. Raises `Declined` if the rules forbid it."""
        end, day = start + timedelta(minutes=minutes), start.astimezone(self.zone).date()
        if start <= now:
            raise Declined("that time is in the past")
        if start < now + timedelta(minutes=self.notice_minutes):
            raise Declined(f"appointments need {self.notice_minutes} minutes' notice")
        self.check_day(day, now)
        if any(_overlap((start, end), closed) for closed in self._closed(day)):
            raise Declined("the business is closed then")
        if not any(opens <= start and end <= closes for opens, closes in self._open(day)):
            raise Declined("that is outside opening hours")
        return start, end

    def check_day(self, day: date, now: datetime) -> None:
        if day < (today := now.astimezone(self.zone).date()):
            raise Declined(f"that date is in the past; today is {today}")
        if day > self._last_day(now):
            raise Declined(f"appointments can be made at most {self.horizon_days} days ahead")

    def free(self, day: date, minutes: int, taken: Sequence[Span], now: datetime) -> Iterator[datetime]:
        """The local times on one day at which an appointment of that length can start."""
        if day > self._last_day(now):
            return
        length, earliest = timedelta(minutes=minutes), now + timedelta(minutes=self.notice_minutes)
        whole = self._span(day, 0, 24 * 60)
        busy = [span for span in (*taken, *self._closed(day)) if _overlap(span, whole)]
        for start, closes in self._open(day):
            while start + length <= closes:
                local, span = start.astimezone(self.zone), (start, start + length)
                # A caller has no way to name the second pass of an hour that the clocks repeat.
                if start > earliest and not local.fold and not any(_overlap(span, each) for each in busy):
                    yield local
                start += timedelta(minutes=self.step_minutes)

    def _last_day(self, now: datetime) -> date:
        return now.astimezone(self.zone).date() + timedelta(days=self.horizon_days)

    def _open(self, day: date) -> list[Span]:
        merged: list[tuple[int, int]] = []
        for opens, closes in sorted(map(_minutes, self.hours.get(WEEKDAYS[day.weekday()], []))):
            if merged and opens <= merged[-1][1]:
                merged[-1] = (merged[-1][0], max(closes, merged[-1][1]))
            else:
                merged.append((opens, closes))
        return [self._span(day, *each) for each in merged]

    def _closed(self, day: date) -> list[Span]:
        written = day.isoformat()
        return [
            self._span(day, *_minutes(closure.hours or "00:00-24:00"))
            for closure in self.closures
            if closure.first <= written <= (closure.last or closure.first)
        ]

    def _span(self, day: date, opens: int, closes: int) -> Span:
        """Hours are on the wall clock and lengths are real time, so spans are in UTC."""
        midnight = datetime.combine(day, time(), self.zone)
        start, end = midnight + timedelta(minutes=opens), midnight + timedelta(minutes=closes)
        return start.astimezone(UTC), end.astimezone(UTC)


def _overlap(one: Span, other: Span) -> bool:
    return one[0] < other[1] and other[0] < one[1]
