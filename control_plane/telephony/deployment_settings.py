"""The deployment's Twilio account, and the limits of the accounts that share it."""

from typing import Annotated

from pydantic import AfterValidator, Field, SecretStr
from pydantic_settings import BaseSettings

from control_plane.telephony.regions import known_country


def _countries(listed: str) -> str:
    return ",".join(known_country(each) for each in listed.split(",") if each.strip())


class TelephonySettings(BaseSettings):
    twilio_account_sid: str | None = None
    twilio_auth_token: SecretStr | None = None
    twilio_base_url: str = Field(default="https://api.twilio.com", pattern=r"^https?://")
    twilio_timeout_seconds: float = Field(default=10, gt=0, le=30)
    phone_max_numbers: int = Field(default=5, ge=0)
    phone_max_concurrent_calls: int = Field(default=10, ge=0)
    phone_countries: Annotated[str, AfterValidator(_countries)] = "US,CA"
