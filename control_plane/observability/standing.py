"""How the whole deployment stands, as its database has it."""

from typing import Final, NamedTuple

from control_plane.observability.processes import SILENT_SECONDS
from control_plane.storage.database import Database

# A job's `due_at` moves each time that it is woken, so its age counts from the event that asked for it.
_BACKLOG: Final = """
SELECT kind, count(*), greatest(extract(epoch FROM now() - min(since)), 0)::float8
FROM (
    SELECT kind, greatest(leased_until, coalesce(
        (SELECT to_timestamp((data ->> 'seen_at')::float8) FROM events
         WHERE events.call_id = work.call_id AND seq = wanted_seq), due_at)) AS since
    FROM work WHERE leased_until IS NULL OR leased_until < now()
    UNION ALL
    SELECT kind, greatest(leased_until, due_at) FROM errands
    WHERE due_at <= now() AND (leased_until IS NULL OR leased_until < now())
) AS waiting
GROUP BY kind ORDER BY kind
"""


class Backlog(NamedTuple):
    """Work of one kind that is due, and that no worker has."""

    kind: str
    jobs: int
    oldest_seconds: float


class Process(NamedTuple):
    name: str
    roles: list[str]
    clock_ahead: float
    age_seconds: float


async def backlog(database: Database) -> list[Backlog]:
    return [Backlog(*row) for row in await database.run(_BACKLOG)]


async def running(database: Database) -> list[Process]:
    rows = await database.run(
        "SELECT name, roles, clock_ahead, extract(epoch FROM now() - started_at)::float8 FROM processes"
        " WHERE seen_at > now() - make_interval(secs => %(seconds)s) ORDER BY name",
        {"seconds": SILENT_SECONDS},
    )
    return [Process(*row) for row in rows]
