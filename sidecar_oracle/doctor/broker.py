"""Redis, reached as the workers reach it."""

from collections.abc import Iterator
from typing import Any

from redis.exceptions import AuthenticationError, ResponseError

from adapters.plain_text import one_line
from control_plane.work.broker import celery_app
from sidecar_oracle.deployment import Deployment
from sidecar_oracle.doctor.check import Check

_NEARLY_FULL = 0.9


def checks(deployment: Deployment) -> Iterator[Check]:
    settings = deployment.settings
    if settings.redis_url is not None:
        yield _examine(settings.redis_url.get_secret_value())
    elif settings.database_url is not None:
        cure = "Set SIDECAR_REDIS_URL, or run `sidecar serve`, which starts one."
        yield Check("wrong", "There is no Redis, so no worker can run.", cure)


def _examine(url: str) -> Check:
    try:
        with celery_app(url).connection_for_write() as connection:
            connection.ensure_connection(max_retries=0)
            facts = _facts(connection.default_channel.client)  # type: ignore[attr-defined]
    except Exception as error:
        if isinstance(error.__cause__ or error, AuthenticationError):
            cure = "Correct it in SIDECAR_REDIS_URL, as in redis://:PASSWORD@HOST:6379/0."
            return Check("wrong", "Redis refuses the password, or wants one.", cure)
        cure = "Start it, or correct SIDECAR_REDIS_URL. Until then the oracle is off and grades wait."
        return Check("wrong", f"Redis does not answer: {one_line(str(error))}", cure)
    if facts.get("role") == "slave":
        return Check("wrong", "Redis is a read-only replica.", "Point SIDECAR_REDIS_URL at its primary.")
    if 0 < _NEARLY_FULL * facts.get("maxmemory", 0) < facts.get("used_memory", 0):
        return Check(
            "wrong",
            "Redis is nearly out of memory.",
            "Raise its maxmemory, or give Sidecar Oracle a Redis to itself.",
        )
    return Check("ok", "Redis answers.")


def _facts(client: Any) -> dict[str, Any]:
    try:
        return dict(client.info())
    except ResponseError:
        # A managed server may not allow INFO.
        return {}
