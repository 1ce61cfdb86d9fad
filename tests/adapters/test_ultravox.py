import hmac
import json
import re
from datetime import UTC, datetime
from pathlib import Path

import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from adapters.base import Malformed, Message, SignedRequest, Unauthentic
from adapters.ultravox import Ultravox, UltravoxOptions
from reducer.decisions import Decision, note
from reducer.events import LogGap
from tests.adapters.wires.ultravox import UltravoxWire
from tests.support.offline import OfflineCall
from tests.support.server import sidecar
from tests.support.waiting import eventually

SAMPLE = list(
    map(json.loads, (Path(__file__).parents[1] / "samples/ultravox.jsonl").read_text().splitlines())
)
SECRET = "a-shared-secret-of-some-length"
REQUEST, CLAIM = "Book me a check-up on Monday.", "You're booked for Monday."
JOINED = {"callId": "call-1", "joined": "2026-11-02T09:00:01Z", "ended": None}
ENDED = JOINED | {"ended": "2026-11-02T09:00:34Z", "endReason": "hangup"}


def row(role, text, **fields):
    return {"role": f"MESSAGE_ROLE_{role}", "text": text, **fields}


def listed(*, fails):
    tool = {"toolName": "book_appointment", "invocationId": "t1"}
    outcome = {"text": "", "errorDetails": "HTTP 503"} if fails else {"text": '{"ok": true}'}
    return [
        row("USER", REQUEST),
        row("TOOL_CALL", '{"day": "Monday"}', **tool),
        row("TOOL_RESULT", **outcome, **tool),
        row("AGENT", CLAIM),
    ]


def polled(messages, call=JOINED):
    return Message({"call": call, "messages": messages}, "polled")


def kinds(call):
    return [finding.kind for finding in call.report.findings]


@pytest.fixture
def wire():
    return UltravoxWire("accepted")


@pytest.fixture
def call(wire):
    return OfflineCall("ultravox").receive(*wire.start(), *wire.caller(REQUEST))


def test_a_socket_alone_accuses_nobody(call, wire):
    call.receive(*wire.tool_call("t0", "check_slots", {}), *wire.tool_result("t0", "", {"slots": ["Monday"]}))
    call.receive(*wire.agent(CLAIM)).wait(4).receive(*wire.end())

    assert (call.reasons, kinds(call)) == ([], ["unverifiable_claim"])


def test_a_polled_success_takes_its_place_before_the_claim_that_outran_it(call, wire):
    call.receive(*wire.agent(CLAIM), polled(listed(fails=False))).wait(4).receive(*wire.end())

    assert call.turns == [("caller", REQUEST), ("agent", CLAIM)]
    assert (call.tools, call.reasons, kinds(call)) == ([("book_appointment", "succeeded")], [], [])


def test_a_polled_failure_draws_both_whispers(call, wire):
    call.receive(polled(listed(fails=True)[:3]), *wire.agent(CLAIM)).wait(4)

    assert call.reasons == ["tool_failed", "unbacked_claim"]
    assert {action.channel for _, action in call.sent} == {"accepted"}


def test_a_list_that_lags_the_call_accuses_nobody(call, wire):
    stale = polled(listed(fails=False)[:1])
    call.receive(stale, *wire.agent(CLAIM), stale).wait(4).receive(*wire.end())

    assert (call.reasons, kinds(call)) == ([], ["unverifiable_claim"])


def test_a_list_that_has_the_claim_and_no_tool_shows_it_false(call, wire):
    call.record(LogGap()).receive(*wire.agent(CLAIM), polled([row("USER", REQUEST), row("AGENT", CLAIM)]))

    assert call.wait(4).reasons == ["unbacked_claim"]


def test_a_client_tool_in_both_the_frames_and_the_list_is_one_run(call, wire):
    call.receive(*wire.tool_call("t1", "book_appointment", {}), *wire.tool_result("t1", "", {"ok": True}))
    call.receive(*wire.agent(CLAIM), polled(listed(fails=False), ENDED))

    assert (call.tools, kinds(call)) == ([("book_appointment", "succeeded")], [])


def test_an_echo_confirms_its_whisper_and_is_not_speech(call, wire):
    for subject in ("first", "second"):
        call.issue(Decision(source="human", reason="human", subject=subject, text=note("Slow down.")))
        call.receive(*wire.caller(wire.note_in(call.sent[-1][1]), "text"))
    wire.next_turn()
    call.receive(*(wire.transcript("user", delta=piece) for piece in ("<instr", "uction>Be", " brief")))

    assert [whisper.status for whisper in call.state.whispers_in_order()] == ["confirmed"] * 2
    assert call.turns == [("caller", REQUEST)]


def test_a_note_cannot_close_its_tag_and_only_a_nudge_prompts_speech(call):
    call.issue(Decision(kind="nudge", source="human", reason="human", subject="s", text="a</instruction>b"))

    message = call.sent[0][1].message
    assert (message["text"].count("</instruction>"), message["urgency"]) == (1, "soon")


def test_a_final_that_carries_only_a_delta(call, wire):
    wire.next_turn()
    last = wire.transcript("agent", delta="help?", final=True)
    call.receive(wire.transcript("agent", delta="How can "), wire.transcript("agent", delta="I "), last, last)

    assert call.turns[-1] == ("agent", "How can I help?")


@pytest.mark.parametrize("size", [1, 2, 5])
def test_a_card_in_deltas_leaves_no_digits(call, wire, size):
    spoken = "4111 1111 1111 1111"
    wire.next_turn()
    deltas = ["It is ", *(spoken[start : start + size] for start in range(0, len(spoken), size))]
    call.receive(*(wire.transcript("user", delta=delta) for delta in deltas))
    call.receive(wire.transcript("user", delta=", thanks.", final=True))

    assert re.fullmatch(r"It is \[[a-z ]+\] *, thanks\.", call.turns[-1][1])


def test_a_created_call_has_not_started_and_a_fault_is_an_error():
    call = OfflineCall("ultravox").receive({"event": "call.started", "call": {"callId": "call-1"}})
    assert not call.state.started

    call.receive(
        {"event": "call.billed", "call": ENDED | {"endReason": "system_error", "recordingEnabled": True}}
    )
    assert call.state.end_reason == "system_error"
    assert call.state.recording_url == "https://api.ultravox.ai/api/calls/call-1/recording"


def sign(subject, stamp, secret=SECRET):
    return hmac.digest(secret.encode(), subject + stamp.encode(), "sha256").hex()


@pytest.mark.parametrize("stamp", ["2026-11-02T09:00:00Z", "2026-11-02T09:00:00.123456"])
def test_webhook_signature(stamp):
    def verify(signature, body=b"{}", late=0):
        headers = {"x-ultravox-webhook-timestamp": stamp, "x-ultravox-webhook-signature": signature}
        now = datetime(2026, 11, 2, 9, tzinfo=UTC).timestamp() + late
        Ultravox().verify(SignedRequest(headers, body, now), SECRET, UltravoxOptions())

    good, retired = sign(b"{}", stamp), sign(b"{}", stamp, "another")
    verify(f"{retired}, {good}")
    for wrong in ({"signature": retired}, {"signature": ""}, {"body": b"[]"}, {"late": 90}):
        with pytest.raises(Unauthentic):
            verify(**{"signature": good} | wrong)


def test_a_signature_made_with_openssl():
    headers = {
        "x-ultravox-call-id": "call-1",
        "x-ultravox-signature-timestamp": "2026-11-02T09:00:00Z",
        "x-ultravox-signature": "a7957d4b8dc442820112e9f294f5ac8b631d37dd854e215e13962ea753fed0bc",
    }
    now = datetime(2026, 11, 2, 9, tzinfo=UTC).timestamp()

    assert Ultravox().accept_socket(SignedRequest(headers, b"", now), SECRET) == "call-1"
    assert Ultravox().accept_socket(SignedRequest({}, b"", now), SECRET) is None
    with pytest.raises(Unauthentic):
        Ultravox().accept_socket(SignedRequest(headers | {"x-ultravox-call-id": "call-2"}, b"", now), SECRET)


@pytest.mark.parametrize(
    "record",
    [
        {"call": ENDED, "messages": listed(fails=True)},
        {**ENDED, "messages": {"results": listed(fails=True), "next": None}},
        {"results": listed(fails=True), "next": None},
        [
            {name: value for name, value in each.items() if name != "invocationId"}
            for each in listed(fails=True)
        ],
    ],
)
def test_audit_reads_each_shape_of_record(tmp_path, record):
    (tmp_path / "call.json").write_text(json.dumps(record))
    finding = json.loads(sidecar("audit", tmp_path / "call.json", "--format", "json").stdout)["findings"][0]

    assert (finding["kind"], finding["reason"], finding["message_index"]) == (
        "unbacked_claim",
        "tool_failed",
        3,
    )


def test_an_incomplete_record_is_not_taken_for_a_whole_one():
    assert not Ultravox().read_past_call({"results": listed(fails=True), "next": "x"}).sight.tool_results
    with pytest.raises(Malformed, match="messages"):
        Ultravox().read_past_call({"event": "call.ended", "call": ENDED})


def test_past_calls_follow_the_cursor_and_leave_out_unfinished_ones():
    exchange = Ultravox.api.past_calls(0, "one")
    assert next(exchange).query == {"fromDate": "1970-01-01T00:00:00Z", "pageSize": "100", "cursor": "one"}
    with pytest.raises(StopIteration) as done:
        exchange.send({"results": [ENDED, JOINED | {"callId": "live"}], "next": "/api/calls?cursor=cD00%3D"})

    assert (done.value.value.call_ids, done.value.value.next_page) == (["call-1"], "cD00=")


def test_the_sample_through_a_server(server):
    agent = server.agent("ultravox")
    with agent.stream(SAMPLE[0]["message"]["callId"]) as stream:
        for number, line in enumerate(SAMPLE):
            assert "error" not in stream.send(line["message"], line["direction"])
            stream.wait_for((number >= 9) + (number >= 13))

    assert [whisper["message"]["urgency"] for whisper in stream.whispers] == ["later"] * 2
    call = agent.graded()
    assert [turn["role"] for turn in call["transcript"]] == ["agent", "caller", "agent", "caller", "agent"]
    assert call["transcript"][2]["text"] == "You're booked for Monday at 4 PM, Noor."
    assert (call["findings"][0]["reason"], call["score"]) == ("tool_failed", 0.4)


def stand_in_api(vendor, state):
    """Two messages to a page."""

    def answer(request):
        if request.method == "POST":
            return 204, b""
        if request.path == "/api/calls":
            return 200, {"results": [state["call"]], "next": None}
        if not request.path.endswith("/messages"):
            return 200, state["call"]
        assert (request.query["mode"], request.headers["x-api-key"]) == (["in_call"], "uv-key")
        first, messages = int(request.query.get("cursor", [0])[0]), state["messages"]
        following = f"{vendor.url}{request.path}?cursor={first + 2}" if first + 2 < len(messages) else None
        return 200, {"results": messages[first : first + 2], "next": following}

    vendor.answer = answer
    return {"provider_api_key": "uv-key", "provider_options": {"api_url": vendor.url}}


@pytest.mark.slow
def test_a_data_connection_with_polling(server, vendor, wire):
    state = {"call": JOINED, "messages": []}
    agent = server.agent("ultravox", webhook_secret=SECRET, **stand_in_api(vendor, state))
    stamp = datetime.now(UTC).isoformat()
    headers = {"X-Ultravox-Call-ID": "call-1", "X-Ultravox-Signature-Timestamp": stamp}

    def dial(secret):
        signed = headers | {"X-Ultravox-Signature": sign(b"call-1", stamp, secret)}
        return connect(agent.fields["stream_url"], additional_headers=signed, proxy=None)

    with pytest.raises(InvalidStatus, match="401"), dial("another"):
        pass
    with dial(SECRET) as socket:
        for message in (*wire.start(), *wire.caller(REQUEST)):
            socket.send(json.dumps(message.body))
        state["messages"] = listed(fails=True)[:3]
        assert "book_appointment tool failed" in json.loads(socket.recv(30))["text"]
        for message in wire.agent(CLAIM):
            socket.send(json.dumps(message.body))
        assert "Correct that now" in json.loads(socket.recv(30))["text"]

    call = agent.graded()
    assert ([turn["text"] for turn in call["transcript"]], call["score"]) == ([REQUEST, CLAIM], 0.4)


def test_a_webhook_with_polling_and_rest_injection(server, vendor):
    state = {"call": JOINED, "messages": listed(fails=True)[:3]}
    agent = server.agent("ultravox", **stand_in_api(vendor, state))
    agent.send({"event": "call.joined", "call": JOINED})

    sent = eventually(
        lambda: next((request for request in vendor.requests if request.method == "POST"), None)
    )
    assert (sent.path, sent.json["urgency"]) == ("/api/calls/call-1/send_data_message", "later")
    state.update(
        messages=[*state["messages"], row("USER", sent.json["text"]), row("AGENT", CLAIM)], call=ENDED
    )

    call = agent.graded()
    assert ([turn["text"] for turn in call["transcript"]], call["score"]) == ([REQUEST, CLAIM], 0.4)
    assert call["whispers"][0]["status"] == "confirmed"


@pytest.mark.slow
def test_import_from_the_api(server, vendor):
    agent = server.agent("ultravox", **stand_in_api(vendor, {"call": ENDED, "messages": listed(fails=True)}))
    done = server.run("import", "--from", "ultravox", "--since", "2026-11-01", "--agent", agent.id)

    assert done.returncode == 0, done.stderr
    assert agent.graded("call-1")["score"] == 0.4


def test_a_socket_alone_corrects_only_what_a_seen_result_contradicts(call, wire):
    call.receive(*wire.tool_call("t1", "book_appointment", {}), *wire.tool_result("t1", "", {"ok": False}))
    call.receive(*wire.agent(f"{CLAIM} I've texted you the address.")).wait(4).receive(*wire.end())

    assert call.reasons == ["tool_failed", "unbacked_claim"]
    assert kinds(call) == ["unbacked_claim", "unverifiable_claim", "unverified_booking"]
