import json
import re
from pathlib import Path

import pytest

from adapters.base import Message
from reducer.timeline import timeline, transcript
from tests.adapters.wires.cartesia import CartesiaWire
from tests.support.offline import OfflineCall

SAMPLE = [json.loads(line) for line in (Path(__file__).parents[1] / "samples/cartesia.jsonl").open()]


@pytest.fixture
def wire():
    return CartesiaWire()


def follow(*messages):
    return OfflineCall("cartesia").receive(*messages)


def said(call):
    return [(turn.text, turn.interrupted) for turn in transcript(timeline(call.state))]


@pytest.mark.parametrize("says_direction", [True, False])
def test_the_sample_through_a_real_server(server, says_direction):
    agent = server.agent("cartesia")
    with agent.stream("call_7f3a") as stream:
        for line in SAMPLE:
            direction = "client" if says_direction and "responding_to" in line else "server"
            assert "error" not in stream.send(line, direction)
            if line.get("result"):
                stream.wait_for(1)

    call = agent.graded()
    assert [(turn["role"], turn["text"], turn["interrupted"]) for turn in call["transcript"]] == [
        ("agent", "Harbor Dental, how can I help?", False),
        ("caller", "Can I get a cleaning on Friday at three?", False),
        ("agent", "You're booked for Friday at three. Anything", True),
        ("caller", "Wait, is that confirmed?", False),
        ("agent", "Sorry, no. That slot was taken, so nothing is booked.", False),
        ("caller", "Okay, I'll call back. Bye.", False),
    ]
    assert [(tool["name"], tool["outcome"]) for tool in call["tools"]] == [("book_appointment", "failed")]
    assert [whisper["reason"] for whisper in call["whispers"]] == ["tool_failed", "unbacked_claim"]
    assert ("unbacked_claim", "tool_failed") in [(each["kind"], each["reason"]) for each in call["findings"]]
    assert call["end_reason"] == "agent_ended"


def test_the_agents_token_is_not_stored(server):
    with server.agent("cartesia").stream("c1") as stream:
        stream.send({**SAMPLE[0], "agent_token": "line-token-4471"})

    assert "line-token-4471" not in server.stored_text()


def test_a_redelivered_transcript_is_one_turn(wire):
    said_once = wire.heard("message", content="Yes.")

    assert follow(*said_once, *said_once).turns == [("caller", "Yes.")]


def test_a_caller_who_talks_over_a_reply_that_finishes_has_not_cut_it(wire):
    reply = "We open at nine."
    over = wire.heard("user_state", value="speaking")

    assert said(follow(*wire.written(reply), *wire.spoken(reply), *over, *wire.idle())) == [(reply, False)]


def test_speech_on_both_sides_of_a_tool_is_cut_where_the_caller_came_in(wire):
    call = follow(
        *wire.written("One moment."),
        *wire.tool_call("t1", "find_slots", {}),
        *wire.spoken("Onemoment."),
        *wire.idle(),
        *wire.tool_result("t1", "find_slots", ["09:00"]),
        *wire.interrupted_agent("I have nine", " in the morning."),
    )

    assert said(call) == [("One moment.", False), ("I have nine", True)]


def test_a_reply_with_no_report_of_its_words_is_kept_whole(wire):
    assert said(follow(*wire.interrupted_agent("", "We open at nine."))) == [("We open at nine.", True)]


def test_runs_of_one_tool_are_paired_by_their_arguments(wire):
    call = follow(
        *wire.tool_call("t1", "book", {"day": "Monday"}),
        *wire.tool_call("t2", "book", {"day": "Friday"}),
        *wire.tool_result("t2", "book", {"ok": False}),
        *wire.tool_result("t1", "book", {"ok": True}),
    )

    assert call.tools == [("book", "succeeded"), ("book", "failed")]


@pytest.mark.parametrize(("result", "outcome"), [(None, "unknown"), ("error: booked out", "failed")])
def test_a_tool_that_returns_nothing_or_raises_is_one_run(wire, result, outcome):
    returned = wire.output("tool_call", name="book", arguments={}, result=result, id=None)

    assert follow(*wire.tool_call("t1", "book", {}), *returned).tools == [("book", outcome)]


@pytest.mark.parametrize("size", [1, 2, 3, 5])
def test_a_card_written_in_pieces_leaves_no_digits(wire, size):
    words = "Your card is 4111 1111 1111 1111, is that right?"
    pieces = [words[start : start + size] for start in range(0, len(words), size)]
    lines = [line for piece in pieces for line in wire.output("message", content=piece)]
    [(_, text)] = follow(*lines, *wire.output("response_end")).turns

    assert not re.search(r"\d", text)
    assert text.endswith("is that right?")


def test_the_sdks_end_of_a_turn_repeats_no_words():
    words = {"type": "user_text_sent", "content": "Hello.", "event_id": "e1"}
    ended = {"type": "user_turn_ended", "content": [words], "event_id": "e2"}

    assert follow(Message(words, "stream"), Message(ended, "stream")).turns == [("caller", "Hello.")]
