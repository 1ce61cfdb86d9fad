"""Stored events, upcast to today's types."""

from typing import NamedTuple
from uuid import UUID

import msgspec

from control_plane.storage.database import Database
from reducer.codec import restore
from reducer.events import Event

PAGE = 500


class Stored(NamedTuple):
    seq: int
    event: Event
    keys: tuple[str, ...]


async def read_events(database: Database, call_id: UUID, after: int, limit: int = PAGE) -> list[Stored]:
    rows = await database.run(
        "SELECT seq, type, version, data::text, key, input_key FROM events"
        " WHERE call_id = %(call)s AND seq > %(after)s ORDER BY seq LIMIT %(limit)s",
        {"call": call_id, "after": after, "limit": limit},
    )
    return [
        Stored(seq, restore(name, version, msgspec.json.decode(data)), tuple(filter(None, keys)))
        for seq, name, version, data, *keys in rows
    ]


async def read_log(database: Database, call_id: UUID) -> list[Event]:
    log: list[Event] = []
    while page := await read_events(database, call_id, len(log)):
        log += [stored.event for stored in page]
    return log


async def last_seq(database: Database, call_id: UUID) -> int | None:
    """Where the log ends, without the call's lock. None once the call is erased."""
    rows = await database.run(
        "SELECT last_seq FROM calls WHERE id = %(call)s AND status <> 'erased'", {"call": call_id}
    )
    return rows[0][0] if rows else None
