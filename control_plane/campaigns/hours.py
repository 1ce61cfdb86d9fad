"""When a person may be called, by the clock on their own wall."""

from collections.abc import Sequence
from datetime import UTC, datetime, time, timedelta
from typing import Annotated, Self
from zoneinfo import ZoneInfo

from pydantic import Field, model_validator

from agent_factory.fields import WEEKDAYS, Strict, Weekday

ClockTime = Annotated[str, Field(pattern=r"^(([01][0-9]|2[0-3]):[0-5][0-9]|24:00)$")]

NO_COMMON_HOURS = "the calling hours never hold in all the time zones that the number could be in"

_HORIZON_DAYS = 15


class CallingHours(Strict):
    start: ClockTime = "09:00"
    end: ClockTime = "20:00"
    days: list[Weekday] = Field(default=list(WEEKDAYS[:5]), min_length=1, max_length=7)

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.start >= self.end:
            raise ValueError("start must be before end")
        return self

    def next_opening(self, now: datetime, zones: Sequence[str]) -> datetime | None:
        """The first moment from `now` that is within the hours in every zone, if there is one."""
        clocks = [ZoneInfo(zone) for zone in zones]
        if self._hold(now, clocks):
            return now
        start = time.fromisoformat(self.start)
        openings = {
            datetime.combine(now.astimezone(clock).date() + timedelta(days), start, clock).astimezone(UTC)
            for clock in clocks
            for days in range(_HORIZON_DAYS)
        }
        return next((each for each in sorted(openings) if each > now and self._hold(each, clocks)), None)

    def _hold(self, moment: datetime, clocks: Sequence[ZoneInfo]) -> bool:
        return all(
            WEEKDAYS[local.weekday()] in self.days and self.start <= f"{local:%H:%M}" < self.end
            for local in map(moment.astimezone, clocks)
        )
