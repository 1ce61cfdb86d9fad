"""The settings of the log, metrics and traces."""

from importlib.metadata import PackageNotFoundError, version
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, SecretStr
from pydantic_settings import BaseSettings

LogFormat = Literal["auto", "json", "text"]

_SHORTEST_TOKEN = 32


def _token(token: SecretStr) -> SecretStr:
    text = token.get_secret_value().strip()
    if len(text) < _SHORTEST_TOKEN or not (text.isascii() and text.isprintable()):
        raise ValueError(f"must have at least {_SHORTEST_TOKEN} ASCII characters")
    return SecretStr(text)


def _installed(is_wanted: bool) -> bool:
    try:
        return is_wanted and all(
            map(version, ("opentelemetry-sdk", "opentelemetry-exporter-otlp-proto-http"))
        )
    except PackageNotFoundError:
        raise ValueError("needs the `traces` extra: install sidecar-oracle[traces]") from None


class ObservabilitySettings(BaseSettings):
    log_format: Annotated[LogFormat, BeforeValidator(str.lower)] = "auto"
    metrics_token: Annotated[SecretStr, AfterValidator(_token)] | None = None
    traces: Annotated[bool, AfterValidator(_installed)] = False
