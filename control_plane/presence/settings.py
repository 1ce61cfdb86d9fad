from pydantic import Field
from pydantic_settings import BaseSettings


class DrainSettings(BaseSettings):
    drain_notice_seconds: float = Field(default=0, ge=0, allow_inf_nan=False)
    drain_seconds: float = Field(default=15, ge=0, allow_inf_nan=False)
