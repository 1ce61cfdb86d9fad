"""This feature's part of the deployment's settings."""

from pydantic_settings import BaseSettings


class ObservabilitySettings(BaseSettings):
    pass
