"""Appending to a call's log from any node, with Σ cached and checked by sequence number."""

import asyncio
import time
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Self
from uuid import UUID

from control_plane.background import Background
from control_plane.log.change import Change
from control_plane.log.reader import read_events
from control_plane.log.ref import CallRef
from control_plane.log.writer import PATIENCE_SECONDS, Writer
from control_plane.observability import metrics
from control_plane.observability.traces import span
from control_plane.storage.database import Database, Unavailable
from reducer.fold import fold
from reducer.state import CallState

_MOST_CACHED = 5000
_KEEP_LIVE_SECONDS = 300
_KEEP_ENDED_SECONDS = 15


class Erased(Exception):
    """The call was erased. Its tombstone turns away whatever else arrives for it."""


@dataclass
class _Cached:
    """Entering it takes the call's lock on this node."""

    state: CallState = field(default_factory=CallState)
    keys: set[str] = field(default_factory=set)
    pieces: set[str] = field(default_factory=set)
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    is_loaded: bool = False
    users: int = 0
    used_at: float = 0.0

    async def __aenter__(self) -> Self:
        self.users += 1
        try:
            if self.users == 1:
                await self.lock.acquire()
            else:
                async with asyncio.timeout(PATIENCE_SECONDS):
                    await self.lock.acquire()
        except TimeoutError:
            self.users -= 1
            raise Unavailable from None
        except BaseException:
            self.users -= 1
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        self.lock.release()
        self.users -= 1
        self.used_at = time.monotonic()


class CallLog:
    """`on_work` is told of each row of work once it is committed."""

    def __init__(
        self, database: Database, background: Background, on_work: Callable[[str, UUID], None]
    ) -> None:
        self._database = database
        self._writer = Writer(database, background)
        self._on_work = on_work
        self._cache: OrderedDict[UUID, _Cached] = OrderedDict()

    async def append(
        self, call: CallRef, build: Callable[[Change], object], *, at_least: int = 0, is_heavy: bool = False
    ) -> Change:
        """Commit what `build` adds. If another node got in first, catch up and build again.

        A change that adds nothing is not checked against the database. Where that could be for want of
        the latest events, give the sequence number that the log is known to have reached. A heavy change
        is built on a thread, so that other calls need not wait for it.
        """
        async with self._entry(call.id) as cached:
            is_behind = not cached.is_loaded or cached.state.seq < at_least
            while True:
                if is_behind:
                    await self._catch_up(call.id, cached)
                change = Change(call, cached.state, time.time(), cached.keys, cached.pieces)
                if is_heavy:
                    await asyncio.to_thread(build, change)
                else:
                    build(change)
                if change.is_empty:
                    return change
                with span("commit"):
                    if await self._writer.commit(change):
                        break
                is_behind = True
            cached.state = change.state
            cached.keys |= change.new_keys
            cached.pieces.update(change.raw.pieces if change.raw else ())
        metrics.stored(change)
        for kind in change.work:
            self._on_work(kind, call.id)
        return change

    async def state(self, call_id: UUID, *, at_least: int | None = None) -> CallState:
        """Σ as the database has it now, or as cached if that has reached `at_least`."""
        cached = self._cache.get(call_id)
        if cached and cached.is_loaded and at_least is not None and cached.state.seq >= at_least:
            return cached.state
        async with self._entry(call_id) as cached:
            await self._catch_up(call_id, cached)
            return cached.state

    def cached(self, call_id: UUID) -> CallState | None:
        cached = self._cache.get(call_id)
        return cached.state if cached and cached.is_loaded else None

    def forget(self, call_id: UUID) -> None:
        self._cache.pop(call_id, None)

    async def evict(self) -> None:
        now = time.monotonic()
        for call_id, cached in list(self._cache.items()):
            keep = _KEEP_ENDED_SECONDS if cached.state.ended or not cached.state.seq else _KEEP_LIVE_SECONDS
            if not cached.users and (now - cached.used_at > keep or len(self._cache) > _MOST_CACHED):
                del self._cache[call_id]

    def _entry(self, call_id: UUID) -> _Cached:
        cached = self._cache.get(call_id) or self._cache.setdefault(call_id, _Cached())
        self._cache.move_to_end(call_id)
        return cached

    async def _catch_up(self, call_id: UUID, cached: _Cached) -> None:
        rows = await self._database.run(
            "SELECT last_seq, status, ARRAY(SELECT digest FROM raw_pieces WHERE call_id = id AND %(first)s)"
            " FROM calls WHERE id = %(call)s",
            {"call": call_id, "first": not cached.is_loaded},
        )
        last_seq, status, pieces = rows[0] if rows else (0, None, ())
        if status == "erased" or last_seq < cached.state.seq:
            # Erased, or the database was restored from a backup.
            cached.state, cached.keys, cached.pieces, cached.is_loaded = CallState(), set(), set(), False
        if status == "erased":
            raise Erased
        cached.pieces.update(pieces)
        while cached.state.seq < last_seq:
            page = await read_events(self._database, call_id, cached.state.seq)
            if not page:
                raise Erased
            for stored in page:
                cached.state = fold(cached.state, stored.event)
                cached.keys.update(stored.keys)
        cached.is_loaded = True
