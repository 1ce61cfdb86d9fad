"""Rows of work. A call has at most one of each kind, run by one worker at a time, so bursts coalesce."""

from typing import NamedTuple
from uuid import UUID

from control_plane.log.ref import CallRef
from control_plane.storage.database import Database

_BATCH = 500
_WAKE_AGAIN_SECONDS = 3


class Lease(NamedTuple):
    call: CallRef
    kind: str
    wanted_seq: int
    attempt: int


class Leases:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def take(self, call_id: UUID, kind: str, seconds: float) -> Lease | None:
        rows = await self._database.run(
            """
            UPDATE work SET leased_until = now() + make_interval(secs => %(seconds)s), attempts = attempts + 1
            FROM calls
            WHERE id = call_id AND call_id = %(call)s AND kind = %(kind)s
                AND (leased_until IS NULL OR leased_until < now())
            RETURNING id, account_id, agent_id, provider_call_id, wanted_seq, attempts
            """,
            {"call": call_id, "kind": kind, "seconds": seconds},
        )
        return Lease(CallRef(*rows[0][:4]), kind, *rows[0][4:]) if rows else None

    async def renew(self, lease: Lease, seconds: float) -> bool:
        """False if the lease ran out and another took it."""
        rows = await self._database.run(
            "UPDATE work SET leased_until = now() + make_interval(secs => %(seconds)s)"
            " WHERE call_id = %(call)s AND kind = %(kind)s AND attempts = %(attempt)s RETURNING 1",
            {"call": lease.call.id, "kind": lease.kind, "attempt": lease.attempt, "seconds": seconds},
        )
        return bool(rows)

    async def put_off(self, lease: Lease, seconds: float) -> None:
        """Leave the row alone for a while, whatever asks for it meanwhile."""
        await self._database.run(
            "UPDATE work SET leased_until = now() + make_interval(secs => %(seconds)s),"
            " due_at = now() + make_interval(secs => %(seconds)s - %(patience)s)"
            " WHERE call_id = %(call)s AND kind = %(kind)s AND attempts = %(attempt)s",
            {
                "call": lease.call.id,
                "kind": lease.kind,
                "attempt": lease.attempt,
                "seconds": seconds,
                "patience": _WAKE_AGAIN_SECONDS,
            },
        )

    async def free(self, kind: str) -> list[UUID]:
        rows = await self._database.run(
            "SELECT call_id FROM work WHERE kind = %(kind)s"
            " AND (leased_until IS NULL OR leased_until < now()) LIMIT %(batch)s",
            {"kind": kind, "batch": _BATCH},
        )
        return [call_id for (call_id,) in rows]

    async def finish(self, lease: Lease) -> bool:
        """False if more was asked for meanwhile, and the row is free to be taken again."""
        values = {"call": lease.call.id, "kind": lease.kind, "seq": lease.wanted_seq}
        if await self._database.run(
            "DELETE FROM work WHERE call_id = %(call)s AND kind = %(kind)s AND wanted_seq = %(seq)s"
            " RETURNING 1",
            values,
        ):
            return True
        await self._database.run(
            "UPDATE work SET leased_until = NULL, attempts = 0"
            " WHERE call_id = %(call)s AND kind = %(kind)s AND attempts = %(attempt)s",
            {**values, "attempt": lease.attempt},
        )
        return False

    async def unattended(self, kinds: list[str]) -> list[tuple[str, UUID]]:
        """Work that no worker has taken or finished. Each failed attempt doubles the wait, up to an hour."""
        rows = await self._database.run(
            """
            UPDATE work SET due_at = now() + make_interval(secs => least(2 ^ least(attempts, 12), 3600))
            WHERE (call_id, kind) IN (
                SELECT call_id, kind FROM work
                WHERE kind = ANY(%(kinds)s) AND due_at < now() - make_interval(secs => %(patience)s)
                    AND (leased_until IS NULL OR leased_until < now())
                ORDER BY due_at LIMIT %(batch)s FOR UPDATE SKIP LOCKED)
            RETURNING kind, call_id
            """,
            {"kinds": kinds, "patience": _WAKE_AGAIN_SECONDS, "batch": _BATCH},
        )
        return [(kind, call_id) for kind, call_id in rows]
