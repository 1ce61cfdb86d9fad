import json
from pathlib import Path
from typing import get_args
from uuid import uuid4

import pytest

from adapters.base import Malformed, Message
from adapters.registry import ADAPTERS
from control_plane.refusals.reasons import ADVICE, Reason
from control_plane.refusals.tally import Tally
from control_plane.storage.database import Unavailable
from reducer.state import CallState
from tests.support.calls import agent_says, called, ended, returned

SAMPLES = Path(__file__).parents[2] / "samples"
SPOKEN = "swordfish"


class Recording:
    def __init__(self):
        self.is_down = False
        self.writes = []

    async def run(self, statement, values):
        if self.is_down:
            raise Unavailable
        self.writes.append(json.loads(values["counts"]))


async def test_a_flood_is_one_count_and_one_write_and_outlasts_an_outage():
    database, agent_id = Recording(), uuid4()
    tally = Tally(database)
    for number in range(10_000):
        tally.count(agent_id, "webhook", "malformed", f"cause {number}")
    assert (len(tally), database.writes) == (1, [])
    database.is_down = True
    with pytest.raises(Unavailable):
        await tally.flush()
    tally.count(agent_id, "webhook", "malformed", "x" * 1000)
    database.is_down = False
    await tally.flush()
    await tally.flush()
    [[written]] = database.writes
    assert (written["count"], written["detail"]) == (10_001, "x" * 300)


def test_every_reason_has_a_cure():
    assert set(ADVICE) == set(get_args(Reason))


def spoiled(value):
    """The value, with a caller's word in each place in turn."""
    yield from (SPOKEN, SPOKEN * 40, [SPOKEN], {SPOKEN: SPOKEN})
    if isinstance(value, dict):
        yield from (value | {name: each} for name in value for each in spoiled(value[name]))
    elif isinstance(value, list) and value:
        yield from ([*value[:-1], each] for each in spoiled(value[-1]))


@pytest.mark.parametrize("provider", ADAPTERS)
def test_no_cause_that_is_kept_quotes_the_message(provider):
    sample = SAMPLES / f"{'deepgram_stt' if provider == 'stt' else provider}.jsonl"
    lines = [json.loads(line) for line in sample.read_text().splitlines()] if sample.exists() else []
    bodies = [line["message"] if "direction" in line else line for line in lines]
    causes = set()
    for body in [
        *bodies,
        agent_says("Hello.", final=True),
        called(),
        returned({}, status="ok"),
        ended(reason="x"),
    ]:
        for each in spoiled(body):
            try:
                ADAPTERS[provider].call_id(Message(each))
                ADAPTERS[provider].parse(Message(each), CallState())
            except Malformed as error:
                causes.add(error.unquoted)
    assert causes
    assert [cause for cause in causes if SPOKEN in cause] == []
