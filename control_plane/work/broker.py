"""Celery only wakes workers. The work itself is a row, so a wake-up that is lost loses nothing."""

import logging
import threading
from collections.abc import Callable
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


class Unsent:
    """Wake-ups that wait to be published. Kinds take turns, so a backlog of one does not delay another.

    The scheduler asks again for whatever has not begun, so a backlog would feed on its repeats.
    """

    def __init__(self) -> None:
        self._by_kind: dict[str, dict[UUID, None]] = {}
        self._changed = threading.Condition()
        self._is_closed = False

    def add(self, kind: str, subject_id: UUID) -> None:
        with self._changed:
            if len(subjects := self._by_kind.setdefault(kind, {})) < _MOST_WAITING:
                subjects[subject_id] = None
                self._changed.notify()

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify()

    def take(self) -> tuple[str, UUID] | None:
        """Waits for one. None once it is closed and empty."""
        with self._changed:
            self._changed.wait_for(lambda: self._by_kind or self._is_closed)
            if not self._by_kind:
                return None
            subjects = self._by_kind.pop(kind := next(iter(self._by_kind)))
            del subjects[subject_id := next(iter(subjects))]
            if subjects:
                self._by_kind[kind] = subjects
            return kind, subject_id


class Broker:
    """Publishes from a thread of its own, so a stalled Redis holds nothing up. Each kind has a queue."""

    def __init__(self, redis_url: str | None) -> None:
        self._unsent = Unsent()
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
        elif self._thread:
            self._unsent.add(kind, subject_id)

    def close(self) -> None:
        if self._thread:
            self._unsent.close()
            self._thread.join(timeout=1)

    def _publish(self, redis_url: str) -> None:
        is_failing = False
        with celery_app(redis_url) as app:
            while (work := self._unsent.take()) is not None:
                kind, subject = work
                try:
                    app.send_task(TASK, (kind, str(subject)), queue=f"sidecar.{kind}", expires=_STALE_SECONDS)
                    is_failing = False
                except Exception as error:
                    if not is_failing:
                        logger.warning("Redis is not available, so work will wait: %s", type(error).__name__)
                    is_failing = True
