"""One stored call, folded again into all that its changes wrote."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Any

import msgspec
from sqlalchemy import Row, Text, cast, select
from sqlalchemy.ext.asyncio import AsyncConnection

from control_plane.calls.store import CallRow
from control_plane.log import projection
from control_plane.log.change import Change
from control_plane.log.reader import PAGE
from control_plane.log.ref import CallRef
from control_plane.rebuilding.sums import Sums
from control_plane.storage.tables import events
from reducer.codec import UnreadableEvent, restore
from reducer.events import CallGraded, Event
from reducer.fold import fold
from reducer.state import CallState

Record = dict[str, Any]
Stored = Row[int, str, int, str]


class BrokenLog(Exception):
    """It says where the log cannot be folded, and quotes nothing of it."""


class Refolding:
    """Holds Σ and the call's rows, and no more than a page of its events."""

    def __init__(self, call: CallRef, row: CallRow | None) -> None:
        self.call = call
        self.row = row
        self.state = CallState()
        self.created_at = None if row is None else row.created_at.timestamp()
        self.graded_from: CallState | None = None
        self.whispers: dict[object, Record] = {}
        self.turns: dict[int, Record] = {}
        self.speech: Record | None = None
        self.sums = Sums()

    async def catch_up(self, connection: AsyncConnection) -> None:
        """Fold what has been logged since the last time. Raises `BrokenLog`."""
        change: Change | None = None
        while True:
            page = await self._page(connection)
            for event in self._restored(page):
                # The events of one change share its time.
                if change is None or change.now != event.seen_at:
                    self._project(change)
                    change = Change(self.call, self.state, event.seen_at, set(), set())
                self._fold(event, change)
            if len(page) < PAGE:
                break
        self._project(change)
        if not self.state.seq:
            raise BrokenLog("the log has no events")

    async def _page(self, connection: AsyncConnection) -> Sequence[Stored]:
        query = select(events.c.seq, events.c.type, events.c.version, cast(events.c.data, Text))
        query = query.where(events.c.call_id == self.call.id, events.c.seq > self.state.seq)
        return (await connection.execute(query.order_by(events.c.seq).limit(PAGE))).all()

    def _restored(self, page: Sequence[Stored]) -> Iterator[Event]:
        for expected, (seq, name, version, data) in enumerate(page, self.state.seq + 1):
            if seq != expected:
                raise BrokenLog(f"the log has a hole: event {expected} is missing, and the next is {seq}")
            try:
                yield restore(name, version, msgspec.json.decode(data))
            except UnreadableEvent as error:
                raise BrokenLog(f"event {seq} cannot be read: {error}") from None
            except msgspec.MsgspecError:
                raise BrokenLog(f"event {seq} cannot be read: its data is not that of a {name}") from None

    def _fold(self, event: Event, change: Change) -> None:
        if isinstance(event, CallGraded):
            self.graded_from = self.state
        try:
            self.state = change.state = fold(self.state, event)
        except Exception as error:
            raise BrokenLog(f"event {self.state.seq + 1} cannot be folded: {type(error).__name__}") from error
        change.events.append(event)

    def _project(self, change: Change | None) -> None:
        """As the writer's statement does with the same rows."""
        if change is None:
            return
        rows = projection.rows(change)
        self.created_at = self.created_at or change.now
        for whisper in rows.get("whispers", ()):
            self.whispers.setdefault(whisper["id"], {"created_at": change.now}).update(whisper)
        self.turns.update((turn["arrival"], turn) for turn in rows.get("turns", ()))
        if "words" in rows:
            self.speech, self.turns = {"speech": rows["speech"], "words": rows["words"]}, {}
        day = datetime.fromtimestamp(change.now, UTC).date()
        for usage in rows.get("usage", ()):
            self.sums.add_usage(self.call.agent_id, day, usage)
        if "seconds" in rows:
            self.sums.add_call(self.call.agent_id, day, rows["seconds"])
        elif "heard_until" in rows:
            self.sums.add_call(self.call.agent_id, day, max(rows["heard_until"] - self.created_at, 0))
