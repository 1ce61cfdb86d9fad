"""Reading prompts' records from the log."""

import asyncio
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

import msgspec

from control_plane.log.reader import Stored
from control_plane.storage.database import Database, Row
from reducer.codec import restore

# How far the list of recent calls looks: in all, for one agent at the least, and into one call's log.
CALLS_SEARCHED = 400
_FEWEST_FOR_AN_AGENT = 10
_EVENTS_SEARCHED = 2500
_EVENTS_SUMMED = 5000
_PAGE = 2000

_CONVERSATION = """
SELECT seq, type, version, data::text FROM events
WHERE call_id = %(call)s AND seq > %(after)s AND seq <= %(after)s + %(page)s
    AND type IN ('prompt.sent', 'model.used', 'speech', 'speech.withdrawn', 'tool.called', 'tool.returned')
ORDER BY seq
"""

# Every step walks an index for a bounded number of rows, however many calls there are.
_RECENT = """
WITH newest AS MATERIALIZED (
    SELECT call.* FROM unnest(%(agents)s::uuid[]) AS agent(id), LATERAL (
        SELECT id, account_id, agent_id, status, is_test, caller_number, last_seq, created_at FROM calls
        WHERE agent_id = agent.id ORDER BY created_at DESC, id DESC LIMIT %(each)s) AS call
    WHERE account_id = %(account)s AND status <> 'erased'
    ORDER BY created_at DESC LIMIT %(searched)s
), prompted AS MATERIALIZED (
    SELECT newest.* FROM newest, LATERAL (
        SELECT FROM events WHERE call_id = newest.id AND seq <= %(probed)s AND type = 'prompt.sent' LIMIT 1
    ) AS first
    ORDER BY created_at DESC LIMIT %(limit)s
)
SELECT id, agent_id, created_at, caller_number, status = 'live', coalesce(is_test, false),
    last_seq > %(summed)s, sums.*
FROM prompted, LATERAL (
    SELECT count(*), sum(tokens_sent)::bigint, coalesce(sum(tokens_full), 0)::bigint
    FROM events, json_to_record(data -> 'record') AS record(tokens_sent bigint, tokens_full bigint)
    WHERE call_id = prompted.id AND seq <= %(summed)s AND type = 'prompt.sent') AS sums
ORDER BY created_at DESC
"""


@dataclass(frozen=True)
class PromptedCall:
    """`is_partial` says that the call is so long that only its beginning is summed."""

    id: UUID
    agent_id: UUID
    created_at: datetime
    caller_number: str | None
    is_live: bool
    is_test: bool
    is_partial: bool
    requests: int
    tokens_sent: int
    tokens_full: int

    @property
    def tokens_saved(self) -> int:
        return self.tokens_full - self.tokens_sent


async def read_conversation(database: Database, call_id: UUID, last_seq: int) -> list[Stored]:
    """A call's prompt records and models' usage, and the events that hold its words."""
    log: list[Stored] = []
    for after in range(0, last_seq, _PAGE):
        rows = await database.run(_CONVERSATION, {"call": call_id, "after": after, "page": _PAGE})
        log += await asyncio.to_thread(_restored, rows)
    return log


def _restored(rows: Sequence[Row]) -> list[Stored]:
    return [
        Stored(seq, restore(name, version, msgspec.json.decode(data)), ())
        for seq, name, version, data in rows
    ]


async def recent_prompted_calls(
    database: Database, account_id: UUID, agent_ids: Collection[UUID], limit: int
) -> list[PromptedCall]:
    """Among those agents' newest calls, the ones whose prompts we assembled, newest first."""
    if not agent_ids:
        return []
    values = {
        "account": account_id,
        "agents": list(agent_ids),
        "each": max(_FEWEST_FOR_AN_AGENT, CALLS_SEARCHED // len(agent_ids)),
        "searched": CALLS_SEARCHED,
        "probed": _EVENTS_SEARCHED,
        "summed": _EVENTS_SUMMED,
        "limit": limit,
    }
    return [PromptedCall(*row) for row in await database.run(_RECENT, values)]
