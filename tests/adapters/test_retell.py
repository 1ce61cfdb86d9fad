import json
import time
from pathlib import Path

import pytest
from retell.lib.webhook_auth import symmetric, verify
from retell.types.call_list_params import FilterCriteria

from adapters.base import Malformed, Message, SignedRequest, Unauthentic
from adapters.monitoring import MonitorOptions
from adapters.registry import ADAPTERS
from reducer.decisions import Decision
from reducer.events import LogGap
from reducer.fold import fold_all
from reducer.state import CallState
from reducer.timeline import timeline, transcript
from tests.adapters.wires.retell import RetellWire, sdk_request
from tests.support.exchanges import converse
from tests.support.monitored_vendor import MonitoredVendor
from tests.support.offline import OfflineCall
from tests.support.waiting import eventually

RETELL = ADAPTERS["retell"]
SAMPLE = [
    json.loads(line) for line in (Path(__file__).parents[1] / "samples/retell.jsonl").read_text().splitlines()
]
ENDED = SAMPLE[6]["call"]
TURNS = [
    ("agent", "Birchwood Physio, how can I help?"),
    ("caller", "I'd like an appointment Friday at nine. It's Devin Achterberg."),
    ("agent", "You're booked for Friday at nine, Devin."),
    ("caller", "Thanks, bye."),
]
ITEMS = [
    {name: value for name, value in item.items() if name != "words"} | {"id": f"i{at}", "time_sec": 3.0 * at}
    for at, item in enumerate(ENDED["transcript_with_tool_calls"])
]


def follow(*messages):
    return OfflineCall("retell", provider_api_key="key").receive(*messages)


def monitor(*items, kind="transcript_updated"):
    return Message({"type": kind, "transcripts": list(items)}, "dialled")


def findings(call):
    return [(each.kind, each.reason) for each in call.report.findings if each.kind.endswith("_claim")]


def test_the_sample_through_a_server(server, vendor):
    agent = server.agent(
        "retell", provider_api_key="key", webhook_secret="key", provider_options={"api_url": vendor.url}
    )
    assert agent.post(SAMPLE[0]).status_code == 401
    for body in map(json.dumps, SAMPLE):
        signature = symmetric["sign"](body, "key", int(time.time() * 1000))
        assert agent.post(body.encode(), headers={"X-Retell-Signature": signature}).status_code == 200

    call = agent.graded()
    assert [(turn["role"], turn["text"]) for turn in call["transcript"]] == TURNS
    assert [(tool["name"], tool["outcome"]) for tool in call["tools"]] == [("book_appointment", "failed")]
    assert ("unbacked_claim", "tool_failed") in [(each["kind"], each["reason"]) for each in call["findings"]]
    whisper = vendor.wait_for(1)[0]
    assert (whisper.method, whisper.path) == ("PATCH", f"/v2/update-live-call/{ENDED['call_id']}")
    assert whisper.headers["authorization"] == "Bearer key"
    assert whisper.json == {"call_control": {"additional_context": call["whispers"][0]["text"]}}


def test_a_call_found_by_polling_is_monitored_and_whispered_to(server):
    frames = [monitor(*ITEMS[:2], kind="transcript_snapshot").body, monitor(*ITEMS[2:4]).body]
    with MonitoredVendor(frames, {"items": [{"call_id": "call_1"}], "has_more": False}) as vendor:
        options = {"api_url": vendor.url, "monitor": True, "agent_id": "agent_1"}
        agent = server.agent("retell", provider_api_key="key", provider_options=options)
        eventually(lambda: vendor.whispers)
        call = agent.graded()
        server.api.delete(f"/v1/agents/{agent.id}")

    [(path, headers)] = vendor.handshakes
    assert (path, headers["Sec-WebSocket-Protocol"]) == ("/v2/monitor-call/call_1", "bearer,key")
    assert vendor.whispers[0][0] == "/v2/update-live-call/call_1"
    assert [(turn["role"], turn["text"]) for turn in call["transcript"]] == TURNS[:2]


def test_the_correction_goes_out_while_the_claim_is_still_being_spoken():
    call = follow(*SAMPLE[:3])
    assert call.receive(SAMPLE[3]).reasons == ["tool_failed", "unbacked_claim"]


def test_the_transcript_may_be_inside_the_call():
    body = SAMPLE[4]
    inside = {"event": body["event"], "call": body["call"] | body}
    assert follow(inside).turns == follow(body).turns != []


def test_a_long_answer_is_not_dead_air():
    assert follow(*SAMPLE[:2]).wait(20).reasons == []


def test_an_injected_item_confirms_the_whisper_and_is_not_speech():
    wire = RetellWire()
    call = follow(*wire.tool_call("t1", "book", {}), *wire.tool_result("t1", "book", {"ok": False}))
    [(decision, _)] = call.sent
    call.receive(*wire.add(role="injected", content=decision.text, time_sec=4))
    call.receive(*wire.add(role="transfer_target", content="You're booked.", words=[]))

    assert [whisper.status for whisper in call.state.whispers.values()] == ["confirmed"]
    assert call.turns == []


@pytest.mark.parametrize(
    ("flag", "content", "outcome"),
    [
        ({"successful": True}, '{"error": "no slots"}', "failed"),
        ({"successful": False}, '{"ok": true}', "failed"),
        ({}, '{"ok": true}', "succeeded"),
    ],
)
def test_both_the_flag_and_the_body_are_judged(flag, content, outcome):
    wire = RetellWire()
    wire.tool_call("t1", "book", {})
    call = follow(*wire.add(role="tool_call_result", tool_call_id="t1", content=content, **flag))
    assert call.tools == [("book", outcome)]


def test_monitor_items_replace_themselves_and_take_their_place_by_time():
    frames = [
        monitor(ITEMS[0] | {"content": "Birchwood"}),
        *(monitor(ITEMS[at]) for at in (0, 2, 3, 4, 1, 5)),
    ]
    call = follow(*frames, monitor(*ITEMS, kind="transcript_snapshot"))
    call.receive(Message({"type": "call_ended", "disconnection_reason": "user_hangup"}, "dialled"))

    assert call.turns == TURNS
    assert all(turn.final for turn in call.state.turns.values())
    assert (call.state.end_reason, findings(call)) == ("user_hangup", [("unbacked_claim", "tool_failed")])


def test_a_snapshot_makes_up_for_a_gap():
    call = follow(monitor(ITEMS[0])).record(LogGap())
    assert not call.receive(monitor(ITEMS[1])).state.sees_tools
    assert call.receive(monitor(*ITEMS, kind="transcript_snapshot")).state.sees_tools
    assert call.turns == TURNS


@pytest.mark.parametrize("webhooks", [SAMPLE[6:], SAMPLE[3:]], ids=["closing", "live too"])
def test_webhooks_beside_the_monitor_double_nothing(webhooks):
    heard_live = [item | {"content": "Thank you, bye."} if item is ITEMS[5] else item for item in ITEMS]
    call = follow(*map(monitor, heard_live), *webhooks, monitor(*heard_live))
    assert (call.turns, call.tools) == (TURNS, [("book_appointment", "failed")])
    assert findings(call) == [("unbacked_claim", "tool_failed")]


@pytest.mark.parametrize("kept", ["transcript_object", "transcript"])
def test_a_record_of_speech_alone_proves_no_claim_false(kept):
    record = {name: value for name, value in ENDED.items() if name == kept or "transcript" not in name}
    call = follow({"event": "call_ended", "call": record})
    assert call.turns == TURNS
    assert [kind for kind, _ in findings(call)] == ["unverifiable_claim"]
    assert not RETELL.read_past_call(record).sight.tool_results


@pytest.mark.parametrize(
    "record",
    [ENDED, SAMPLE[7], {"scrubbed_transcript_with_tool_calls": ITEMS, "call_id": ENDED["call_id"]}],
    ids=["get-call", "webhook", "scrubbed"],
)
def test_past_calls(record):
    past = RETELL.read_past_call(record)
    state = fold_all(past.events)
    assert (past.provider_call_id, state.ended) == (ENDED["call_id"], True)
    assert [(turn.role, turn.text) for turn in transcript(timeline(state))] == TURNS


@pytest.mark.parametrize("record", [SAMPLE[1], {"call_id": "1", "transcript": "Agent: Hi"}, {"messages": []}])
def test_other_records_are_left_to_other_readers(record):
    assert RETELL.read_past_call(record) is None


def test_a_call_saved_before_its_end_is_not_graded():
    with pytest.raises(Malformed, match="had not ended"):
        RETELL.read_past_call(SAMPLE[1]["call"])
    assert RETELL.read_past_call({"event": "call_ended", "call": SAMPLE[1]["call"]})


def test_an_outbound_call_that_fails():
    record = RetellWire().call(direction="outbound", call_status="error", disconnection_reason="error_asr")
    events = RETELL.read_past_call(record).events
    assert [type(event).__name__ for event in events] == ["CallStarted", "PlatformError", "CallEnded"]
    assert events[0].caller_number == record["to_number"]


def test_tools_that_run_after_the_call_are_kept():
    after = [
        {"role": "tool_call_invocation", "tool_call_id": "s1", "name": "send_sms", "arguments": "{}"},
        {"role": "tool_call_result", "tool_call_id": "s1", "content": '{"ok": true}'},
    ]
    analysed = {"event": "call_analyzed", "call": ENDED | {"post_session_transcript_with_tool_calls": after}}
    assert follow(SAMPLE[6], analysed).tools == [("book_appointment", "failed"), ("send_sms", "succeeded")]


def test_only_a_nudge_prompts_speech():
    nudge = Decision(kind="nudge", source="reflex", reason="dead_air", subject="s", text="Speak.")
    action = RETELL.compile("w1", nudge, follow(*RetellWire().start()).state, MonitorOptions())
    control = {"additional_context": "Speak.", "trigger_response": True}
    assert (action.method, action.path, action.body) == sdk_request(
        lambda client: client.call.update_live("call-1", call_control=control)
    )


@pytest.mark.parametrize(
    "body", [[], {}, {"event": "call_ended"}, {"type": "transcript_updated", "transcripts": 1}]
)
def test_malformed(body):
    with pytest.raises(Malformed):
        RETELL.parse(Message(body), CallState())


@pytest.mark.parametrize(
    ("key", "age", "sent"),
    [
        ("key", 0, "é"),
        ("key", 290, "é"),
        ("other", 0, "é"),
        ("key", 0, "e"),
        ("key", 310, "é"),
        ("key", -310, "é"),
    ],
)
def test_signatures_are_judged_as_the_sdk_judges_them(key, age, sent):
    signature = symmetric["sign"]("é", key, int((time.time() - age) * 1000))
    request = SignedRequest({"x-retell-signature": signature}, sent.encode(), time.time())
    if verify(sent, "key", signature):
        RETELL.verify(request, "key", MonitorOptions())
    else:
        with pytest.raises(Unauthentic):
            RETELL.verify(request, "key", MonitorOptions())


def test_requests_are_those_of_the_sdk():
    page = {"items": [{"call_id": "a"}], "has_more": True, "pagination_key": "next"}
    [past], listing = converse(RETELL.api.past_calls(1_790_000_000, "this"), lambda request: page)
    [live], _ = converse(
        RETELL.api.live_calls(MonitorOptions(monitor=True, agent_id="x")), lambda request: page
    )
    [one], _ = converse(RETELL.api.past_call("a"), lambda request: {})

    assert (listing.call_ids, listing.next_page, past.body["pagination_key"]) == (["a"], "next", "this")
    assert past.body["filter_criteria"]["start_timestamp"]["value"] == 1_790_000_000_000
    assert (one.method, one.path, None) == sdk_request(lambda client: client.call.retrieve("a"))
    for request in (past, live):
        assert request.body["filter_criteria"].keys() <= FilterCriteria.__annotations__.keys()
        sent = sdk_request(lambda client, request=request: client.call.list(**request.body))
        assert (request.method, request.path, request.body) == sent


def test_the_monitor_is_opt_in():
    assert RETELL.api.dial("a", "key", CallState(), MonitorOptions(agent_id="x")) is None
    assert RETELL.api.live_calls(MonitorOptions(agent_id="x")) is None
    assert RETELL.api.live_calls(MonitorOptions(monitor=True)) is None
    closes = [RETELL.api.after_close(code) for code in (1000, 4004, 4001, 1006, None)]
    assert closes == ["ended", "retry", "refused", "retry", "retry"]
