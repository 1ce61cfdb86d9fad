"""Each long-running process reports itself to the database, for `sidecar doctor` and for /metrics.

Workers and schedulers listen on no port, so their metrics go with the report. They can do no work without
the database, so little is missed while it is down.
"""

import asyncio
import os
import socket
import time
from contextlib import suppress
from typing import Final, Literal

import msgspec

from control_plane.node import Node
from control_plane.observability import metrics, traces
from control_plane.storage.database import Database, Unavailable

Role = Literal["api", "worker", "live_worker", "scheduler"]

_REPORT_SECONDS = 5.0
# A process that has missed this many seconds of reports is taken for dead.
SILENT_SECONDS: Final = 20
_LAG_SECONDS = 0.1

_REPORT: Final = """
WITH forgotten AS (
    DELETE FROM processes WHERE name IN (
        SELECT name FROM processes WHERE seen_at < now() - interval '1 hour' AND name <> %(name)s
        FOR UPDATE SKIP LOCKED)
)
INSERT INTO processes (name, roles, seen_at, clock_ahead, metrics)
VALUES (%(name)s, %(roles)s, now(), %(clock)s - extract(epoch FROM now()), %(metrics)s::json)
ON CONFLICT (name) DO UPDATE SET roles = excluded.roles, seen_at = excluded.seen_at,
    clock_ahead = excluded.clock_ahead, metrics = excluded.metrics
"""


class Family(msgspec.Struct, array_like=True):
    """One metric. A sample is a name, its labels and a value."""

    name: str
    meaning: str
    type: str
    samples: list[tuple[str, dict[str, str], float]]


def watch(node: Node, *roles: Role) -> None:
    """Call once in each process. It reports until the node closes."""
    if node.settings.traces:
        traces.start(roles[0])

    async def report_process() -> None:
        await _report(node.database, roles)

    node.background.repeat(report_process, _REPORT_SECONDS)
    node.background.repeat(_measure_lag, 0)


def own_name(role: Role) -> str:
    return f"{role}@{socket.gethostname()}:{os.getpid()}"


def own_metrics() -> list[Family]:
    return [
        Family(each.name, each.documentation, each.type, [sample[:3] for sample in each.samples])
        for each in metrics.REGISTRY.collect()
    ]


async def _report(database: Database, roles: tuple[Role, ...]) -> None:
    name = own_name(roles[0])
    try:
        while True:
            counted = None if "api" in roles else msgspec.json.encode(own_metrics()).decode()
            # Others tell the log of an outage.
            with suppress(Unavailable):
                await database.run(
                    _REPORT, {"name": name, "roles": list(roles), "clock": time.time(), "metrics": counted}
                )
            await asyncio.sleep(_REPORT_SECONDS)
    except asyncio.CancelledError:
        with suppress(Unavailable, TimeoutError):
            async with asyncio.timeout(0.5):
                await database.run("DELETE FROM processes WHERE name = %(name)s", {"name": name})
        await asyncio.to_thread(traces.flush)
        raise


async def _measure_lag() -> None:
    began = time.perf_counter()
    await asyncio.sleep(_LAG_SECONDS)
    metrics.LOOP_LAG.observe(max(0, time.perf_counter() - began - _LAG_SECONDS))
