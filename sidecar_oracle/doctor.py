"""Checks of a deployment, one line each."""

import asyncio
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from control_plane.work.broker import celery_app
from sidecar_oracle.deployment import Deployment, joined
from sidecar_oracle.private.errors import StartupError

_OVERDUE_SECONDS = 60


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


async def _stored_state(deployment: Deployment) -> list[Check]:
    async with deployment.node() as node:
        [(overdue,)] = await node.database.run(
            "SELECT count(*) FROM work JOIN calls ON id = call_id"
            " WHERE status = 'ended' AND updated_at < now() - make_interval(secs => %(seconds)s)",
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
