"""Live updates, as server-sent events that each hold one element of the page.

A page is watched by asking the database a cheap question, once for all its viewers on this node. The path
of an event therefore does nothing for the console, and it makes no odds which node stored the event.
"""

import asyncio
import time
from collections import Counter
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Hashable, Iterable, Iterator
from contextlib import aclosing, contextmanager, suppress
from dataclasses import dataclass, field
from uuid import UUID

from fastapi import Request, Response
from fastapi.sse import KEEPALIVE_COMMENT, EventSourceResponse, format_sse_event

from console.frame.session import holder_of
from control_plane.log.call_log import Erased
from control_plane.storage.database import Unavailable
from control_plane.web.dependencies import VOUCHED_FOR
from control_plane.web.problems import Problem

MOST_STREAMS = 200

_SESSION_CHECK_SECONDS = 5.0
_RECONNECT_MILLISECONDS = 1000

Probe = Callable[[], Awaitable[object]]
Regions = Callable[[], Awaitable[Iterable[str]]]


@dataclass(frozen=True)
class Subject:
    """Something that pages show. It has changed when `probe`, asked after each `pause`, answers otherwise."""

    key: Hashable
    probe: Probe
    pause: float


@dataclass
class _Watch:
    polling: asyncio.Task[None]
    viewers: set[asyncio.Event] = field(default_factory=set)


class Watchers:
    def __init__(self) -> None:
        self._watches: dict[Hashable, _Watch] = {}
        self.streams_of = Counter[UUID]()

    def __len__(self) -> int:
        return sum(len(watch.viewers) for watch in self._watches.values())

    async def follow(self, subject: Subject, patience: float) -> AsyncGenerator[bool]:
        """True at first and on each change, False after `patience` with none. A failed probe ends it."""
        watch = self._watches.get(subject.key)
        changed = asyncio.Event()
        if watch is None or watch.polling.done():
            watch = self._watches[subject.key] = self._start(subject)
        else:
            changed.set()
        watch.viewers.add(changed)
        try:
            while True:
                with suppress(TimeoutError):
                    await asyncio.wait_for(changed.wait(), patience)
                if watch.polling.done():
                    return
                has_changed = changed.is_set()
                changed.clear()
                yield has_changed
        finally:
            watch.viewers.remove(changed)
            if not watch.viewers:
                watch.polling.cancel()
                if self._watches.get(subject.key) is watch:
                    del self._watches[subject.key]

    @contextmanager
    def counting(self, account_id: UUID) -> Iterator[None]:
        self.streams_of[account_id] += 1
        try:
            yield
        finally:
            self.streams_of[account_id] -= 1

    def close(self) -> None:
        for watch in self._watches.values():
            watch.polling.cancel()

    def _start(self, subject: Subject) -> _Watch:
        def wake(*_: object) -> None:
            for viewer in watch.viewers:
                viewer.set()

        async def poll() -> None:
            last = object()
            with suppress(Unavailable, Problem):
                while True:
                    if (answer := await subject.probe()) != last:
                        last = answer
                        wake()
                    await asyncio.sleep(subject.pause)

        watch = _Watch(asyncio.create_task(poll()))
        watch.polling.add_done_callback(wake)
        return watch


def stream(request: Request, subject: Subject, regions: Regions) -> Response:
    """Each of `regions` is an element with an id. Those that differ from the last time are sent."""
    watchers: Watchers = request.app.state.watchers
    account_id = request.scope[VOUCHED_FOR].account_id
    if watchers.streams_of[account_id] >= MOST_STREAMS:
        detail = f"this node already serves {MOST_STREAMS} live pages of this account"
        raise Problem(429, detail, {"Retry-After": "5"})

    async def events() -> AsyncIterator[bytes]:
        yield format_sse_event(retry=_RECONNECT_MILLISECONDS)
        shown: set[str] = set()
        checked_at = time.monotonic()
        # The browser connects again when a stream ends, and is then told what is wrong.
        with suppress(Unavailable, Erased, Problem), watchers.counting(account_id):
            async with aclosing(watchers.follow(subject, _SESSION_CHECK_SECONDS)) as changes:
                async for has_changed in changes:
                    began = time.monotonic()
                    if began - checked_at >= _SESSION_CHECK_SECONDS:
                        if await holder_of(request) is None:
                            return
                        checked_at = began
                        yield KEEPALIVE_COMMENT
                    if has_changed:
                        current = list(await regions())
                        spent = time.monotonic() - began
                        if fresh := [each for each in current if each not in shown]:
                            yield format_sse_event(data_str="".join(fresh))
                        shown = set(current)
                        # However busy its subject, a page takes at most half of this process's time.
                        await asyncio.sleep(spent)

    return EventSourceResponse(events(), headers={"X-Accel-Buffering": "no"})
