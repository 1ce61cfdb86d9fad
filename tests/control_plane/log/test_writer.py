import asyncio
import threading
from uuid import uuid4

import pytest

from control_plane.background import Background
from control_plane.calls.search import entries
from control_plane.log.change import Change
from control_plane.log.ref import CallRef
from control_plane.log.writer import Writer
from control_plane.storage.database import Unavailable
from grading.score import grade
from reducer.events import CallEnded, CallGraded, Speech
from reducer.fold import fold_all
from reducer.state import CallState

TURN = Speech(role="caller", text="What is the view like from the east side?")


class NoDatabase:
    async def run(self, statement, values=None):
        return []


def live(turns):
    return CallState(), [TURN] * turns


def graded(turns):
    state = fold_all([*[TURN] * turns, CallEnded()])
    return state, [CallGraded(report=grade(state))]


@pytest.mark.parametrize("case", [live, graded])
@pytest.mark.parametrize(("turns", "is_on_the_loop"), [(1, True), (500, False)])
def test_much_speech_is_indexed_beside_the_event_loop(monkeypatch, case, turns, is_on_the_loop):
    threads = set()
    monkeypatch.setattr(entries, "vector_of", lambda lines: threads.add(threading.current_thread()) or "")
    state, events = case(turns)
    change = Change(CallRef(uuid4(), uuid4(), uuid4(), "c1"), state, 0.0, set(), set())
    for event in events:
        change.add(event)

    async def commit():
        await Writer(NoDatabase(), Background()).commit(change)

    asyncio.run(commit())

    assert (threads == {threading.current_thread()}) == is_on_the_loop


async def test_a_commit_gives_up_on_a_database_that_hangs_even_behind_another(monkeypatch):
    class Hanging:
        async def run(self, statement, values=None):
            await asyncio.Event().wait()

    monkeypatch.setattr("control_plane.log.writer.PATIENCE_SECONDS", 0.05)
    background = Background()
    writer = Writer(Hanging(), background)

    async def commit(after):
        await asyncio.sleep(after)
        change = Change(CallRef(uuid4(), uuid4(), uuid4(), "c1"), CallState(), 0.0, set(), set())
        change.add(TURN)
        await writer.commit(change)

    outcomes = await asyncio.gather(commit(0), commit(0.02), commit(0.2), return_exceptions=True)
    await background.cancel()

    assert [type(outcome) for outcome in outcomes] == [Unavailable] * 3
