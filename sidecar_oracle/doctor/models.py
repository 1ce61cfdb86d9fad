"""One real question to each model."""

import asyncio
import re
from collections.abc import Iterator

from pydantic import BaseModel

from adapters.plain_text import one_line
from control_plane.overview import deployment as facts
from control_plane.settings import Settings
from inference.endpoint import Endpoint
from inference.models import ModelFailure, Models
from sidecar_oracle.deployment import Deployment
from sidecar_oracle.doctor.check import Check

# A local server may have to load the model first.
_MODEL_SECONDS = 30
_QUESTION = [{"role": "user", "content": "This is a check of the connection. Set ready to true."}]
# The first that the failure's text fits.
_CURES = {
    r"HTTP 40[13]": "Set {variable}_API_KEY to a key that this endpoint accepts.",
    r"HTTP 404": "Check the name in {variable}, and that {variable}_BASE_URL has its path, such as /v1.",
    r"HTTP (402|429)": "Check the key's quota and billing with the model's provider.",
    r"HTTP 5": "The fault is the provider's. Try again, or name another model in {variable}.",
    r"HTTP 4": "Check the name in {variable}, and any {variable}_OPTIONS.",
    r"no answer within": "Check that this machine can reach it, or name a faster model in {variable}.",
    r"no answer from": "Start its server, or correct {variable}_BASE_URL.",
    r"the reply is not a chat": "Point {variable}_BASE_URL at an OpenAI-compatible API.",
    r"": "Name a model in {variable} that can answer in JSON.",
}


class Readiness(BaseModel):
    ready: bool


def checks(deployment: Deployment) -> Iterator[Check]:
    yield from asyncio.run(_try_each(deployment.settings))
    models = deployment.settings.models()
    for name in facts.unpriced_models(models):
        yield Check(
            "note",
            f"{name} has no price, so its cost is unknown and caps in dollars do not stop it.",
            "Give it one in SIDECAR_MODEL_PRICES, or cap the number of model calls.",
        )
    if off := facts.off_for_want_of_a_model(models).values():
        cause = "Off for want of a model" if models.roles else "SIDECAR_MODEL is not set, so these are off"
        yield Check("note", f"{cause}: {', '.join(off)}.", facts.NEED_NO_MODEL)


async def _try_each(settings: Settings) -> list[Check]:
    roles_of: dict[Endpoint, list[str]] = {}
    for role, endpoint in settings.endpoints().items():
        roles_of.setdefault(endpoint, []).append(role)
    if talker := settings.talker():
        roles_of.setdefault(talker, ["talker"])
    return await asyncio.gather(*(_try(settings, *each) for each in roles_of.items()))


async def _try(settings: Settings, endpoint: Endpoint, roles: list[str]) -> Check:
    name = f"{endpoint.model} at {endpoint.host} ({', '.join(roles)})"
    models = Models({"oracle": endpoint})
    try:
        await models.warm()
        answer = await models.ask("oracle", _QUESTION, Readiness, deadline=_MODEL_SECONDS)
    except ModelFailure as failure:
        if roles == ["talker"] and failure.reply:
            # It has only to talk, not to write JSON.
            return Check("ok", f"{name} answered.")
        is_own = any(getattr(settings, f"{roles[0]}_model{part}") for part in ("", "_base_url", "_api_key"))
        variable = f"SIDECAR_{roles[0].upper()}_MODEL" if is_own else "SIDECAR_MODEL"
        cure = next(cure for start, cure in _CURES.items() if re.match(start, str(failure)))
        return Check(
            "wrong", f"{name} cannot be used: {one_line(str(failure))}", cure.format(variable=variable)
        )
    finally:
        await models.close()
    return Check("ok", f"{name} answered in {answer.usage.latency_ms:,.0f} ms.")
