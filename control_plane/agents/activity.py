"""Whether an agent's platform reaches us. Test calls and imported ones say nothing about that."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Literal
from uuid import UUID

from sqlalchemy import Select, func, select, true

from control_plane.log.projection import IMPORTED
from control_plane.refusals.tables import refusals
from control_plane.storage.database import Database
from control_plane.storage.tables import agents, calls, events

State = Literal["waiting", "connected", "partly_refused", "refused"]

# How many of an agent's oldest and newest calls are looked through, whatever number it has.
_WINDOW = 200
_IMPORT_MARK_SEQ = 2
_RECENT = timedelta(hours=1)


@dataclass(frozen=True)
class HeardCall:
    id: UUID
    began_at: datetime
    changed_at: datetime


@dataclass(frozen=True)
class Activity:
    """`first` is None too where it lies behind many test calls or imported ones."""

    first: HeardCall | None
    latest: HeardCall | None
    refused_at: datetime | None

    @property
    def state(self) -> State:
        if self.refused_at is None:
            return "connected" if self.latest else "waiting"
        if self.latest is None or self.latest.changed_at < self.refused_at:
            return "refused"
        return "partly_refused" if datetime.now(UTC) - self.refused_at < _RECENT else "connected"


async def activity_of(database: Database, agent_ids: Sequence[UUID]) -> dict[UUID, Activity]:
    first, latest = _heard(newest=False).lateral(), _heard(newest=True).lateral()
    refused_at = select(func.max(refusals.c.last_at)).where(refusals.c.agent_id == agents.c.id)
    query = (
        select(agents.c.id, refused_at.scalar_subquery(), *first.c, *latest.c)
        .select_from(agents.outerjoin(first, true()).outerjoin(latest, true()))
        .where(agents.c.id.in_(agent_ids))
    )
    async with database.transaction() as connection:
        rows = await connection.execute(query)
    found = {}
    for agent_id, refused, *ends in rows:
        oldest, newest = (HeardCall(*end) if end[0] else None for end in (ends[:3], ends[3:]))
        found[agent_id] = Activity(oldest, newest or oldest, refused)
    return found


def _heard(*, newest: bool) -> Select[UUID, datetime, datetime]:
    """The first call that came from the platform, counting from one end."""
    window = (
        select(*calls.c["id", "created_at", "updated_at", "status", "is_test"])
        .where(calls.c.agent_id == agents.c.id)
        .order_by(*(each.desc() if newest else each for each in calls.c["created_at", "id"]))
        .limit(_WINDOW)
        .correlate(agents)
        .lateral()
    )
    mark = select(events.c.data["name"].as_string()).where(
        events.c.call_id == window.c.id, events.c.seq == _IMPORT_MARK_SEQ, events.c.type == "cursor.moved"
    )
    return (
        select(window.c.id, window.c.created_at, window.c.updated_at)
        .where(window.c.status != "erased", window.c.is_test.is_not(True))
        .where(mark.scalar_subquery().is_distinct_from(IMPORTED))
        .order_by(window.c.created_at.desc() if newest else window.c.created_at)
        .limit(1)
    )
