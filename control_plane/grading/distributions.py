"""Distributions of scores, counted in Postgres. Calls that are alike come back as one row."""

import asyncio
from collections import defaultdict
from datetime import date
from typing import Any, Literal, NamedTuple
from uuid import UUID

from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Date,
    Executable,
    case,
    cast,
    func,
    literal,
    null,
    select,
    true,
)

from control_plane.grading.selection import Selection
from control_plane.storage.database import Database
from control_plane.storage.tables import calls
from grading.distribution import Distribution, Tally, distribution_of
from grading.ssr.table import score_of

GroupBy = Literal["agent", "criterion", "directive_version", "arm", "day"]
Key = UUID | date | int | str | None


class Grouped(NamedTuple):
    whole: Distribution
    groups: dict[Key, Distribution]


class Distributions:
    def __init__(self, database: Database, account_id: UUID) -> None:
        self._database = database
        self._account_id = account_id

    async def of(self, selection: Selection) -> Distribution:
        return distribution_of(tally for _, tally in await self._tallies(selection, null()))

    async def grouped(self, selection: Selection, by: GroupBy) -> Grouped:
        """Groups are in the order of their keys. A call is in the group of each of its criteria."""
        keyed: list[tuple[Key, Tally]]
        if by == "criterion" and selection.criterion is None:
            both = await self._tallies_by_criterion(selection)
            whole = [tally for key, tally in both if key is None]
            keyed = [(key, tally) for key, tally in both if key is not None]
        else:
            keyed = await self._tallies(selection, _key(by, selection))
            whole = [tally for _, tally in keyed]
        # There may be hundreds of groups, and live calls share this loop.
        return await asyncio.to_thread(_grouped, whole, keyed)

    async def _tallies(self, selection: Selection, key: ColumnElement[Any]) -> list[tuple[Key, Tally]]:
        label = selection.standing_label
        each = (
            select(key.label("key"), label.label("label"), calls.c.score, calls.c.judge_status)
            .where(selection.within(self._account_id))
            .subquery()
        )
        return await self._read(select(*each.c, func.count()).group_by(*each.c))

    async def _tallies_by_criterion(self, selection: Selection) -> list[tuple[Key, Tally]]:
        """And the overall ones, under None, from the same pass over the calls."""
        columns = (calls.c.criteria_labels, calls.c.label, calls.c.score, calls.c.judge_status)
        counted = select(*columns, func.count().label("calls")).where(selection.within(self._account_id))
        alike = counted.group_by(*columns).cte()
        labels = func.jsonb_each_text(alike.c.criteria_labels).table_valued("key", "value")
        total = cast(func.sum(alike.c.calls), BigInteger)
        overall = (alike.c.label, alike.c.score, alike.c.judge_status)
        return await self._read(
            select(labels.c.key, labels.c.value, null(), alike.c.judge_status, total)
            .join_from(alike, labels, true())
            .group_by(labels.c.key, labels.c.value, alike.c.judge_status)
            .union_all(select(null(), *overall, total).group_by(*overall))
        )

    async def _read(self, query: Executable) -> list[tuple[Key, Tally]]:
        async with self._database.transaction() as connection:
            return [
                (key, Tally(count, score if label is None else score_of(label), label, status == "failed"))
                for key, label, score, status, count in await connection.execute(query)
            ]


def _grouped(whole: list[Tally], keyed: list[tuple[Key, Tally]]) -> Grouped:
    groups: defaultdict[Key, list[Tally]] = defaultdict(list)
    for key, tally in keyed:
        groups[key].append(tally)
    in_order = sorted(groups, key=lambda key: (key is None, key))
    return Grouped(distribution_of(whole), {key: distribution_of(groups[key]) for key in in_order})


def _key(by: GroupBy, selection: Selection) -> ColumnElement[Any]:
    match by:
        case "agent":
            return calls.c.agent_id
        case "directive_version":
            return func.coalesce(calls.c.directive_version, 0)
        case "arm" if selection.trial is not None:
            return case((calls.c.is_canary, "canary"), else_="control")
        case "arm":
            return calls.c.arm
        case "day":
            return cast(func.timezone("UTC", selection.date), Date)
        case "criterion":
            return literal(selection.criterion)
