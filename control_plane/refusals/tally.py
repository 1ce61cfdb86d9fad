"""Refusals, counted in memory and written in the background.

Anyone can draw one, so a refusal costs no write. There is one count for each agent, URL and reason.
"""

import time
from contextlib import suppress
from dataclasses import dataclass, replace
from uuid import UUID

import msgspec

from adapters.guide import TokenUse
from control_plane.refusals.reasons import Reason
from control_plane.storage.database import Database, Unavailable

FLUSH_SECONDS = 0.5

_LONGEST_DETAIL = 300

# In order, so that two nodes cannot deadlock.
_ADD = """
INSERT INTO refusals AS stored (agent_id, use, reason, count, detail, first_at, last_at)
SELECT agent_id, use, reason, count, detail, to_timestamp(first_at), to_timestamp(last_at)
FROM json_to_recordset(%(counts)s::json) AS counted(
    agent_id uuid, use text, reason text, count bigint, detail text, first_at float8, last_at float8)
ORDER BY agent_id, use, reason
ON CONFLICT (agent_id, use, reason) DO UPDATE SET
    count = stored.count + excluded.count,
    detail = CASE WHEN excluded.last_at >= stored.last_at THEN excluded.detail ELSE stored.detail END,
    first_at = least(stored.first_at, excluded.first_at),
    last_at = greatest(stored.last_at, excluded.last_at)
"""


@dataclass(frozen=True)
class _Count:
    agent_id: UUID
    use: TokenUse
    reason: Reason
    count: int
    detail: str
    first_at: float
    last_at: float


class Tally:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._counts: dict[tuple[UUID, TokenUse, Reason], _Count] = {}

    def __len__(self) -> int:
        return len(self._counts)

    def count(self, agent_id: UUID, use: TokenUse, reason: Reason, detail: str) -> None:
        """The agent must exist, and `detail` must quote nothing from the request."""
        now = time.time()
        self._add(_Count(agent_id, use, reason, 1, detail[:_LONGEST_DETAIL], now, now))

    async def flush(self) -> None:
        counts, self._counts = list(self._counts.values()), {}
        if not counts:
            return
        try:
            await self._database.run(_ADD, {"counts": msgspec.json.encode(counts).decode()})
        except Unavailable:
            for each in counts:
                self._add(each)
            raise

    async def close(self) -> None:
        with suppress(Unavailable):
            await self.flush()

    def _add(self, new: _Count) -> None:
        key = (new.agent_id, new.use, new.reason)
        if known := self._counts.get(key):
            latest = known if known.last_at > new.last_at else new
            new = replace(latest, count=known.count + new.count, first_at=min(known.first_at, new.first_at))
        self._counts[key] = new
