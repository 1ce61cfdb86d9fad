from functools import reduce

import pytest

from agent_factory.script import Script
from agent_factory.stages import Progress, is_verified
from reducer.events import ToolReturned
from reducer.fold import fold
from reducer.state import CallState

GOOD, BAD = {"success": True, "id": "A1"}, {"success": False, "error": "no"}


def after(tool, *results):
    events = (ToolReturned(tool_call_id=str(at), name=tool, result=each) for at, each in enumerate(results))
    return reduce(fold, events, CallState())


@pytest.mark.parametrize(
    ("results", "expected"),
    [((), False), ((GOOD,), True), ((BAD, GOOD), True), ((GOOD, BAD), False), (([],), False)],
)
def test_only_a_latest_result_with_something_in_it_verifies(results, expected):
    assert is_verified("find_patient", after("find_patient", *results)) is expected


def test_a_pending_result_does_not_verify():
    assert not is_verified("send_sms", after("send_sms", {"status": "pending"}))


def test_an_earlier_visits_result_does_not_send_the_caller_straight_on():
    stages = [
        {"name": "book", "goal": "Book.", "tools": ["book"], "exits": [{"to": "done", "requires": "book"}]},
        {"name": "done", "goal": "Close.", "exits": [{"to": "book", "when": "They want another."}]},
    ]
    progress, booked = Progress(Script(stages=stages), {}), after("book", GOOD)
    progress.ran("book")
    progress.advance(booked)
    assert progress.stage.name == "done"

    assert progress.ask_to_move("book", booked) is None
    progress.advance(booked)
    assert progress.stage.name == "book"
