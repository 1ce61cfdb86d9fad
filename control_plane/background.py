"""Tasks that nobody awaits: kept alive, logged when they fail, and stopped at shutdown."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from typing import Any, TypeVar

from control_plane.observability import context

logger = logging.getLogger(__name__)

T = TypeVar("T")

_UNWINDING_SECONDS = 1.0


class Background:
    """`expected` are faults that need one line in the log, not a traceback."""

    def __init__(self, expected: tuple[type[Exception], ...] = ()) -> None:
        self._expected = expected
        self._tasks: set[asyncio.Future[Any]] = set()
        self._loops: set[asyncio.Future[Any]] = set()

    def __len__(self) -> int:
        return len(self._tasks)

    def start(self, job: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(job, name=getattr(job, "__qualname__", None))
        self._tasks.add(task)
        task.add_done_callback(self._finished)
        return task

    def abandon(self, task: asyncio.Future[Any]) -> None:
        """Cancel a task without waiting for it or caring how it ends."""
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        task.add_done_callback(lambda done: done.cancelled() or done.exception())
        task.cancel()

    def repeat(self, step: Callable[[], Awaitable[object]], pause: float) -> None:
        self._loops.add(asyncio.create_task(self._repeat(step, pause)))

    async def drain(self, patience: float) -> None:
        """Stop the loops, and give the other tasks some time to finish, with those that they start."""
        for loop in self._loops:
            loop.cancel()
        with suppress(TimeoutError):
            async with asyncio.timeout(patience):
                # A loop may tidy up as it stops, and a second cancellation would cut that short.
                if self._loops:
                    await asyncio.wait(self._loops, timeout=_UNWINDING_SECONDS)
                while self._tasks:
                    await asyncio.wait(self._tasks)
        await self.cancel()

    async def cancel(self) -> None:
        tasks = self._tasks | self._loops
        self._loops.clear()
        for task in tasks:
            task.cancel()
        if tasks:
            await asyncio.wait(tasks, timeout=_UNWINDING_SECONDS)

    async def _repeat(self, step: Callable[[], Awaitable[object]], pause: float) -> None:
        is_failing = False
        while True:
            context.about(None)
            try:
                await step()
                is_failing = False
            except Exception as error:
                if not is_failing:
                    self._report(getattr(step, "func", step).__qualname__, error)
                is_failing = True
            await asyncio.sleep(pause)

    def _finished(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()) is not None:
            self._report(task.get_name(), error)

    def _report(self, name: str, error: BaseException) -> None:
        if isinstance(error, self._expected):
            logger.warning("%s: %s", name, error)
        else:
            logger.error("%s failed", name, exc_info=error)
