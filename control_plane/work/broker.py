"""Celery only wakes workers. The work itself is a row, so a wake-up that is lost loses nothing."""

import logging
import queue
import threading
from collections.abc import Callable
from contextlib import suppress
from uuid import UUID

from celery import Celery

logger = logging.getLogger(__name__)

TASK = "sidecar.work"

_MOST_WAITING = 10_000
_STALE_SECONDS = 300


def celery_app(redis_url: str) -> Celery:
    app = Celery("sidecar", broker=redis_url, set_as_current=False, fixups=[])
    app.conf.update(
        task_ignore_result=True,
        task_publish_retry=False,
        broker_connection_timeout=2,
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        broker_transport_options={"socket_timeout": 5, "socket_connect_timeout": 2, "max_retries": 1},
        worker_enable_remote_control=False,
        worker_hijack_root_logger=False,
        worker_cancel_long_running_tasks_on_connection_loss=False,
    )
    return app


class Broker:
    """Publishes from a thread of its own, so a stalled Redis holds nothing up. Each kind has a queue."""

    def __init__(self, redis_url: str | None) -> None:
        self._waiting: queue.Queue[tuple[str, UUID] | None] = queue.Queue(_MOST_WAITING)
        self._kept_here: dict[str, Callable[[UUID], None]] = {}
        self._thread = redis_url and threading.Thread(target=self._publish, args=(redis_url,), daemon=True)
        if self._thread:
            self._thread.start()

    def keep_here(self, kind: str, wake: Callable[[UUID], None]) -> None:
        """Have a kind of work started in this process, not by a worker."""
        self._kept_here[kind] = wake

    def wake(self, kind: str, subject_id: UUID) -> None:
        if kind in self._kept_here:
            self._kept_here[kind](subject_id)
            return
        with suppress(queue.Full):
            self._waiting.put_nowait((kind, subject_id))

    def close(self) -> None:
        if self._thread:
            with suppress(queue.Full):
                self._waiting.put_nowait(None)
            self._thread.join(timeout=1)

    def _publish(self, redis_url: str) -> None:
        is_failing = False
        with celery_app(redis_url) as app:
            while (work := self._waiting.get()) is not None:
                kind, subject = work
                try:
                    app.send_task(TASK, (kind, str(subject)), queue=f"sidecar.{kind}", expires=_STALE_SECONDS)
                    is_failing = False
                except Exception as error:
                    if not is_failing:
                        logger.warning("Redis is not available, so work will wait: %s", type(error).__name__)
                    is_failing = True
