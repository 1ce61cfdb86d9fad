"""The work that one process has in hand."""

import asyncio
import logging
from collections import defaultdict
from uuid import UUID

from control_plane.node import Node
from control_plane.storage.database import Unavailable
from control_plane.work.jobs import KINDS, run_row

logger = logging.getLogger(__name__)

_MOST_WAITING = 10_000
_FINISH_SECONDS = 2.0


class Runner:
    """A wake-up for a kind that is at its limit holds no thread: one that is running takes it next."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._running: defaultdict[str, set[asyncio.Task[None]]] = defaultdict(set)
        self._waiting: defaultdict[str, dict[UUID, None]] = defaultdict(dict)
        self._is_draining = False

    async def run(self, kind: str, subject_id: UUID) -> None:
        running, waiting, at_once = self._running[kind], self._waiting[kind], KINDS[kind].at_once
        if len(waiting) < _MOST_WAITING:
            waiting[subject_id] = None
        while waiting and not self._is_draining and (at_once is None or len(running) < at_once):
            del waiting[subject_id := next(iter(waiting))]
            task = asyncio.create_task(run_row(self._node, kind, subject_id))
            running.add(task)
            try:
                await task
            except Unavailable as error:
                logger.warning("%s of %s will be tried again: %s", kind, subject_id, error)
            except Exception:
                logger.exception("%s of %s failed, and will be tried again", kind, subject_id)
            finally:
                running.discard(task)

    def drain(self) -> None:
        """Take no more. A stalled model must not hold up a shutdown, so slow jobs are handed over."""
        self._is_draining = True
        asyncio.get_running_loop().call_later(_FINISH_SECONDS, self._cancel_all)

    def _cancel_all(self) -> None:
        for tasks in self._running.values():
            for task in tasks:
                task.cancel()
