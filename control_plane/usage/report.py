"""Each agent's usage by day, and its sums."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Any, Literal
from uuid import UUID

from pydantic import BaseModel
from sqlalchemy import Row, Select, Table, select

from control_plane.storage.database import Database
from control_plane.storage.tables import agents, model_usage, supervised_time
from reducer.usage import TEST_PREFIX

Rows = Sequence[Row[Any]]


class ModelSums(BaseModel):
    """In US dollars. `cost` is null if any model call was unpriced; `known_cost` sums the others."""

    model_calls: int
    unpriced_model_calls: int
    estimated_model_calls: int
    input_tokens: int
    cached_input_tokens: int
    output_tokens: int
    cost: float | None
    known_cost: float


class RoleUsage(ModelSums):
    role: str
    model: str


class Sums(ModelSums):
    """`calls` and `supervised_seconds` count a call on the day that it ends."""

    calls: int
    supervised_seconds: float
    roles: list[RoleUsage]


class AgentDay(Sums):
    day: date
    agent_id: UUID


class UsageReport(BaseModel):
    since: date
    until: date
    total: Sums
    data: list[AgentDay]
    next_cursor: None = None


@dataclass(frozen=True)
class Readings:
    """The stored sums of some days. Adding up a long period is work for a thread."""

    since: date
    until: date
    used: Rows
    times: Rows

    def total(self) -> Sums:
        return Sums(**_sums(self.used, self.times))

    def by(self, *columns: Literal["day", "agent_id"]) -> dict[tuple[Any, ...], Sums]:
        """The latest day comes first."""
        used, times = _grouped(self.used, *columns), _grouped(self.times, *columns)
        keys = sorted(used.keys() | times.keys(), reverse=True)
        return {key: Sums(**_sums(used[key], times[key])) for key in keys}

    def report(self) -> UsageReport:
        days = [
            AgentDay(day=day, agent_id=agent_id, **dict(sums))
            for (day, agent_id), sums in self.by("day", "agent_id").items()
        ]
        return UsageReport(since=self.since, until=self.until, total=self.total(), data=days)


async def read_usage(
    database: Database, account_id: UUID, agent_id: UUID | None, since: date, until: date, *, is_test: bool
) -> Readings:
    def wanted(table: Table) -> Select[Any]:
        own = select(agents.c.id).where(agents.c.account_id == account_id)
        own = own if agent_id is None else own.where(agents.c.id == agent_id)
        return select(table).where(table.c.agent_id.in_(own), table.c.day.between(since, until))

    of_a_test = model_usage.c.role.startswith(TEST_PREFIX)
    async with database.transaction() as connection:
        used = list(await connection.execute(wanted(model_usage).where(of_a_test if is_test else ~of_a_test)))
        times = [] if is_test else list(await connection.execute(wanted(supervised_time)))
    return Readings(since, until, used, times)


async def usage_report(
    database: Database, account_id: UUID, agent_id: UUID | None, since: date, until: date, *, is_test: bool
) -> UsageReport:
    readings = await read_usage(database, account_id, agent_id, since, until, is_test=is_test)
    return await asyncio.to_thread(readings.report)


def _grouped(rows: Rows, *columns: str) -> defaultdict[tuple[Any, ...], list[Row[Any]]]:
    groups = defaultdict(list)
    for row in rows:
        groups[tuple(getattr(row, column) for column in columns)].append(row)
    return groups


def _sums(used: Rows, times: Rows) -> dict[str, Any]:
    return _model_sums(used) | {
        "calls": sum(row.calls for row in times),
        "supervised_seconds": round(sum(row.seconds for row in times), 3),
        "roles": [
            RoleUsage(role=role.removeprefix(TEST_PREFIX), model=model, **_model_sums(rows))
            for (role, model), rows in sorted(_grouped(used, "role", "model").items())
        ],
    }


def _model_sums(used: Rows) -> dict[str, Any]:
    unpriced = sum(row.unpriced for row in used)
    known_cost = float(sum((row.cost for row in used), Decimal()))
    return {
        "model_calls": sum(row.calls for row in used),
        "unpriced_model_calls": unpriced,
        "estimated_model_calls": sum(row.estimated for row in used),
        "input_tokens": sum(row.input_tokens for row in used),
        "cached_input_tokens": sum(row.cached_input_tokens for row in used),
        "output_tokens": sum(row.output_tokens for row in used),
        "cost": None if unpriced else known_cost,
        "known_cost": known_cost,
    }
