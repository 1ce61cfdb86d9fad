import asyncio

import pytest

from console.frame.live import Subject, Watchers
from control_plane.storage.database import Unavailable


class Probe:
    """Answers when the test says so."""

    def __init__(self):
        self.answers = asyncio.Queue()
        self.subject = Subject("call", self, pause=0)

    async def __call__(self):
        if isinstance(answer := await self.answers.get(), Exception):
            raise answer
        return answer


async def test_viewers_of_one_subject_share_one_probe_and_hear_only_of_changes():
    watchers, probe = Watchers(), Probe()
    first, second = (watchers.follow(probe.subject, 0.05) for _ in range(2))
    probe.answers.put_nowait(1)
    assert [await anext(first), await anext(second)] == [True, True]

    probe.answers.put_nowait(1)
    assert [await anext(first), await anext(second)] == [False, False]

    probe.answers.put_nowait(2)
    assert [await anext(first), await anext(second)] == [True, True]
    assert len(watchers) == 2


async def test_the_probe_stops_with_its_last_viewer():
    watchers, probe = Watchers(), Probe()
    viewer = watchers.follow(probe.subject, 0.01)
    await anext(viewer)
    await viewer.aclose()

    probe.answers.put_nowait(1)
    await asyncio.sleep(0.01)
    assert (len(watchers), probe.answers.qsize()) == (0, 1)


@pytest.mark.parametrize("cause", ["outage", "shutdown"])
async def test_streams_end(cause):
    watchers, probe = Watchers(), Probe()
    viewer = watchers.follow(probe.subject, 60)
    probe.answers.put_nowait(1)
    await anext(viewer)

    if cause == "outage":
        probe.answers.put_nowait(Unavailable())
    else:
        watchers.close()
    assert await anext(viewer, "ended") == "ended"
    assert len(watchers) == 0
