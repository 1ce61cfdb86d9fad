"""This feature's part of the deployment's settings."""

from pydantic import Field
from pydantic_settings import BaseSettings

SLOWEST_RATE = 0.1


class AdmissionSettings(BaseSettings):
    events_per_second: float | None = Field(default=None, ge=SLOWEST_RATE)
    requests_per_second: float | None = Field(default=None, ge=SLOWEST_RATE)
    events_in_hand: int = Field(default=128, ge=1)
    max_connections: int = Field(default=20_000, ge=1)
    max_account_connections: int = Field(default=5000, ge=1)
