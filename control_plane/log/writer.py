"""Group commit: whatever changes are waiting go to Postgres in one statement, with no timer."""

import asyncio
import time
from collections import deque
from contextlib import suppress
from typing import NamedTuple
from uuid import UUID

import msgspec
import psycopg

from control_plane.background import Background
from control_plane.calls.search.entries import has_much_to_index
from control_plane.log import projection
from control_plane.log.change import Change
from control_plane.log.commit_statement import parts_for, statement
from control_plane.observability import metrics
from control_plane.storage.database import QUERY_SECONDS, Database, Unavailable

PATIENCE_SECONDS = QUERY_SECONDS + 1

_MOST_CHANGES = 128
_MOST_BYTES = 4 * 2**20
_MOST_UNMERGED_CHARACTERS = 100_000


class _Waiting(NamedTuple):
    call_id: UUID
    encoded: bytes
    parts: tuple[str, ...]
    outcome: asyncio.Future[bool]


class _Patience:
    """Fails each commit that has waited too long. All wait alike, so one timer serves for them all."""

    def __init__(self) -> None:
        self._watched: deque[tuple[float, asyncio.Future[bool]]] = deque()
        self._is_timing = False

    def watch(self, outcome: asyncio.Future[bool]) -> None:
        while self._watched and self._watched[0][1].done():
            self._watched.popleft()
        self._watched.append((time.monotonic() + PATIENCE_SECONDS, outcome))
        if not self._is_timing:
            self._fail_overdue()

    def _fail_overdue(self) -> None:
        now = time.monotonic()
        while self._watched and self._watched[0][0] <= now:
            if not (outcome := self._watched.popleft()[1]).done():
                outcome.set_exception(Unavailable())
        self._is_timing = bool(self._watched)
        if self._is_timing:
            asyncio.get_running_loop().call_later(self._watched[0][0] - now, self._fail_overdue)


class Writer:
    def __init__(self, database: Database, background: Background) -> None:
        self._database = database
        self._background = background
        self._queue: deque[_Waiting] = deque()
        self._patience = _Patience()
        self._is_flushing = False
        self._unmerged = 0
        self._is_merging = False

    async def commit(self, change: Change) -> bool:
        """True once the change is durable. False, with nothing written, if the call's log has moved on."""
        if has_much_to_index(change):
            rows = await asyncio.to_thread(projection.rows, change)
        else:
            rows = projection.rows(change)
        outcome = asyncio.get_running_loop().create_future()
        self._patience.watch(outcome)
        self._queue.append(_Waiting(change.call.id, msgspec.json.encode(rows), (*parts_for(rows),), outcome))
        if not self._is_flushing:
            self._is_flushing = True
            self._background.start(self._flush())
        committed: bool = await outcome
        self._unmerged += len(rows.get("words", ""))
        if self._unmerged > _MOST_UNMERGED_CHARACTERS and not self._is_merging:
            self._unmerged, self._is_merging = 0, True
            self._background.start(self._merge_words())
        return committed

    async def _merge_words(self) -> None:
        """A commit only appends to the index's pending list. The one that filled it would merge it all."""
        try:
            # Only the index's owner may. For anyone else it is left to autovacuum.
            with suppress(psycopg.errors.InsufficientPrivilege):
                await self._database.run("SELECT gin_clean_pending_list('call_speech_by_word')")
        finally:
            self._is_merging = False

    async def _flush(self) -> None:
        try:
            while batch := self._next_batch():
                await self._write(batch)
        finally:
            self._is_flushing = False

    def _next_batch(self) -> list[_Waiting]:
        batch: list[_Waiting] = []
        size = 0
        while self._queue and len(batch) < _MOST_CHANGES and size < _MOST_BYTES:
            waiting = self._queue.popleft()
            if not waiting.outcome.done():
                batch.append(waiting)
                size += len(waiting.encoded)
        return batch

    async def _write(self, batch: list[_Waiting]) -> None:
        changes = b"[" + b",".join(waiting.encoded for waiting in batch) + b"]"
        commit = statement(frozenset(part for waiting in batch for part in waiting.parts))
        began = time.perf_counter()
        try:
            committed = {row[0] for row in await self._database.run(commit, {"changes": changes.decode()})}
        except Exception as error:
            if isinstance(error, psycopg.DatabaseError) and len(batch) > 1:
                # Postgres refused the statement. One call's fault must not fail the others.
                for waiting in batch:
                    await self._write([waiting])
            for waiting in batch:
                if not waiting.outcome.done():
                    waiting.outcome.set_exception(error)
        else:
            metrics.committed(len(batch), time.perf_counter() - began)
            for waiting in batch:
                if not waiting.outcome.done():
                    waiting.outcome.set_result(waiting.call_id in committed)
