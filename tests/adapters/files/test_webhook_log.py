import json
from pathlib import Path

import pytest

from adapters.files import webhook_log
from reducer.events import Speech

SAMPLES = Path(__file__).parents[2] / "samples"


def sample(provider):
    return (SAMPLES / f"{provider}.jsonl").read_text().splitlines()


def retell(event, call_id, words=None):
    transcript = [{"role": "agent", "content": words}] if words else []
    return json.dumps(
        {"event": event, "call": {"call_id": call_id, "transcript_with_tool_calls": transcript}}
    )


def said(reading):
    return [
        (call.id, [event.text for event in call.events if isinstance(event, Speech)])
        for call in reading.calls
    ]


@pytest.mark.parametrize("provider", ["vapi", "retell", "bland"])
@pytest.mark.parametrize("order", [list, reversed, lambda lines: lines * 2])
def test_a_log_of_every_webhook_is_its_one_call(read, provider, order):
    lines = sample(provider)

    assert read("\n".join(order(lines))).story == read(lines[-1]).story != []


def test_a_redelivered_record_is_one_call(read):
    record = sample("elevenlabs")[-1]

    assert read(f"{record}\n{record}").story == read(record).story


def test_calls_that_overlap(read):
    events = ("call_started", "transcript_updated", "call_ended", "call_analyzed")
    reading = read("\n".join(retell(event, call_id, "Hello.") for event in events for call_id in "ab"))

    assert (reading.ids, reading.problems) == (["a", "b"], [])


@pytest.mark.parametrize("order", [list, reversed])
def test_a_record_without_the_conversation_gives_way(read, order):
    lines = [retell("call_ended", "a"), retell("call_analyzed", "a", "Hello.")]

    assert said(read("\n".join(order(lines)))) == [("a", ["Hello."])]


def test_an_unanswered_call_is_still_one_call(read):
    lines = [retell(event, "a") for event in ("call_ended", "call_analyzed", "call_started")]

    assert read("\n".join(lines)).call.id == "a"


def test_different_conversations_under_one_id_are_both_kept(read):
    lines = [retell("call_ended", "a", words) for words in ("Hello.", "Goodbye.")]

    assert said(read("\n".join(lines))) == [("a", ["Hello."]), ("a", ["Goodbye."])]


def test_a_call_with_no_final_record_is_named_once(read):
    lines = [retell("call_ended", "a", "Hello."), *[retell("transcript_updated", "b", "Hello.")] * 3]
    reading = read("\n".join(lines))

    assert reading.ids == ["a"]
    assert reading.problem == (2, "the file has live events of call 'b', but not its final record")


def test_nothing_is_lost_past_the_limit(read, monkeypatch):
    monkeypatch.setattr(webhook_log, "MAX_REMEMBERED_CALLS", 2)

    assert read("\n".join(retell("call_ended", call_id) for call_id in "abcde")).ids == list("abcde")
