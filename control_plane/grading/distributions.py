"""Distributions of scores, counted in Postgres. Calls that are alike come back as one row."""

from collections import defaultdict
from datetime import date
from typing import Any, Literal, NamedTuple
from uuid import UUID

from sqlalchemy import ColumnElement, Date, Executable, case, cast, func, null, select, true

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
        if by == "criterion" and selection.criterion is None:
            keyed = await self._tallies_by_criterion(selection)
            whole = await self.of(selection)
        else:
            keyed = await self._tallies(selection, _key(by, selection))
            whole = distribution_of(tally for _, tally in keyed)
        groups: defaultdict[Key, list[Tally]] = defaultdict(list)
        for key, tally in keyed:
            groups[selection.criterion if by == "criterion" and key is None else key].append(tally)
        in_order = sorted(groups, key=lambda key: (key is None, key))
        return Grouped(whole, {key: distribution_of(groups[key]) for key in in_order})

    async def _tallies(self, selection: Selection, key: ColumnElement[Any]) -> list[tuple[Key, Tally]]:
        criterion = selection.criterion
        label = calls.c.label if criterion is None else calls.c.criteria_labels[criterion].astext
        each = (
            select(key.label("key"), label.label("label"), calls.c.score, calls.c.judge_status)
            .where(selection.within(self._account_id))
            .subquery()
        )
        return await self._read(select(*each.c, func.count()).group_by(*each.c))

    async def _tallies_by_criterion(self, selection: Selection) -> list[tuple[Key, Tally]]:
        labels = func.jsonb_each_text(calls.c.criteria_labels).table_valued("key", "value")
        columns = (labels.c.key, labels.c.value, calls.c.judge_status)
        query = (
            select(labels.c.key, labels.c.value, null(), calls.c.judge_status, func.count())
            .join_from(calls, labels, true())
            .where(selection.within(self._account_id))
        )
        return await self._read(query.group_by(*columns))

    async def _read(self, query: Executable) -> list[tuple[Key, Tally]]:
        async with self._database.transaction() as connection:
            return [
                (key, Tally(count, score if label is None else score_of(label), label, status == "failed"))
                for key, label, score, status, count in await connection.execute(query)
            ]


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
            return cast(func.timezone("UTC", calls.c.created_at), Date)
    return null()
