"""A Celery worker. Its threads hand each job to one event loop, which holds the node."""

import asyncio
import logging
import socket
import threading
import warnings
from collections.abc import Callable, Coroutine, Iterator
from contextlib import AbstractAsyncContextManager, AsyncExitStack, contextmanager
from typing import Any
from uuid import UUID

from celery.exceptions import SecurityWarning

from control_plane.node import Node
from control_plane.storage.database import Unavailable
from control_plane.work.broker import TASK, celery_app
from control_plane.work.jobs import JOBS, run_job
from control_plane.work.scheduler import PAUSE_SECONDS, Scheduler

logger = logging.getLogger(__name__)

_THREADS = 8


def run_worker(redis_url: str, opening: AbstractAsyncContextManager[Node]) -> int:
    """Work until told to stop. Returns the exit status."""
    with _event_loop() as run:
        stack = AsyncExitStack()
        node = run(_start(stack, opening))
        app = celery_app(redis_url)
        # Only a publisher should give up on Redis.
        del app.conf.broker_transport_options["max_retries"]

        @app.task(name=TASK)
        def work(kind: str, call_id: str) -> None:
            try:
                run(run_job(node, kind, UUID(call_id)))
            except Unavailable as error:
                logger.warning("%s of call %s will be tried again: %s", kind, call_id, error)

        # The warning is about unpickling messages as root, and only JSON is accepted.
        warnings.filterwarnings("ignore", category=SecurityWarning)
        worker = app.Worker(
            hostname=f"sidecar@{socket.gethostname()}",
            pool="threads",
            concurrency=_THREADS,
            queues=[f"sidecar.{kind}" for kind in JOBS],
            quiet=True,
            redirect_stdouts=False,
            without_gossip=True,
            without_mingle=True,
            without_heartbeat=True,
        )
        try:
            worker.start()
        finally:
            run(stack.aclose())
        return int(worker.exitcode or 0)


async def _start(stack: AsyncExitStack, opening: AbstractAsyncContextManager[Node]) -> Node:
    node = await stack.enter_async_context(opening)
    scheduler = Scheduler(node)
    node.background.repeat(scheduler.wake_unattended_work, PAUSE_SECONDS)
    node.background.repeat(scheduler.close_abandoned_calls, PAUSE_SECONDS)
    return node


@contextmanager
def _event_loop() -> Iterator[Callable[[Coroutine[Any, Any, Any]], Any]]:
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever, name="node", daemon=True)
    thread.start()
    try:
        yield lambda job: asyncio.run_coroutine_threadsafe(job, loop).result()
    finally:
        loop.call_soon_threadsafe(loop.stop)
        thread.join(timeout=2)
