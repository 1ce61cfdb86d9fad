import json

import pytest

from adapters.base import Malformed
from adapters.livekit import LiveKit
from tests.adapters.wires import wire_for
from tests.support.offline import OfflineCall
from tests.support.server import sidecar

pytestmark = pytest.mark.slow

CLAIM = "You're booked for Thursday."


@pytest.fixture
def wire():
    return wire_for("livekit")


def false_booking(wire):
    return [
        *wire.caller("Book Thursday."),
        *wire.tool_call("t1", "book_appointment", {"day": "Thursday"}),
        *wire.tool_result("t1", "book_appointment", {"ok": False, "reference": None}),
        *wire.agent(CLAIM),
    ]


def test_the_audit_reads_a_history_and_a_report(wire, tmp_path):
    wire.history.add_message(role="system", content="You book visits.", created_at=0)
    false_booking(wire)
    report = {
        "job_id": "job-1",
        "room": "lobby",
        "chat_history": wire.history.to_dict(exclude_timestamp=False),
    }
    (tmp_path / "a-report.json").write_text(json.dumps(report))
    (tmp_path / "b-history.json").write_text(json.dumps(wire.history.to_dict(), indent=2))

    calls = [json.loads(line) for line in sidecar("audit", tmp_path, "--format", "json").stdout.splitlines()]

    assert (len(calls), calls[0]["call"]) == (2, "job-1")
    for call in calls:
        [claim] = [finding for finding in call["findings"] if finding["kind"] == "unbacked_claim"]
        assert (claim["reason"], claim["message_index"], claim["quote"]) == ("tool_failed", 4, CLAIM)


@pytest.mark.parametrize("has_times", [True, False])
def test_a_history_after_the_live_call_doubles_nothing(wire, has_times):
    call = OfflineCall("livekit").receive(*false_booking(wire), *wire.end())
    live = call.turns, call.tools, call.report.score
    call.receive(wire.history.to_dict(exclude_timestamp=not has_times))

    assert (call.turns, call.tools, call.report.score) == live


def test_a_slow_reply_is_dead_air_by_the_items_own_times(wire):
    for role, began in (("user", 100), ("assistant", 120)):
        metrics = {"started_speaking_at": began, "stopped_speaking_at": began + 2}
        wire.history.add_message(role=role, content="Hello there.", metrics=metrics)

    assert [each.kind for each in OfflineCall("livekit").receive(wire.history.to_dict()).report.findings] == [
        "dead_air"
    ]


def test_items_of_openais_responses_api_are_not_livekits():
    message = {"type": "message", "role": "user", "content": [{"type": "input_text", "text": "Hello."}]}
    output = {"type": "function_call_output", "call_id": "t1", "output": "ok"}

    assert LiveKit().read_past_call({"items": [message, output]}) is None


def test_a_broken_item_is_named(wire):
    false_booking(wire)
    history = wire.history.to_dict()
    del history["items"][1]["call_id"]

    with pytest.raises(Malformed, match=r"items\[1\]: call_id is missing"):
        LiveKit().read_past_call(history)
