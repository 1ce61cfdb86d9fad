"""The settings of the supervisor's models."""

from pydantic import SecretStr
from pydantic_settings import BaseSettings

from inference.models import Models


class ModelSettings(BaseSettings):
    model: str | None = None
    model_base_url: str | None = None
    model_api_key: SecretStr | None = None

    def models(self) -> Models:
        return Models({})
