"""A webhook that reached no node leaves no trace. An outage does, and the calls that it touched are told.

Each API node keeps a row fresh. A row that goes stale is a node that died, or the last one to leave.
"""

import asyncio
import logging
import time
from contextlib import suppress
from uuid import UUID, uuid4

from control_plane.log.call_log import Erased
from control_plane.log.change import Change
from control_plane.log.ref import CallRef
from control_plane.node import Node
from control_plane.storage.database import Unavailable
from reducer.events import LogGap

logger = logging.getLogger(__name__)

SILENT_SECONDS = 5.0

_BEAT_SECONDS = 1.0
_BEFORE_SERVING_SECONDS = 2.0
_BATCH = 100

# A node on our own address must have died. One that left was missed only if no other was listening.
_JOIN = """
WITH gone AS (
    UPDATE api_nodes SET has_left = false, seen_at = '-infinity'
    WHERE CASE WHEN has_left THEN NOT EXISTS (SELECT FROM api_nodes WHERE NOT has_left)
        ELSE address = %(address)s END)
INSERT INTO api_nodes (id, address) VALUES (%(id)s, %(address)s)
"""
_BEAT = """
WITH covered AS (DELETE FROM api_nodes WHERE has_left AND id <> %(id)s)
INSERT INTO api_nodes (id, address) VALUES (%(id)s, %(address)s)
ON CONFLICT (id) DO UPDATE SET seen_at = excluded.seen_at
"""
# Made fresh, the row is left to this node, and goes stale again should this node die too.
_TAKE_SILENT = """
UPDATE api_nodes SET seen_at = now()
WHERE NOT has_left AND id <> %(id)s AND seen_at < now() - make_interval(secs => %(seconds)s) RETURNING id
"""
# A stream's client sends again what was not acknowledged, and a model's request holds the whole history.
_LIVE_CALLS = """
SELECT id, account_id, agent_id, provider_call_id, last_seq,
    EXISTS (SELECT FROM raw_inputs WHERE call_id = calls.id AND channel IN ('webhook', 'accepted'))
FROM calls WHERE status = 'live' AND id > %(after)s ORDER BY id LIMIT %(batch)s
"""


class Roll:
    """`address` names the machine and the port, which two nodes cannot hold at once."""

    def __init__(self, node: Node, address: str) -> None:
        self._node = node
        self._me = {"id": uuid4(), "address": address}
        self._beat_at = self._steady_since = float("-inf")
        self._is_leaving = False

    async def join(self) -> None:
        """Call this before serving, so that no claim is judged before a known outage is in its log."""
        await self._node.database.run(_JOIN, self._me)
        self._node.background.repeat(self._beat, _BEAT_SECONDS)
        await asyncio.wait((self._node.background.start(self._mourn()),), timeout=_BEFORE_SERVING_SECONDS)
        self._node.background.repeat(self._watch, _BEAT_SECONDS)

    async def leave(self) -> None:
        """Call this once nothing more is served. With a gap that it cannot record, a node counts as dead."""
        node, self._is_leaving = self._node, True
        with suppress(Unavailable):
            await node.intake.losses.record()
            await node.timers.record_gaps()
            await node.database.run("UPDATE api_nodes SET has_left = true WHERE id = %(id)s", self._me)

    async def _beat(self) -> None:
        if self._is_leaving:
            return
        await self._node.database.run(_BEAT, self._me)
        now = time.monotonic()
        if now - self._beat_at > SILENT_SECONDS / 2:
            self._steady_since = now
        self._beat_at = now

    async def _watch(self) -> None:
        """While the database was away, nobody could be heard. So only a steady node judges the others."""
        is_heard = time.monotonic() - self._beat_at < SILENT_SECONDS / 2
        if is_heard and self._beat_at - self._steady_since > SILENT_SECONDS / 2:
            await self._mourn()

    async def _mourn(self) -> None:
        database = self._node.database
        if not (silent := await database.run(_TAKE_SILENT, {**self._me, "seconds": SILENT_SECONDS})):
            return
        logger.warning("an API node was down, so the calls in progress may have lost a webhook")
        after = UUID(int=0)
        while calls := await database.run(_LIVE_CALLS, {"after": after, "batch": _BATCH}):
            await asyncio.gather(*(self._tell(CallRef(*row[:4]), *row[4:]) for row in calls))
            after = calls[-1][0]
        await database.run(
            "DELETE FROM api_nodes WHERE id = ANY(%(ids)s)", {"ids": [id_ for (id_,) in silent]}
        )

    async def _tell(self, call: CallRef, last_seq: int, is_sent_once: bool) -> None:
        def build(change: Change) -> None:
            state = change.state
            if not (state.ended or state.has_gap or state.may_have_gap):
                change.add(LogGap(refused=True))

        try:
            if is_sent_once or (await self._node.directory.get(call.agent_id)).call_config.tools_report:
                await self._node.log.append(call, build, at_least=last_seq)
        except Erased:
            pass
        except Unavailable:
            raise
        except Exception:
            logger.exception("call %s could not be told of an outage", call.id)
