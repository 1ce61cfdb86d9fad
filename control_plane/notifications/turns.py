"""A slow endpoint holds only a few of a process's threads. Its other messages wait as rows."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from uuid import UUID

from control_plane.node import Node
from control_plane.notifications import outbox
from control_plane.notifications.endpoint import Endpoint
from control_plane.notifications.lanes import ALERT, PROMPT_TYPES, Lane
from control_plane.notifications.outbox import Delivery

_LONGEST_WAIT_SECONDS = 300.0

_in_flight: Counter[tuple[str, UUID]] = Counter()


@contextmanager
def turn_at(endpoint: Endpoint, lane: Lane) -> Iterator[bool]:
    """Whether there is room for one more request."""
    key = lane.kind, endpoint.id
    if _room(endpoint, lane) <= 0:
        yield False
        return
    _in_flight[key] += 1
    try:
        yield True
    finally:
        _in_flight[key] -= 1
        if not _in_flight[key]:
            del _in_flight[key]


async def join_line(node: Node, delivery: Delivery) -> None:
    """Each request that ends calls the next in line. In case none does, it looks again, ever more rarely."""
    waited = (datetime.now(UTC) - delivery.next_attempt_at).total_seconds()
    pause = min(max(waited, 1.0), _LONGEST_WAIT_SECONDS)
    async with node.database.transaction() as connection:
        await outbox.schedule(
            connection, delivery, pause, awaits_turn=True, next_attempt_at=delivery.next_attempt_at
        )


async def call_next(node: Node, endpoint: Endpoint, lane: Lane) -> None:
    """As many as there is room for, so that an endpoint which has recovered gets its full share again."""
    rows = await node.database.run(
        """
        WITH called AS (
            UPDATE webhook_deliveries SET awaits_turn = false WHERE id IN (
                SELECT id FROM webhook_deliveries
                WHERE endpoint_id = %(endpoint)s AND awaits_turn AND (type = ANY(%(prompt)s)) = %(is_prompt)s
                ORDER BY next_attempt_at LIMIT %(room)s FOR UPDATE SKIP LOCKED)
            RETURNING errand_id)
        UPDATE errands SET due_at = now() FROM called
        WHERE kind = %(kind)s AND subject_id = errand_id RETURNING subject_id
        """,
        {
            "endpoint": endpoint.id,
            "prompt": list(PROMPT_TYPES),
            "is_prompt": lane.kind == ALERT.kind,
            "kind": lane.kind,
            "room": max(_room(endpoint, lane), 1),
        },
    )
    for (errand_id,) in rows:
        node.broker.wake(lane.kind, errand_id)


def _room(endpoint: Endpoint, lane: Lane) -> int:
    most = lane.at_once_while_failing if endpoint.failures else lane.at_once
    return most - _in_flight[lane.kind, endpoint.id]
