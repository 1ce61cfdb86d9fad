"""The jobs that turn a call's log into deliveries. Running one twice queues nothing twice."""

import time
from collections.abc import Callable, Sequence

from control_plane.erasure.tombstones import is_erased
from control_plane.log.call_log import Erased
from control_plane.log.ref import CallRef
from control_plane.node import Node
from control_plane.notifications import lanes, outbox, trigger
from control_plane.notifications.call_news import CallNews
from control_plane.notifications.endpoint import Audience
from control_plane.notifications.endpoint_store import is_anyone_listening, listeners
from control_plane.notifications.message import ALERTS, Message
from control_plane.notifications.sending import deliver
from control_plane.notifications.verdicts import read_verdicts
from control_plane.work.kinds import Errand, Job
from control_plane.work.leases import Lease

_LEASE_SECONDS = 10
_MOST_REQUESTS = 32


async def announce_alerts(node: Node, lease: Lease) -> None:
    if news := await _news_if_wanted(node, lease.call, *ALERTS.values()):
        state = await node.log.state(lease.call.id, at_least=lease.wanted_seq)
        await _queue(node, lease.call, news.alerts(state))


async def announce_grades(node: Node, lease: Lease) -> None:
    if news := await _news_if_wanted(node, lease.call, "call.graded"):
        await _queue(node, lease.call, news.grades(await read_verdicts(node.database, lease.call.id)))


async def announce_false_claim(node: Node, lease: Lease) -> float | None:
    """Each endpoint hears of it once it has stood for that endpoint's wait. Returns the time to the next."""
    news = await _news_if_wanted(node, lease.call, "call.false_claim")
    if news is None or (claim := news.false_claim(await read_verdicts(node.database, lease.call.id))) is None:
        return None
    stood = time.time() - claim.at

    def wait_left(audience: Audience) -> float:
        return audience.options.false_claim_wait_seconds - stood

    waiting = await _queue(node, lease.call, [claim], lambda audience: wait_left(audience) <= 0)
    return min((wait_left(audience) for audience in waiting if audience.wants(claim)), default=None)


async def _news_if_wanted(node: Node, call: CallRef, *event_types: str) -> CallNews | None:
    if not await is_anyone_listening(node.database, call.account_id, list(event_types)):
        return None
    return CallNews(call, (await node.directory.get(call.agent_id)).definition.name, node.public_url)


async def _queue(
    node: Node,
    call: CallRef,
    messages: Sequence[Message],
    is_due: Callable[[Audience], bool] = lambda audience: True,
) -> list[Audience]:
    """Returns the endpoints that were not due."""
    async with node.database.transaction() as connection:
        audiences = await listeners(connection, call.account_id)
        wakes = await outbox.announce(connection, filter(is_due, audiences), messages)
        # An erasure came first, or waits and finds these rows. Asked last, as it holds up the call's log.
        if wakes and await is_erased(connection, call.id):
            raise Erased
    for wake in wakes:
        node.broker.wake(*wake)
    return [audience for audience in audiences if not is_due(audience)]


KINDS: dict[str, Job | Errand] = {
    trigger.ALERT: Job(announce_alerts, _LEASE_SECONDS, is_live=True),
    trigger.GRADE: Job(announce_grades, _LEASE_SECONDS),
    trigger.FALSE_CLAIM: Job(announce_false_claim, _LEASE_SECONDS),
    lanes.ALERT.kind: Errand(deliver, is_live=True),
    lanes.ORDINARY.kind: Errand(deliver, at_once=_MOST_REQUESTS),
}
