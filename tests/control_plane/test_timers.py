from datetime import UTC, datetime, timedelta
from types import SimpleNamespace
from unittest.mock import AsyncMock
from uuid import uuid4

import pytest

from control_plane.log.ref import CallRef
from control_plane.supervision.timers import Timers
from reducer.state import CallState

NOW = datetime(2026, 1, 1, tzinfo=UTC)


@pytest.mark.parametrize(
    ("is_in_memory", "seconds_late", "is_behind", "fires"),
    [(True, 0, False, True), (False, 0.1, False, False), (False, 2, False, True), (True, 2, True, False)],
    ids=["its own call", "another node's", "one that no node has fired", "one whose input is waiting"],
)
async def test_which_due_timers_a_node_fires(monkeypatch, is_in_memory, seconds_late, is_behind, fires):
    monkeypatch.setattr("control_plane.supervision.timers.time", SimpleNamespace(time=NOW.timestamp))
    call = CallRef(uuid4(), uuid4(), uuid4(), "c1")
    database, supervisor = AsyncMock(), AsyncMock()
    database.run.return_value = [(*call, 7, NOW - timedelta(seconds=seconds_late))]
    log = SimpleNamespace(cached={call.id: CallState()}.get if is_in_memory else {}.get)

    await Timers(database, log, AsyncMock(), supervisor, lambda _: is_behind).fire_due()

    assert [each.args[1:] for each in supervisor.tick.await_args_list] == ([(call, 7)] if fires else [])
