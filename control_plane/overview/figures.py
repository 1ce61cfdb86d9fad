"""Counts of an account's calls. Test calls are left out, and a call counts on the day that it began."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from sqlalchemy import ARRAY, ColumnElement, DateTime, cast, exists, func, select

from control_plane.calls.filters import BEGAN_AT, CallFilter
from control_plane.calls.store import visible_to
from control_plane.storage.database import Database
from control_plane.storage.tables import calls


@dataclass(frozen=True)
class Tally:
    calls: int = 0
    graded: int = 0
    points: float = 0.0
    caught: int = 0
    standing: int = 0

    @property
    def mean_score(self) -> float | None:
        return self.points / self.graded if self.graded else None


@dataclass(frozen=True)
class Figures:
    """`live` and `to_call_back` are as of now, whatever the spans."""

    spans: list[Tally]
    live: int
    to_call_back: int
    has_any_call: bool

    @property
    def total(self) -> Tally:
        return Tally(**{name: sum(getattr(span, name) for span in self.spans) for name in vars(Tally())})


async def figures_of(
    database: Database, account_id: UUID, agent: UUID | None, edges: Sequence[datetime]
) -> Figures:
    """A span runs from one of `edges` to the next, so the caller decides what a day is."""

    def where(wanted: CallFilter) -> list[ColumnElement[bool]]:
        return [visible_to(account_id), *wanted.conditions()]

    def count(wanted: CallFilter) -> ColumnElement[int]:
        return select(func.count()).where(*where(wanted)).scalar_subquery()

    call = calls.c
    span = func.width_bucket(BEGAN_AT, cast(list(edges), ARRAY(DateTime(timezone=True)))).label("span")
    by_span = select(
        span,
        func.count(),
        func.count(call.score),
        *(
            func.coalesce(func.sum(column), 0)
            for column in (call.score, call.false_claims_caught, call.false_claims_standing)
        ),
    ).where(*where(CallFilter(agent=agent, since=edges[0], until=edges[-1])))
    now = select(
        count(CallFilter(agent=agent, status="live")),
        count(CallFilter(agent=agent, call_back="open")),
        exists().where(*where(CallFilter())),
    )
    async with database.transaction() as connection:
        # Postgres expects a group for each row, and would sort them all.
        await connection.execute(select(func.set_config("enable_sort", "off", True)))
        tallies = {number: Tally(*sums) for number, *sums in await connection.execute(by_span.group_by(span))}
        live, to_call_back, has_any_call = (await connection.execute(now)).one()
    spans = [tallies.get(number, Tally()) for number in range(1, len(edges))]
    return Figures(spans, live, to_call_back, has_any_call)
