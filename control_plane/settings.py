"""The deployment's settings, read from `SIDECAR_*` environment variables."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr
from pydantic_settings import SettingsConfigDict

from control_plane.admission.settings import AdmissionSettings
from control_plane.model_settings import ModelSettings
from control_plane.observability.settings import ObservabilitySettings
from control_plane.presence.settings import DrainSettings
from control_plane.telephony.deployment_settings import TelephonySettings
from control_plane.widget.deployment_settings import SpeechSettings

SHORTEST_KEY = 32


def _long_enough(key: SecretStr) -> SecretStr:
    text = key.get_secret_value().strip()
    if len(text) < SHORTEST_KEY:
        raise ValueError(f"must have at least {SHORTEST_KEY} characters")
    return SecretStr(text)


def _web_address(url: str) -> str:
    if not url.startswith(("http://", "https://")):
        raise ValueError("must begin with http:// or https://")
    return url.rstrip("/")


def _postgres_address(url: SecretStr) -> SecretStr:
    scheme, separator, rest = url.get_secret_value().partition("://")
    if not separator or scheme.partition("+")[0] not in ("postgres", "postgresql"):
        raise ValueError("must begin with postgresql://")
    return SecretStr(f"postgresql://{rest}")


def _redis_address(url: SecretStr) -> SecretStr:
    scheme, _, rest = url.get_secret_value().partition("://")
    if scheme not in ("redis", "rediss", "unix", "redis+socket"):
        raise ValueError("must begin with redis://, rediss:// or unix://")
    return SecretStr(f"redis+socket://{rest}") if scheme == "unix" else url


Key = Annotated[SecretStr, AfterValidator(_long_enough)]
WebAddress = Annotated[str, AfterValidator(_web_address)]


class Settings(
    ModelSettings, TelephonySettings, SpeechSettings, AdmissionSettings, ObservabilitySettings, DrainSettings
):
    model_config = SettingsConfigDict(env_prefix="SIDECAR_", env_ignore_empty=True)

    database_url: Annotated[SecretStr, AfterValidator(_postgres_address)] | None = None
    redis_url: Annotated[SecretStr, AfterValidator(_redis_address)] | None = None
    api_key: Key | None = None
    secret_key: Key | None = None
    previous_secret_key: Key | None = None
    public_url: WebAddress | None = None
    allowed_hosts: str = ""
    embedding_model: str | None = None
    abandon_after_seconds: float = Field(default=900, gt=0)
    config_max_age_seconds: float = Field(default=3600, gt=0)
    audit_days: int = Field(default=400, ge=30, le=36_500)
    log_level: Annotated[Literal["DEBUG", "INFO", "WARNING", "ERROR"], BeforeValidator(str.upper)] = "INFO"
