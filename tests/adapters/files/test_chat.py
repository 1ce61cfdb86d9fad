import json

import pytest

from adapters.base import PastCall
from adapters.generic import Generic
from adapters.registry import ADAPTERS
from reducer.config import Sight
from reducer.events import CallEnded, LogGap, Speech

ASK = {"role": "user", "content": "Book Friday."}
CLAIM = {"role": "assistant", "content": "You're booked."}
ARGUMENTS = {"day": "Friday"}
FUNCTION = {"name": "book", "arguments": json.dumps(ARGUMENTS)}
CALL = {"role": "assistant", "content": None, "tool_calls": [{"id": "t1", "function": FUNCTION}]}
RESULT = {"role": "tool", "tool_call_id": "t1", "content": "full"}
MESSAGES = [ASK, CALL, RESULT, CLAIM]
STORY = [
    (0, "caller", "Book Friday."),
    (1, "book", ARGUMENTS),
    (2, "book returned", "full"),
    (3, "agent", "You're booked."),
]


def in_parts(role, *parts):
    return {"role": role, "content": list(parts)}


SHAPES = {
    "chat completions": MESSAGES,
    "content as parts": [
        in_parts("user", {"type": "text", "text": "Book"}, {"type": "image_url"}, "Friday."),
        CALL,
        {**RESULT, "content": [{"type": "text", "text": "full"}]},
        in_parts("assistant", {"type": "thinking", "text": "hm"}, {"type": "text", "text": "You're booked."}),
    ],
    "legacy function_call": [
        ASK,
        {"role": "assistant", "function_call": FUNCTION},
        {"role": "function", "name": "book", "content": "full"},
        CLAIM,
    ],
    "tool_use blocks": [
        ASK,
        in_parts("assistant", {"type": "tool_use", "id": "t1", "name": "book", "input": ARGUMENTS}),
        in_parts("user", {"type": "tool_result", "tool_use_id": "t1", "content": "full"}),
        CLAIM,
    ],
    "response items": [
        {"type": "message", **in_parts("user", {"type": "input_text", "text": "Book Friday."})},
        {"type": "function_call", "id": "fc_9", "call_id": "t1", **FUNCTION},
        {"type": "function_call_output", "call_id": "t1", "output": [{"type": "input_text", "text": "full"}]},
        {"type": "message", **in_parts("assistant", {"type": "output_text", "text": "You're booked."})},
    ],
    "parts with functionCall": [
        {"role": "user", "parts": [{"text": "Book Friday."}]},
        {"role": "model", "parts": [{"functionCall": {"name": "book", "args": ARGUMENTS}}]},
        {"role": "user", "parts": [{"functionResponse": {"name": "book", "response": "full"}}]},
        {"role": "model", "parts": [{"text": "You're booked."}]},
    ],
    "other names and letter case": [
        {"Speaker": " Customer", "Text": "Book Friday."},
        {"Speaker": "BOT", "toolCalls": [{"ID": "t1", **FUNCTION}]},
        {"Speaker": "Tool", "toolCallId": "t1", "Result": "full"},
        {"Speaker": "ａｇｅｎｔ", "audio": {"transcript": "You're booked."}},
    ],
}


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_of_message_tells_the_same_story(read, shape):
    assert read({"id": "c", "messages": SHAPES[shape]}).story == STORY
    assert read(SHAPES[shape]).story == STORY
    assert read("\n".join(map(json.dumps, SHAPES[shape]))).story == STORY


@pytest.mark.parametrize(
    "record",
    [
        {"messages": json.dumps(MESSAGES)},
        {"transcript": MESSAGES},
        {"object": "list", "data": MESSAGES},
        {"call": {"messages": MESSAGES}},
        {"input": MESSAGES[:3], "output": [CLAIM]},
        {"request": {"messages": MESSAGES[:3]}, "response": {"choices": [{"message": CLAIM}]}},
    ],
)
def test_the_list_is_found_wherever_a_log_keeps_it(read, record):
    reading = read({"call_id": 17, **record})
    assert (reading.ids, reading.story) == (["17"], STORY)


def test_unspoken_messages_count_in_the_index(read):
    unspoken = [{"role": "system", "content": "Say you're booked."}, {"type": "reasoning"}]
    assert read({"messages": [*unspoken, CLAIM]}).story == [(2, "agent", "You're booked.")]


def test_results_find_their_calls_by_id_even_when_ids_are_reused(read):
    def calls(*pairs):
        return {"role": "assistant", "tool_calls": [{"id": id, "name": name} for id, name in pairs]}

    def result(id, content):
        return {"role": "tool", "tool_call_id": id, "content": content}

    messages = [calls(("a", "book"), ("b", "pay")), result("b", "1"), result("a", "2")]
    story = read([*messages, calls(("a", "send")), result("a", "3")]).story
    assert [step[1:] for step in story if step[2]] == [
        ("pay returned", "1"),
        ("book returned", "2"),
        ("send returned", "3"),
    ]


@pytest.mark.parametrize("mark", [{"is_error": True}, {"status": "failed"}, {"success": False}])
def test_a_failure_that_the_log_marks_is_kept(read, mark):
    assert read([CALL, {**RESULT, **mark}]).story[-1] == (1, "book failed", "full")


def test_words_beside_a_call_and_its_result_come_after_them(read):
    story = read([{**CLAIM, "tool_calls": [{**FUNCTION, "result": "ok"}]}]).story
    assert story == [(0, "book", ARGUMENTS), (0, "book returned", "ok"), (0, "agent", "You're booked.")]


def test_one_item_may_hold_both_a_call_and_its_result(read):
    expected = [(0, "book", ARGUMENTS), (0, "book failed", "down")]
    assert read([{"type": "mcp_call", "id": "m", **FUNCTION, "error": "down"}]).story == expected
    assert read([{"role": "tool", **FUNCTION, "error": "down"}]).story == expected


def test_tools_that_cannot_be_placed_are_not_taken_to_be_missing(read):
    assert read({"messages": [ASK, CLAIM]}).call.sight.tool_results
    assert not read({"messages": [ASK, CLAIM], "tool_calls": [FUNCTION]}).call.sight.tool_results
    assert LogGap() in read([in_parts("assistant", {"type": "tool-book"}, "Booked.")]).call.events


def test_timings(read):
    timed = [{**ASK, "start_ms": 1500, "end_ms": "2,750"}, {**CLAIM, "start_ms": 9000, "end_ms": 10}]
    assert [(event.at, event.ended_at) for event in read(timed).call.events[:2]] == [(1.5, 2.75), (9.0, None)]


def test_a_bad_message_is_named_and_leaves_a_gap(read):
    reading = read("\n" + json.dumps({"id": "c", "messages": [ASK, {"role": "robot"}, 7, CLAIM]}))
    line, cause = reading.problem
    assert line == 2
    assert cause.startswith("message 1: unknown role 'robot'") and cause.endswith("(and 1 more in this call)")
    gap, _, claim, end = reading.calls[0].events
    assert (gap, claim.position, end) == (LogGap(), 3, CallEnded())


def test_words_under_an_unknown_key_are_not_a_perfect_call(read):
    reading = read({"messages": [{"role": "user", "said": "Hi"}, {"role": "assistant", "said": "Booked"}]})
    assert reading.calls == [] and "no message of the call has any words" in reading.problem[1]


def test_messages_of_several_calls_are_told_apart(read):
    rows = [{"conversation_id": id, **message} for message in MESSAGES for id in "ab"]
    for content in (rows, "\n".join(map(json.dumps, rows))):
        reading = read(content)
        assert reading.ids == ["a", "b"]
        assert {call.digest for call in reading.calls} == {read(MESSAGES).call.digest}


def test_a_call_without_an_id_is_named_by_its_content(read):
    name = read({"messages": MESSAGES}).call.id
    assert read(json.dumps([{"messages": MESSAGES}], indent=2, sort_keys=True).encode("utf-16")).ids == [name]
    assert read({"messages": MESSAGES[:3]}).call.id != name
    # Imports rely on this name staying the same from one release to the next.
    assert read([ASK]).call.id == "call-6b85e679d3041600"


def test_vapi_calls_and_reports(read):
    history = [
        {"role": "system", "message": "Be brief.", "secondsFromStart": 0},
        {"role": "bot", "message": "You're booked.", "secondsFromStart": 1},
    ]
    call = {"id": "v1", "orgId": "o", "artifact": {"messages": history}}
    report = {"type": "end-of-call-report", "call": {"id": "v1"}, "artifact": {"messages": history}}
    for record in (call, [call], {"results": [call]}, report, {"body": {"message": report}}):
        reading = read(record)
        assert (reading.call.id, reading.call.format) == ("v1", "vapi")
        assert reading.story == [(1, "agent", "You're booked.")]


def test_a_newly_registered_platform_is_read(read, monkeypatch):
    class Acme(Generic):
        def read_past_call(self, record):
            if isinstance(record, dict) and "acme" in record:
                return PastCall("a1", [Speech(role="agent", text=record["acme"])], Sight(tool_results=False))
            return None

    monkeypatch.setitem(ADAPTERS, "acme", Acme())
    call = read([{"acme": "Hello"}]).call
    assert (call.id, call.format, call.sight.tool_results) == ("a1", "acme", False)
    assert call.events == [Speech(role="agent", text="Hello"), CallEnded()]
