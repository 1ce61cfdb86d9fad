"""A worker: two Celery processes, one for live jobs and one for the rest, so that neither delays the other.

In each, the threads hand their jobs to one event loop, which holds the node.
"""

import asyncio
import gc
import logging
import multiprocessing
import os
import signal
import socket
import sys
import threading
import warnings
from collections.abc import Callable, Coroutine, Iterator
from concurrent.futures import CancelledError
from contextlib import AbstractAsyncContextManager, AsyncExitStack, contextmanager, suppress
from multiprocessing.connection import Connection, wait
from typing import Any
from uuid import UUID

import uvloop
from celery.exceptions import SecurityWarning
from celery.signals import worker_ready, worker_shutting_down

from control_plane.node import Node
from control_plane.observability.processes import watch
from control_plane.work.broker import TASK, celery_app
from control_plane.work.jobs import KINDS
from control_plane.work.runner import Runner
from control_plane.work.scheduler import Scheduler

logger = logging.getLogger(__name__)

# More than all the slow kinds may take together, so that a quick job always finds one.
_THREADS = 8 + sum(job.at_once or 0 for job in KINDS.values() if not job.is_live)
# A live job spends its time waiting for a model, and a call has one of each kind. Threads start as needed.
_LIVE_THREADS = 512
_STOP_SECONDS = 8.0

Opening = AbstractAsyncContextManager[Node]


def run_worker(redis_url: str, opening: Opening, *, schedules: bool) -> int:
    """Work until told to stop, or until either process ends. Returns the exit status."""
    # What is loaded by now lasts. Frozen, it stays shared between the two, and collections stay short.
    gc.freeze()
    # No thread has started and nothing is open yet, so each process opens a node of its own.
    opened, tell_opened = multiprocessing.Pipe(duplex=False)
    live = multiprocessing.get_context("fork").Process(target=_work_live, args=(redis_url, opening, opened))
    live.start()
    is_stopping = threading.Event()

    def stop_live(**_: Any) -> None:
        is_stopping.set()
        live.terminate()

    def on_live_end() -> None:
        if not is_stopping.is_set():
            os.kill(os.getpid(), signal.SIGTERM)

    worker_shutting_down.connect(stop_live)
    _when_ended(live.sentinel, on_live_end)
    try:
        status = _work(
            redis_url, opening, is_live=False, schedules=schedules, on_open=lambda: tell_opened.send(True)
        )
    finally:
        has_crashed = live.exitcode not in (None, 0)
        if not is_stopping.is_set():
            stop_live()
        live.join(_STOP_SECONDS)
        live.kill()
    return status or int(has_crashed)


def _work_live(redis_url: str, opening: Opening, opened: Connection) -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    _when_ended(parent.sentinel, lambda: os._exit(1))
    # Ctrl-C reaches the whole group, and the first process passes it on.
    os.setpgid(0, 0)
    # A fault in the settings is the first process's to report.
    opened.recv()
    try:
        sys.exit(_work(redis_url, opening, is_live=True))
    except Exception:
        # Left to multiprocessing, it would be printed with whatever its message quotes.
        logger.exception("the worker for live calls failed")
        sys.exit(1)


def _when_ended(sentinel: int, then: Callable[[], None]) -> None:
    def watch() -> None:
        wait([sentinel])
        then()

    threading.Thread(target=watch, name="other process", daemon=True).start()


def _work(
    redis_url: str,
    opening: Opening,
    *,
    is_live: bool,
    schedules: bool = False,
    on_open: Callable[[], None] = lambda: None,
) -> int:
    with _event_loop() as loop:

        def run(job: Coroutine[Any, Any, Any]) -> Any:
            return asyncio.run_coroutine_threadsafe(job, loop).result()

        stack = AsyncExitStack()
        jobs = Runner(run(_start(stack, opening, is_live=is_live, schedules=schedules)))
        on_open()
        app = celery_app(redis_url)
        # Only a publisher should give up on Redis.
        del app.conf.broker_transport_options["max_retries"]
        # A lost wake-up is sent again from its row, so Redis need not track them.
        app.conf.broker_transport_options["ack_emulation"] = False

        @app.task(name=TASK)
        def work(kind: str, subject_id: str) -> None:
            with suppress(CancelledError):
                run(jobs.run(kind, UUID(subject_id)))

        def drain_jobs(**_: Any) -> None:
            loop.call_soon_threadsafe(jobs.drain)

        def say_ready(**_: Any) -> None:
            logger.info("the %s worker is running", "live" if is_live else "general")

        worker_shutting_down.connect(drain_jobs)
        # The warning is about unpickling messages as root, and only JSON is accepted.
        warnings.filterwarnings("ignore", category=SecurityWarning)
        worker = app.Worker(
            hostname=f"sidecar{'-live' if is_live else ''}@{socket.gethostname()}",
            pool="threads",
            concurrency=_LIVE_THREADS if is_live else _THREADS,
            queues=[f"sidecar.{kind}" for kind, job in KINDS.items() if job.is_live == is_live],
            quiet=True,
            redirect_stdouts=False,
            without_gossip=True,
            without_mingle=True,
            without_heartbeat=True,
        )
        worker_ready.connect(say_ready)
        gc.freeze()
        try:
            worker.start()
        finally:
            run(stack.aclose())
        return int(worker.exitcode or 0)


async def _start(stack: AsyncExitStack, opening: Opening, *, is_live: bool, schedules: bool) -> Node:
    node = await stack.enter_async_context(opening)
    if is_live:
        await node.models.warm()
        watch(node, "live_worker")
    elif schedules:
        Scheduler(node).start()
        watch(node, "worker", "scheduler")
    else:
        watch(node, "worker")
    return node


@contextmanager
def _event_loop() -> Iterator[asyncio.AbstractEventLoop]:
    loop = uvloop.new_event_loop()
    thread = threading.Thread(target=loop.run_forever, name="node", daemon=True)
    thread.start()
    try:
        yield loop
    finally:
        loop.call_soon_threadsafe(loop.stop)
        thread.join(timeout=2)
