"""Whispers that are waiting. A row comes and goes with the events that issue and settle its whisper."""

from typing import NamedTuple
from uuid import UUID

from control_plane.log.ref import CallRef
from control_plane.storage.database import Database

_BATCH = 200


class Overdue(NamedTuple):
    call: CallRef
    last_seq: int
    whisper_id: str
    claimed: bool


class Outbox:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def claim(self, call_id: UUID, whisper_id: str, seconds: float) -> int | None:
        """The sole right to send a whisper. It never passes to another node, so none is sent twice.

        Gives where the call's log ends, or None if the right is not to be had.
        """
        rows = await self._database.run(
            "UPDATE outbox SET claimed = true, due_at = now() + make_interval(secs => %(seconds)s)"
            " WHERE call_id = %(call)s AND whisper_id = %(whisper)s AND NOT claimed"
            " RETURNING (SELECT last_seq FROM calls WHERE id = call_id)",
            {"call": call_id, "whisper": whisper_id, "seconds": seconds},
        )
        return rows[0][0] if rows else None

    async def release(self, call_id: UUID, whisper_id: str) -> None:
        """Give up a claim under which nothing was sent."""
        await self._database.run(
            "UPDATE outbox SET claimed = false, due_at = now()"
            " WHERE call_id = %(call)s AND whisper_id = %(whisper)s",
            {"call": call_id, "whisper": whisper_id},
        )

    async def overdue(self) -> list[Overdue]:
        rows = await self._database.run(
            "SELECT id, account_id, agent_id, provider_call_id, last_seq, whisper_id, claimed"
            " FROM outbox JOIN calls ON id = call_id WHERE due_at <= now() ORDER BY random() LIMIT %(batch)s",
            {"batch": _BATCH},
        )
        return [Overdue(CallRef(*row[:4]), *row[4:]) for row in rows]
