"""This feature's part of the deployment's settings."""

from pydantic_settings import BaseSettings


class AdmissionSettings(BaseSettings):
    pass
