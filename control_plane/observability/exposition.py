"""Several processes' metrics as one page in Prometheus's text format."""

from collections.abc import Iterable, Mapping
from typing import get_args

import msgspec
from prometheus_client import Metric, generate_latest
from prometheus_client.core import GaugeMetricFamily

from control_plane.observability import standing
from control_plane.observability.processes import SILENT_SECONDS, Family, Role, own_metrics, own_name
from control_plane.storage.database import Database, Unavailable


class Page:
    def __init__(self) -> None:
        self._metrics: dict[str, Metric] = {}

    def collect(self) -> Iterable[Metric]:
        return self._metrics.values()

    def text(self) -> bytes:
        return generate_latest(self)

    def add_this_node(self) -> None:
        self._add_process(own_name("api"), own_metrics())

    async def add_shared(self, database: Database) -> None:
        """What is the same whichever node is asked."""
        try:
            await self._add_stored(database)
        except Unavailable:
            is_up = False
        else:
            is_up = True
        self._gauge("database_up", "Whether Postgres answered this scrape.", is_up)

    async def _add_stored(self, database: Database) -> None:
        [(live_calls, size)] = await database.run(
            "SELECT count(*), pg_database_size(current_database()) FROM calls WHERE status = 'live'"
        )
        self._gauge("live_calls", "Calls in progress.", live_calls)
        self._gauge("database_bytes", "The database's size on disk.", size)

        backlog = await standing.backlog(database)
        jobs = {each.kind: each.jobs for each in backlog}
        self._gauges("backlog_jobs", "Jobs that are due and that no worker has.", "kind", jobs)
        ages = {each.kind: each.oldest_seconds for each in backlog}
        self._gauges("backlog_age_seconds", "How long the oldest of them has waited.", "kind", ages)

        running = await standing.running(database)
        counts = {role: sum(role in each.roles for each in running) for role in get_args(Role)}
        self._gauges("processes", "Processes that are reporting.", "role", counts)

        for name, reported in await database.run(
            "SELECT name, metrics::text FROM processes"
            " WHERE metrics IS NOT NULL AND seen_at > now() - make_interval(secs => %(seconds)s)",
            {"seconds": SILENT_SECONDS},
        ):
            self._add_process(name, msgspec.json.decode(reported, type=list[Family]))

    def _add_process(self, process: str, families: list[Family]) -> None:
        for family in families:
            metric = self._metrics.setdefault(family.name, Metric(family.name, family.meaning, family.type))
            for name, labels, value in family.samples:
                metric.add_sample(name, labels | {"process": process}, value)

    def _gauge(self, name: str, meaning: str, value: float) -> None:
        self._metrics[name] = GaugeMetricFamily(f"sidecar_{name}", meaning, value)

    def _gauges(self, name: str, meaning: str, label: str, values: Mapping[str, float]) -> None:
        self._metrics[name] = gauge = GaugeMetricFamily(f"sidecar_{name}", meaning, labels=[label])
        for each, value in values.items():
            gauge.add_metric([each], value)
