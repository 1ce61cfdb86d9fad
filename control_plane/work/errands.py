"""Rows of work that is not about one call. Each is run by one worker at a time."""

import asyncio
from contextlib import suppress
from datetime import timedelta
from typing import Any, NamedTuple
from uuid import UUID

from sqlalchemy import Insert, func
from sqlalchemy.dialects.postgresql import insert

from control_plane.storage.database import Database, Unavailable
from control_plane.storage.tables import errands

_LEASE_SECONDS = 15.0
_WAKE_AGAIN_SECONDS = 10
_BATCH = 500


class Claim(NamedTuple):
    kind: str
    subject_id: UUID
    attempt: int


def new_errand(kind: str, subject_id: UUID, *, after_seconds: float = 0.0) -> Insert:
    """Run this in the transaction that makes the subject. `Broker.wake` then saves waiting for a sweep."""
    due_at = func.now() + timedelta(seconds=after_seconds)
    return insert(errands).values(kind=kind, subject_id=subject_id, due_at=due_at).on_conflict_do_nothing()


class Errands:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def take(self, kind: str, subject_id: UUID) -> Claim | None:
        rows = await self._database.run(
            "UPDATE errands SET leased_until = now() + make_interval(secs => %(seconds)s),"
            " attempts = attempts + 1"
            " WHERE kind = %(kind)s AND subject_id = %(subject_id)s AND due_at <= now()"
            " AND (leased_until IS NULL OR leased_until < now()) RETURNING attempts",
            {"kind": kind, "subject_id": subject_id, "seconds": _LEASE_SECONDS},
        )
        return Claim(kind, subject_id, rows[0][0]) if rows else None

    async def hold(self, claim: Claim, running: asyncio.Future[Any]) -> bool:
        """Renew the lease until `running` is done. False as soon as another worker has the errand."""
        while not (await asyncio.wait((running,), timeout=_LEASE_SECONDS / 3))[0]:
            with suppress(Unavailable):
                if not await self._database.run(
                    "UPDATE errands SET leased_until = now() + make_interval(secs => %(seconds)s)"
                    " WHERE kind = %(kind)s AND subject_id = %(subject_id)s AND attempts = %(attempt)s"
                    " RETURNING 1",
                    {**claim._asdict(), "seconds": _LEASE_SECONDS},
                ):
                    return False
        return True

    async def finish(self, claim: Claim, again_after: float | None) -> None:
        await self._database.run(
            (
                "DELETE FROM errands"
                if again_after is None
                else "UPDATE errands SET leased_until = NULL, woken_at = NULL,"
                " due_at = now() + make_interval(secs => %(seconds)s)"
            )
            + " WHERE kind = %(kind)s AND subject_id = %(subject_id)s AND attempts = %(attempt)s",
            {**claim._asdict(), "seconds": again_after},
        )

    async def unattended(self) -> list[tuple[str, UUID]]:
        """Those that are due and that no worker has."""
        rows = await self._database.run(
            """
            UPDATE errands SET woken_at = now()
            WHERE (kind, subject_id) IN (
                SELECT kind, subject_id FROM errands
                WHERE due_at <= now() AND (leased_until IS NULL OR leased_until < now())
                    AND (woken_at IS NULL OR woken_at < now() - make_interval(secs => %(patience)s))
                ORDER BY woken_at NULLS FIRST, due_at LIMIT %(batch)s FOR UPDATE SKIP LOCKED)
            RETURNING kind, subject_id
            """,
            {"patience": _WAKE_AGAIN_SECONDS, "batch": _BATCH},
        )
        return [(kind, subject_id) for kind, subject_id in rows]
