"""The daily sums, as far as the log holds them."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from datetime import date
from decimal import Decimal
from typing import Any, NamedTuple
from uuid import UUID

from sqlalchemy import Table, delete, select
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.ext.asyncio import AsyncConnection

from control_plane.storage.tables import model_usage, supervised_time
from reducer.usage import Usage

# It works outside any call, on directives and scenarios, and the log has no record of that.
_ROLE_BEYOND_THE_LOG = "critic"
# A call's row that was made again has the time of its first event, which is a moment before the row's own.
_SECONDS_A_CALL = 0.05

Amounts = dict[str, Any]


class Sum(NamedTuple):
    """One row. `rest` is what its key has after the agent and the day."""

    table: Table
    agent_id: UUID
    day: date
    rest: tuple[str, ...] = ()

    @property
    def key(self) -> dict[str, Any]:
        names = (column.name for column in self.table.primary_key)
        return dict(zip(names, (self.agent_id, self.day, *self.rest), strict=True))


class Sums:
    def __init__(self) -> None:
        self._by_agent: defaultdict[UUID, dict[Sum, Amounts]] = defaultdict(dict)

    def add_usage(self, agent_id: UUID, day: date, usage: Usage) -> None:
        amounts = {
            "calls": 1,
            "unpriced": int(usage.cost is None),
            "estimated": int(usage.estimated),
            "input_tokens": usage.input_tokens,
            "cached_input_tokens": usage.cached_input_tokens,
            "output_tokens": usage.output_tokens,
            "cost": Decimal(str(usage.cost or 0)),
        }
        self._add(Sum(model_usage, agent_id, day, (usage.role, usage.model)), amounts)

    def add_call(self, agent_id: UUID, day: date, seconds: float) -> None:
        self._add(Sum(supervised_time, agent_id, day), {"calls": 1, "seconds": seconds})

    def include(self, other: "Sums", is_wanted: Callable[[date], bool]) -> None:
        for sums in other._by_agent.values():
            for row, amounts in sums.items():
                if is_wanted(row.day):
                    self._add(row, amounts)

    async def shortfalls(
        self, connection: AsyncConnection, agent_id: UUID, is_whole: Callable[[date], bool]
    ) -> dict[Sum, Amounts]:
        """What to add to each stored row. None is lowered on a day for which the log is not `is_whole`."""
        due, stored = self._by_agent[agent_id], await _stored(connection, agent_id)
        found = {}
        for row in sorted(due.keys() | stored.keys(), key=_in_order):
            may_lower = is_whole(row.day) and row.key.get("role") != _ROLE_BEYOND_THE_LOG
            if gaps := dict(_gaps(row, due.get(row, {}), stored.get(row, {}), may_lower=may_lower)):
                found[row] = gaps
        return found

    def _add(self, row: Sum, amounts: Amounts) -> None:
        total = self._by_agent[row.agent_id].setdefault(row, {})
        for name, amount in amounts.items():
            total[name] = total.get(name, 0) + amount


async def make_up(connection: AsyncConnection, row: Sum, shortfall: Amounts) -> None:
    """By adding, so that what live calls have added meanwhile stays."""
    table = row.table
    amounts = {name: shortfall.get(name, 0) for name in _amounts_in(table)}
    statement = insert(table).values(row.key | amounts)
    added = {name: table.c[name] + statement.excluded[name] for name in amounts}
    await connection.execute(statement.on_conflict_do_update(index_elements=list(row.key), set_=added))
    await connection.execute(delete(table).filter_by(**row.key, calls=0))


def _gaps(row: Sum, due: Amounts, stored: Mapping[str, Any], *, may_lower: bool) -> Iterator[tuple[str, Any]]:
    for name in _amounts_in(row.table):
        gap = due.get(name, 0) - stored.get(name, 0)
        slack = _SECONDS_A_CALL * due.get("calls", 0) if name == "seconds" else 0
        if gap > slack or (may_lower and gap < -slack):
            yield name, gap


async def _stored(connection: AsyncConnection, agent_id: UUID) -> dict[Sum, Amounts]:
    found = {}
    for table in (model_usage, supervised_time):
        for row in (await connection.execute(select(table).filter_by(agent_id=agent_id))).mappings():
            _, day, *rest = (row[column.name] for column in table.primary_key)
            found[Sum(table, agent_id, day, tuple(rest))] = dict(row)
    return found


def _amounts_in(table: Table) -> list[str]:
    return [column.name for column in table.c if not column.primary_key]


def _in_order(row: Sum) -> tuple[object, ...]:
    return row.table.name, row.day, row.rest
