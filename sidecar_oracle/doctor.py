"""Checks of a deployment, one line each."""

import asyncio
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import BaseModel

from adapters.plain_text import one_line
from control_plane.overview import deployment as facts
from control_plane.work.broker import celery_app
from inference.endpoint import Endpoint
from inference.models import ModelFailure, Models, Role
from sidecar_oracle.deployment import Deployment, joined
from sidecar_oracle.private.errors import StartupError

# A local server may have to load the model first.
_MODEL_SECONDS = 30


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
    if not facts.has_https_address(settings):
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
        for name in facts.unpriced_models(models)
    ]
    if off := facts.off_for_want_of_a_model(models).values():
        cause = "Off for want of a model" if models.roles else "SIDECAR_MODEL is not set, so these are off"
        checks.append(Check("note", f"{cause}: {', '.join(off)}. {facts.NEED_NO_MODEL}"))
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
        overdue = await facts.overdue_jobs(node.database)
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
