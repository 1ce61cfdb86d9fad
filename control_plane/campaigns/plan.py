"""What an operator sets for a campaign."""

from typing import Annotated

from pydantic import AfterValidator, Field

from agent_factory.fields import Name, Strict
from control_plane.campaigns.consent import Consent
from control_plane.campaigns.hours import CallingHours
from control_plane.campaigns.numbers import region_code

Region = Annotated[str, Field(max_length=20), AfterValidator(region_code)]
Delay = Annotated[float, Field(ge=1, le=30 * 86_400)]


class Retries(Strict):
    """Seconds to wait after each outcome. None means that it is not tried again."""

    max_attempts: int = Field(default=3, ge=1, le=10)
    busy_seconds: Delay | None = 900
    no_answer_seconds: Delay | None = 4 * 3600
    machine_seconds: Delay | None = 24 * 3600

    def delay(self, outcome: str, attempts: int) -> float | None:
        delays = {
            "busy": self.busy_seconds,
            "no_answer": self.no_answer_seconds,
            "machine": self.machine_seconds,
        }
        return delays.get(outcome) if attempts < self.max_attempts else None


class Plan(Strict):
    name: Name
    region: Region | None = None
    consent: Consent | None = None
    calls_per_minute: float = Field(default=6, ge=0.01, le=600)
    max_concurrent_calls: int = Field(default=3, ge=1, le=500)
    calling_hours: CallingHours = CallingHours()
    retries: Retries = Retries()
