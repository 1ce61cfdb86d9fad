"""Checks of a deployment, one line each."""

import asyncio
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import BaseModel

from adapters.plain_text import one_line
from control_plane.work.broker import celery_app
from inference.endpoint import Endpoint
from inference.models import ModelFailure, Models, Role
from sidecar_oracle.deployment import Deployment, joined
from sidecar_oracle.private.errors import StartupError

_OVERDUE_SECONDS = 60
# A local server may have to load the model first.
_MODEL_SECONDS = 30
_OFF_WITHOUT: dict[Role, str] = {
    "oracle": "the oracle's coaching",
    "distiller": "facts distilled by a model",
    "judge": "judged calls, and judged answers in `sidecar eval memory`",
    "critic": "proposed directives, and drafts of agents and scenarios",
    "caller": "test callers that have no script",
}


class Readiness(BaseModel):
    ready: bool


class Check(NamedTuple):
    verdict: Literal["ok", "note", "wrong"]
    text: str


def examine(data_dir: Path | None) -> bool:
    """Print each check. False if any is wrong."""
    is_well = True
    for check in _checks(joined(data_dir)):
        print(f"{check.verdict:>5}  {check.text}")
        is_well &= check.verdict != "wrong"
    return is_well


def _checks(deployment: Deployment) -> Iterator[Check]:
    settings = deployment.settings
    yield Check("ok", "The settings are valid.")
    if not (settings.public_url or "").startswith("https://"):
        yield Check("note", "SIDECAR_PUBLIC_URL is not an https address, which hosted platforms need.")
    yield from asyncio.run(_model_checks(settings.models()))
    if settings.database_url is None:
        yield Check("note", f"No database is running. `sidecar serve` starts one in {deployment.data_dir}.")
        return
    try:
        deployment.prepare_database(may_upgrade=False)
        yield Check("ok", "Postgres answers, and its schema is current.")
        yield from asyncio.run(_stored_state(deployment))
    except StartupError as error:
        yield Check("wrong", str(error))
    yield _broker(deployment)


async def _model_checks(models: Models) -> list[Check]:
    roles_of: dict[Endpoint, list[Role]] = {}
    for role, endpoint in models.endpoints.items():
        roles_of.setdefault(endpoint, []).append(role)
    try:
        await models.warm()
        checks = list(await asyncio.gather(*(_try_model(models, roles) for roles in roles_of.values())))
    finally:
        await models.close()
    checks += [
        Check(
            "note",
            f"{name} has no price, so its cost is unknown and caps in dollars do not stop it. "
            "Give it one in SIDECAR_MODEL_PRICES, or cap the number of model calls.",
        )
        for name in dict.fromkeys(endpoint.model for endpoint in roles_of)
        if models.prices.find(name) is None
    ]
    if off := [part for role, part in _OFF_WITHOUT.items() if role not in models.roles]:
        cause = "Off for want of a model" if models.roles else "SIDECAR_MODEL is not set, so these are off"
        still_on = "Truth checks, reflexes, fading memory and deterministic scores need none."
        checks.append(Check("note", f"{cause}: {', '.join(off)}. {still_on}"))
    return checks


async def _try_model(models: Models, roles: list[Role]) -> Check:
    endpoint = models.endpoints[roles[0]]
    name = f"{endpoint.model} at {endpoint.host} ({', '.join(roles)})"
    question = [{"role": "user", "content": "This is a check of the connection. Set ready to true."}]
    try:
        answer = await models.ask(roles[0], question, Readiness, deadline=_MODEL_SECONDS)
    except ModelFailure as failure:
        return Check("wrong", f"{name} cannot be used: {one_line(str(failure))}")
    return Check("ok", f"{name} answered in {answer.usage.latency_ms:,.0f} ms.")


async def _stored_state(deployment: Deployment) -> list[Check]:
    async with deployment.node() as node:
        [(overdue,)] = await node.database.run(
            "SELECT count(*) FROM work JOIN calls ON id = call_id"
            " WHERE status = 'ended' AND updated_at < now() - make_interval(secs => %(seconds)s)"
            " AND (leased_until IS NULL OR leased_until < now())",
            {"seconds": _OVERDUE_SECONDS},
        )
    return [
        Check("ok", "The secret key opens the agents' secrets."),
        Check("wrong", f"Jobs waiting for over a minute: {overdue:,}. Is a worker running?")
        if overdue
        else Check("ok", "No work is overdue."),
    ]


def _broker(deployment: Deployment) -> Check:
    if deployment.settings.redis_url is None:
        return Check("wrong", "There is no Redis, so no worker can run: set SIDECAR_REDIS_URL.")
    with celery_app(deployment.settings.redis_url.get_secret_value()).connection_for_write() as connection:
        try:
            connection.ensure_connection(max_retries=0)
        except Exception as error:
            return Check("wrong", f"Redis does not answer: {error}")
    return Check("ok", "Redis answers.")
