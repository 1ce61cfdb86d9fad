"""What metrics and spans add to one webhook: an empty application, with and without them."""

import asyncio
import os
import time
from uuid import uuid4

from control_plane.log.change import Change
from control_plane.log.ref import CallRef
from control_plane.observability import context, metrics, traces
from control_plane.observability.requests import Observed
from reducer.events import Tick
from reducer.state import CallState
from tests.support.receiver import Receiver

REQUESTS = 2000
ROUNDS = 15

CALL = CallRef.of(uuid4(), uuid4(), "c1")
CHANGE = Change(CALL, CallState(), 0, set(), set())
CHANGE.add(Tick())
SCOPE = {"type": "http", "method": "POST", "path": "/v1/hooks/agent/token", "headers": []}


async def ignore(message):
    pass


async def bare(scope, receive, send):
    await send({"type": "http.response.start", "status": 200})
    await send({"type": "http.response.body"})


async def counting(scope, receive, send):
    """At its dearest, when no other change shares the commit."""
    context.about_agent(CALL.agent_id, CALL.account_id)
    context.about(CALL)
    with traces.span("commit"):
        metrics.committed(1, 0.001)
    metrics.stored(CHANGE)
    await bare(scope, receive, send)


async def microseconds(app):
    rounds = []
    for _ in range(ROUNDS):
        began = time.process_time()
        for _ in range(REQUESTS):
            await app(SCOPE, None, ignore)
        rounds.append(time.process_time() - began)
    return 1e6 * min(rounds) / REQUESTS


async def main():
    baseline = await microseconds(bare)
    print(f"empty application   {baseline:6.1f} µs of CPU a request, the best of {ROUNDS} rounds")
    print(
        f"metrics             {await microseconds(Observed(counting, is_traced=False)) - baseline:+6.1f} µs"
    )
    with Receiver() as collector:
        collector.answer = lambda request: collector.requests.clear() or (200, b"")
        os.environ["OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"] = collector.url
        traces.start("api")
        traced = await microseconds(Observed(counting, is_traced=True))
        print(f"metrics and traces  {traced - baseline:+6.1f} µs")


if __name__ == "__main__":
    asyncio.run(main())
