"""The settings of the deployment's models: a default, and what each role may have instead."""

import json
from pathlib import Path
from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, SecretStr, StringConstraints, model_validator
from pydantic_settings import BaseSettings

from control_plane.observability.models import ObservedModels
from inference.endpoint import OPENAI_URL, Endpoint
from inference.models import ROLES, Models, Role
from inference.prices import Prices

_OFF = "off"


def _origin(url: str) -> tuple[str, str | None, int]:
    parts = urlsplit(url)
    return parts.scheme, parts.hostname, parts.port or (443 if parts.scheme == "https" else 80)


def _base_url(url: str) -> str:
    url = url.strip()
    scheme, host, _ = _origin(url)
    if scheme not in ("http", "https") or not host:
        raise ValueError("must begin with http:// or https:// and name a host")
    if any(mark in url for mark in "@?#"):
        raise ValueError("must hold no user name, password or query: the key has a variable of its own")
    return url.rstrip("/").removesuffix("/chat/completions")


def _fit_for_a_header(key: SecretStr) -> SecretStr:
    text = key.get_secret_value().strip()
    if not (text.isascii() and text.isprintable()):
        raise ValueError("must be one line of ASCII characters")
    return SecretStr(text)


def _json_object(text: str) -> str:
    try:
        options = json.loads(text)
    except ValueError:
        options = None
    if not isinstance(options, dict):
        raise ValueError('must be a JSON object, such as {"reasoning_effort": "low"}')
    if ours := sorted(options.keys() & {"model", "messages", "stream"}):
        raise ValueError(f"may not set {ours[0]}")
    return text


def _price_table(file: Path) -> Path:
    Prices.load(file)
    return file.expanduser().resolve()


Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
BaseUrl = Annotated[str, AfterValidator(_base_url)]
ApiKey = Annotated[SecretStr, AfterValidator(_fit_for_a_header)]
Options = Annotated[str, AfterValidator(_json_object)]


class ModelSettings(BaseSettings):
    model: Name | None = None
    model_base_url: BaseUrl | None = None
    model_api_key: ApiKey | None = None
    model_options: Options | None = None
    model_prices: Annotated[Path, AfterValidator(_price_table)] | None = None

    oracle_model: Name | None = None
    oracle_model_base_url: BaseUrl | None = None
    oracle_model_api_key: ApiKey | None = None
    oracle_model_options: Options | None = None

    distiller_model: Name | None = None
    distiller_model_base_url: BaseUrl | None = None
    distiller_model_api_key: ApiKey | None = None
    distiller_model_options: Options | None = None

    judge_model: Name | None = None
    judge_model_base_url: BaseUrl | None = None
    judge_model_api_key: ApiKey | None = None
    judge_model_options: Options | None = None

    critic_model: Name | None = None
    critic_model_base_url: BaseUrl | None = None
    critic_model_api_key: ApiKey | None = None
    critic_model_options: Options | None = None

    caller_model: Name | None = None
    caller_model_base_url: BaseUrl | None = None
    caller_model_api_key: ApiKey | None = None
    caller_model_options: Options | None = None

    talker_model: Name | None = None
    talker_model_base_url: BaseUrl | None = None
    talker_model_api_key: ApiKey | None = None
    talker_model_options: Options | None = None

    @model_validator(mode="after")
    def _complete(self) -> Self:
        self.endpoints()
        self.talker()
        return self

    def models(self) -> Models:
        return ObservedModels(self.endpoints(), Prices.load(self.model_prices))

    def endpoints(self) -> dict[Role, Endpoint]:
        return {role: endpoint for role in ROLES if (endpoint := self._endpoint(role)) is not None}

    def talker(self) -> Endpoint | None:
        """The model that speaks for factory agents which have no upstream of their own."""
        return self._endpoint("talker")

    def _endpoint(self, role: str) -> Endpoint | None:
        own_model, own_url, key, options = (
            getattr(self, f"{role}_model{suffix}") for suffix in ("", "_base_url", "_api_key", "_options")
        )
        variable = f"SIDECAR_{role.upper()}_MODEL"
        model = own_model or self.model
        if model is None and (own_url or key):
            raise ValueError(f"{variable}: must name the model that its address or key is for")
        if model is None or model.lower() == _OFF:
            return None
        default_url = self.model_base_url or OPENAI_URL
        if key is None and _origin(own_url or default_url) == _origin(default_url):
            key = self.model_api_key
        url = own_url or self.model_base_url
        if url is None and key is None:
            variable = variable if own_model else "SIDECAR_MODEL"
            raise ValueError(f"{variable}: needs {variable}_BASE_URL, or {variable}_API_KEY for OpenAI")
        if options is None and model == (self.model or model) and (own_url or default_url) == default_url:
            options = self.model_options
        return Endpoint(model, url, key and key.get_secret_value(), json.loads(options or "{}"))
